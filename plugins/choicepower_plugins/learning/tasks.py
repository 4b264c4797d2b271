"""The built-in learning tasks."""

from dataclasses import dataclass
from string import ascii_lowercase
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field, FiniteFloat

import choicepower as cp

Count = Annotated[int, Field(ge=1, le=10_000)]
OrNever = Annotated[int, Field(ge=0, le=10_000)]
Chance = Annotated[float, Field(ge=0, le=1)]
Options = Annotated[int, Field(ge=2, le=10)]

# Each deck's gain on every card, and its losses by the card's number among forty.
IOWA_DECKS = (
    (100, {3: 150, 5: 300, 7: 200, 9: 250, 10: 350, 12: 350, 14: 250, 15: 200, 17: 300, 18: 150}
     | {22: 300, 24: 350, 26: 200, 27: 250, 28: 150, 31: 350, 32: 200, 33: 250, 37: 150, 38: 300}),
    (100, dict.fromkeys([9, 14, 21, 32], 1250)),
    (50, dict.fromkeys([3, 5, 7, 9, 10, 20, 24, 26, 30, 39], 50)
     | dict.fromkeys([12, 17, 25, 34, 35], 25) | dict.fromkeys([13, 18, 29, 37, 40], 75)),
    (50, dict.fromkeys([10, 20, 29, 35], 250)),
)  # fmt: skip


@dataclass(frozen=True)
class Bandit(cp.DecisionSet):
    """One option wins with the chance `best`, and the others with `other`. After each `reversal`
    trials, and in each new `block`, the next option is the best one."""

    name, kind = "bandit", "tasks"
    summary = (
        "A learning task whose options win or lose (options: trials, best, other, reversal, block, "
        "options, win, loss, forgone)"
    )

    trials: Count = 200
    best: Chance = 0.8
    other: Chance = 0.2
    reversal: OrNever = 0
    block: OrNever = 0
    options: Options = 2
    win: FiniteFloat = 1
    loss: FiniteFloat = 0
    forgone: bool = False

    def table(self) -> pd.DataFrame:
        block, step = np.divmod(np.arange(self.trials), self.block or self.trials)
        phases = pd.DataFrame({"block": block + 1, "phase": step // (self.reversal or self.trials)})
        table = phases.groupby(["block", "phase"]).size().reset_index(name="trials")
        best = (table.pop("phase") + table["block"] - 1) % self.options
        chances = np.where(
            best.to_numpy()[:, None] == np.arange(self.options), self.best, self.other
        )
        return _with_gambles(table, chances, self.win, self.loss, self.forgone)


@dataclass(frozen=True)
class DriftingBandit(cp.DecisionSet):
    """Each option follows a random walk, in steps of the deviation `drift`, between reflecting ends
    at 0.05 and 0.95. Everyone meets the same walks. What drifts is the chance of winning, or the
    mean share of `win` that is paid, with normal `noise` around it."""

    name, kind = "drifting-bandit", "tasks"
    summary = (
        "A learning task whose payoffs drift (options: trials, drift, drifts, noise, block, "
        "options, win, loss, forgone, seed)"
    )

    trials: Count = 200
    drift: Annotated[float, Field(ge=0, le=1)] = 0.05
    drifts: Literal["chance", "amount"] = "chance"
    noise: Annotated[float, Field(ge=0, le=10)] = 0.04
    block: OrNever = 0
    options: Options = 2
    win: FiniteFloat = 1
    loss: FiniteFloat = 0
    forgone: bool = False
    seed: Annotated[int, Field(ge=0)] = 0

    def table(self) -> pd.DataFrame:
        rng = np.random.default_rng(self.seed)
        block, step = np.divmod(np.arange(self.trials), self.block or self.trials)
        steps = self.drift * rng.standard_normal((self.trials, self.options))
        steps[step == 0] = rng.uniform(0, 1.8, (block[-1] + 1, self.options))
        shares = np.round(0.95 - np.abs(steps.cumsum(axis=0) % 1.8 - 0.9), 2)
        table = pd.DataFrame({"block": block + 1, "trials": 1})
        if self.drifts == "chance":
            return _with_gambles(table, shares, self.win, self.loss, self.forgone)
        reach = self.win - self.loss
        for letter, own in zip(ascii_lowercase, shares.T, strict=False):
            table[f"{letter}_x1"], table[f"{letter}_p1"] = np.round(self.loss + reach * own, 10), 1
            table[f"{letter}_sd"] = abs(reach) * self.noise
        return table.assign(forgone=1) if self.forgone else table


@dataclass(frozen=True)
class Iowa(cp.DecisionSet):
    """Each card counts with its gain less its loss. A deck of forty starts again when it is used
    up."""

    name, kind = "iowa", "tasks"
    summary = "The Iowa gambling task, with its original four decks (options: trials)"
    credit = "Bechara, Damasio, Damasio & Anderson (1994), Cognition 50, 7-15"

    trials: Count = 100

    def table(self) -> pd.DataFrame:
        table = pd.DataFrame({"trials": 1, "decks": 1}, range(self.trials))
        for letter, (gain, losses) in zip(ascii_lowercase, IOWA_DECKS, strict=False):
            table[f"{letter}_x1"] = [gain - losses.get(k % 40 + 1, 0) for k in range(self.trials)]
            table[f"{letter}_p1"] = 1
        return table


@dataclass(frozen=True)
class Repeated(cp.DecisionSet):
    """Each problem of a `set` of gambles, which is a name or a file, is a block of so many
    `trials`."""

    name, kind = "repeated", "tasks"
    summary = "Any set of gambles, each played again and again (options: set, trials, forgone)"

    set: str = "hertwig-2004"
    trials: Count = 50
    forgone: bool = False

    def table(self) -> pd.DataFrame:
        gambles = cp.resolve_problems(self.set)
        table = gambles.kind.to_table(gambles.arrays)
        return table.assign(block=table.index + 1, trials=self.trials, forgone=int(self.forgone))


def _with_gambles(
    table: pd.DataFrame, chances: cp.Floats, win: float, loss: float, forgone: bool
) -> pd.DataFrame:
    for letter, own in zip(ascii_lowercase, chances.T, strict=False):
        table[f"{letter}_x1"], table[f"{letter}_p1"] = win, own
        table[f"{letter}_x2"], table[f"{letter}_p2"] = loss, np.round(1 - own, 10)
    return table.assign(forgone=1) if forgone else table
