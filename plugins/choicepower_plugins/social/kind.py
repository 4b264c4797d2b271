"""Payoffs to oneself and another person, who may just have acted kindly or unkindly."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import ClassVar

import numpy as np
import pandas as pd

import choicepower as cp
from choicepower_plugins.sets.generated import Generated
from choicepower_plugins.valuing import only_best
from choicepower_plugins.wording import amount
from choicepower_schemas.problems import SOCIAL_PAYOFFS

ACTS = (", who was kind", ", who was unkind")
SHOWN_ACTS = ("The other person was kind to you.", "The other person was unkind to you.")


@dataclass(frozen=True)
class SocialSpace(cp.ColumnSpace):
    """An option that is worse for both stays allowed: choosing it is how envy shows."""

    categories = ("ahead", "behind", "mixed")

    reciprocity: bool = False
    """Whether new problems may follow a kind or an unkind act."""

    def span(self, array: str) -> cp.Span | None:
        return None if array in self._kind.amounts else cp.Span(0, int(self.reciprocity), 1)

    def categorise(self, problems: cp.Arrays) -> cp.Indices:
        advantage = problems["self"] - problems["other"]
        ahead, behind = (advantage > 0).any(axis=1), (advantage < 0).any(axis=1)
        return np.asarray(behind * (1 + ahead))

    def catch_trials(self, count: int, rng: np.random.Generator) -> cp.Arrays:
        """Equal splits, one of them far higher."""
        arrays, (low, high) = self.random(count, rng), self._grid("self").in_steps
        shape = arrays["self"].shape
        places = (
            rng.uniform(0.1, 0.4, shape)
            + 0.6 * np.eye(shape[1])[rng.integers(shape[1], size=count)]
        )
        amounts = self._on_grid("self", low + (high - low) * places)
        return {**{name: 0 * x for name, x in arrays.items()}, "self": amounts, "other": amounts}

    def checks(self, problems: cp.Arrays) -> Mapping[str, cp.Flags]:
        payoffs = (problems["self"] + 1j * problems["other"]).T
        differ = np.all([first != second for first, second in combinations(payoffs, 2)], axis=0)
        return {**super().checks(problems), "different options": np.asarray(differ)}


class SocialPayoffs(cp.ColumnKind):
    """`self` and `other` have shape (problems, options); `after_kind` and `after_unkind` are 0 or
    1 for each problem."""

    name = "social-payoffs"
    instructions = "Each option shows an amount for you, and an amount for another person."
    columns = SOCIAL_PAYOFFS
    amounts = ("self", "other")
    other_names: ClassVar = {
        "self": "own|me|you|dictator",
        "other": "partner|recipient|receiver|oth",
    }

    def describe(self, arrays: cp.Arrays, units: Mapping[str, str]) -> list[list[str]]:
        acts = np.select([arrays["after_kind"] > 0, arrays["after_unkind"] > 0], ACTS, "")
        return [
            [
                f"{amount(x)} for you, {amount(y)} for the other{act}"
                for x, y in zip(own, other, strict=True)
            ]
            for own, other, act in zip(arrays["self"], arrays["other"], acts, strict=True)
        ]

    def display(self, arrays: cp.Arrays, units: Mapping[str, str]) -> list[cp.Display]:
        def rows(own: float, other: float) -> list[cp.DisplayRow]:
            return [cp.DisplayRow(own, "for you"), cp.DisplayRow(other, "for the other person")]

        acts = np.select([arrays["after_kind"] > 0, arrays["after_unkind"] > 0], SHOWN_ACTS, "")
        each = zip(arrays["self"].tolist(), arrays["other"].tolist(), acts.tolist(), strict=True)
        return [
            cp.Display(
                list(map(rows, own, other, strict=True)), [cp.DisplayRow("", act)] * bool(act)
            )
            for own, other, act in each
        ]

    def dominant_option(self, arrays: cp.Arrays) -> cp.Indices:
        """Better for both, and no less equal, so that neither envy nor guilt speaks against it."""
        equality = -np.abs(arrays["self"] - arrays["other"])
        each = [
            x[:, :, None] >= x[:, None] - 1e-9 for x in (arrays["self"], arrays["other"], equality)
        ]
        return only_best(np.all(each, axis=0))

    def space(self) -> cp.ColumnSpace:
        return SocialSpace(_kind=self)


@dataclass(frozen=True)
class RandomSocial(Generated):
    name = "random-social"
    kind = "social-payoffs"
    summary = (
        "Random payoffs to self and other (options: size, largest, reciprocity, options, seed)"
    )

    reciprocity: bool = False

    def table(self) -> pd.DataFrame:
        if self.options == 1:
            raise cp.InputError("random-social needs at least two options.")
        kind, amounts = SocialPayoffs(), cp.Span(0, self.largest, 1)
        space = SocialSpace(
            _kind=kind, outcomes=amounts, options=self.options, reciprocity=self.reciprocity
        )
        return self.from_space(kind, space)
