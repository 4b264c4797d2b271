"""Amounts, each paid after its own delay."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import ClassVar

import numpy as np

import choicepower as cp
from choicepower_plugins.valuing import far_apart, only_best
from choicepower_plugins.wording import amount
from choicepower_schemas.problems import DELAYS

A_YEAR_IN_DAYS = cp.Span(0, 365, 1)
ROUND_DELAYS = np.array([*range(13), 14, 21, 30, 45, 60, 90, 120, 150, 180, 270, 365])
"""Of days, weeks or months. Longer delays are rounded to two digits."""
AMOUNT = "amount|amt|amnt|value|val|reward|rew|money"
DELAY = re.compile(r"(\w+_)?delay(_\w+)?|days|weeks|months")
NOW_AND_LATER = (
    ("now", "later"),
    ("immediate", "delayed"),
    ("sir", "ldr"),
    ("today", "later"),
    ("imm", "del"),
)
OF_THE_SCREEN = re.compile(r"feedback|stim|onset|fixation|resp|(^|_)(iti|isi|ms)(_|$)")


@dataclass(frozen=True)
class DelaySpace(cp.ColumnSpace):
    categories = ("immediate", "delayed")

    delay: cp.WrittenSpan | None = None
    allow_dominated: bool = False

    def salient_values(self, problems: cp.Arrays) -> list[cp.Floats]:
        return [problems["amount"], problems["delay"]]

    def catch_trials(self, count: int, rng: np.random.Generator) -> cp.Arrays:
        """A far higher amount at the same, shortest delay."""
        amounts = far_apart(self.random(count, rng)["amount"].shape, self._grid("amount"), rng)
        delays = self._on_grid("delay", np.zeros(amounts.shape))
        return {"amount": self._on_grid("amount", amounts), "delay": delays}

    def _on_grid(self, array: str, steps: cp.Floats) -> cp.Floats:
        """Unless the user states a step, delays are those that people think in."""
        values, grid = super()._on_grid(array, steps), self._grid(array)
        if array != "delay" or self._step(array) or grid.step != 1:
            return values
        longer = [x * 10**k for k in range(1, 9) for x in range(10, 100) if x * 10**k > 365]
        levels = np.append(ROUND_DELAYS, longer)
        levels = np.unique(levels.clip(*grid.in_steps)).astype(float)
        return np.asarray(levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, values)])

    def span(self, array: str) -> cp.Span | None:
        return A_YEAR_IN_DAYS if array == "delay" else None

    def categorise(self, problems: cp.Arrays) -> cp.Indices:
        return np.asarray(problems["delay"].min(axis=1) > 0, np.intp)

    def checks(self, problems: cp.Arrays) -> Mapping[str, cp.Flags]:
        checks = dict(super().checks(problems))
        if not self.allow_dominated:
            checks["no dominated option"] = is_a_trade_off(problems["amount"], problems["delay"])
        return checks

    def random(self, count: int, rng: np.random.Generator) -> cp.Arrays:
        arrays = super().random(count, rng)
        amounts, delays = arrays["amount"], np.sort(arrays["delay"])
        if delays.shape[1] > 1:
            # In half of the problems, the sooner option has the shortest delay of all.
            delays[rng.random(count) < 0.5, 0] = delays.min()
        sizes = np.argsort(np.abs(amounts))
        return {"amount": np.take_along_axis(amounts, sizes, 1), "delay": delays}


class Delays(cp.ColumnKind):
    """Arrays of shape (problems, options): `amount` and `delay`."""

    name = "delays"
    instructions = "Each option shows an amount, and when it would be paid."
    columns = DELAYS
    amounts = ("amount",)
    fewest_options = 1
    other_names: ClassVar = {"amount": f"{AMOUNT}|x|v|", "delay": "d|t|del|dly|time|days|wait"}

    def is_typical_column(self, column: str) -> bool:
        return bool(DELAY.fullmatch(column)) and not OF_THE_SCREEN.search(column)

    def adapt(self, draft: cp.Draft) -> None:
        # One column of delays, beside an amount for now and one for later.
        delays = list(filter(self.is_typical_column, draft.free))
        for labels in NOW_AND_LATER:
            now, later = (
                [x for x in draft.free if re.fullmatch(f"({AMOUNT})?_?{label}_?({AMOUNT})?", x)]
                for label in labels
            )
            if len(now) == len(later) == len(delays) == 1 and "a_amount" not in draft.mapped:
                draft.take("a_amount", now[0])
                draft.derive("a_delay", 0, "0")
                draft.take("b_amount", later[0])
                draft.take("b_delay", delays[0])
                draft.name_options(labels)
        super().adapt(draft)

    def describe(self, arrays: cp.Arrays, units: Mapping[str, str]) -> list[list[str]]:
        def worded(paid: float, delay: float) -> str:
            unit = units.get("delay", "").removesuffix("s" * (delay == 1))
            return f"{amount(paid)} {f'in {amount(delay)} {unit}'.strip() if delay else 'now'}"

        each = zip(arrays["amount"].tolist(), arrays["delay"].tolist(), strict=True)
        return [list(map(worded, amounts, delays, strict=True)) for amounts, delays in each]

    def display(self, arrays: cp.Arrays, units: Mapping[str, str]) -> list[cp.Display]:
        def rows(paid: float, delay: float) -> list[cp.DisplayRow]:
            unit = units.get("delay", "days").removesuffix("s" * (delay == 1))
            return [cp.DisplayRow(paid, f"in {{}} {unit}" if delay else "now", amount(delay))]

        each = zip(arrays["amount"].tolist(), arrays["delay"].tolist(), strict=True)
        return [cp.Display(list(map(rows, x, t, strict=True))) for x, t in each]

    def dominant_option(self, arrays: cp.Arrays) -> cp.Indices:
        # A gain is better sooner, and a loss later.
        x, t = (arrays[name][:, :, None] for name in ("amount", "delay"))
        timely = (x * x.mT <= 0) | (np.sign(x) * (t.mT - t) >= 0)
        return only_best((x >= x.mT) & timely)

    def space(self) -> cp.ColumnSpace:
        return DelaySpace(_kind=self)


def is_a_trade_off(amounts: cp.Floats, delays: cp.Floats) -> cp.Flags:
    """Whether the larger of any two gains, or losses, always comes later."""
    passes = np.ones(len(amounts), bool)
    for j, k in combinations(range(amounts.shape[1]), 2):
        larger = np.abs(amounts[:, j]) - np.abs(amounts[:, k])
        passes &= (amounts[:, j] * amounts[:, k] > 0) & (larger * (delays[:, j] - delays[:, k]) > 0)
    return passes
