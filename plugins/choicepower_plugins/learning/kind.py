"""Tasks whose options pay like gambles, which may change from trial to trial."""

import re
from collections.abc import Sequence
from string import ascii_lowercase
from typing import Any

import numpy as np
import pandas as pd
import pandera.pandas as pa

import choicepower as cp
from choicepower_plugins.gambles.kind import Gambles
from choicepower_plugins.learning.space import BanditSpace
from choicepower_schemas.problems import task_columns

GAMBLES = Gambles()
SHARED = {"trials": 1, "block": 1, "stimulus": 1, "forgone": 0, "decks": 0}
PER_OPTION = {"sd": 0, "available": 1}
"""Each with the value that it has where the file leaves it out."""
USUAL_EXTREME = 1.5
"""In standard deviations: about the largest of ten normal draws."""


class Tasks(cp.TaskKind):
    """The arrays of gambles, and those of `SHARED` and `PER_OPTION`."""

    name = "tasks"
    example_header = "problem,block,trials,a_x1,a_p1,a_x2,a_p2,b_x1,b_p1,b_x2,b_p2"
    instructions = (
        "You will choose among the same options again and again, and see what each choice pays. "
        "You are not told how good the options are, so you have to find that out by trying them."
    )

    def owns_column(self, column: str) -> bool:
        own = re.fullmatch(f"[a-z]_({'|'.join(PER_OPTION)})", column)
        return column in SHARED or bool(own) or GAMBLES.owns_column(column)

    def resembles_column(self, column: str) -> bool:
        return GAMBLES.resembles_column(column)

    def adapt(self, draft: cp.Draft) -> None:
        GAMBLES.adapt(draft)

    def schema(self, columns: Sequence[str]) -> pa.DataFrameSchema:
        gambles = GAMBLES.schema(columns)
        return pa.DataFrameSchema(gambles.columns | task_columns(columns), checks=gambles.checks)

    def to_arrays(self, table: pd.DataFrame) -> cp.Arrays:
        arrays = dict(GAMBLES.to_arrays(table))
        letters = ascii_lowercase[: self.option_count(arrays)]
        for name, usual in SHARED.items():
            arrays[name] = table.reindex(columns=[name]).fillna(usual).to_numpy(float)[:, 0]
        for name, usual in PER_OPTION.items():
            arrays[name] = (
                table.reindex(columns=[f"{x}_{name}" for x in letters])
                .fillna(usual)
                .to_numpy(float)
            )
        if not arrays["available"].any(axis=1).all():
            raise cp.InputError("A row of the task has no available option. Give it one.")
        if arrays["decks"].any() and (arrays["forgone"].any() or not arrays["decks"].all()):
            raise cp.InputError(
                "With decks, every row of a task has decks 1 and no forgone outcomes."
            )
        if (np.diff(arrays["block"]) < 0).any():
            raise cp.InputError(
                "The blocks of a task are played in the order of its rows. Number them so."
            )
        return arrays

    def to_table(self, arrays: cp.Arrays) -> pd.DataFrame:
        shared = {
            k: arrays[k] for k, x in SHARED.items() if k == "trials" or (arrays[k] != x).any()
        }
        own = {
            f"{letter}_{name}": column
            for name, usual in PER_OPTION.items()
            if (arrays[name] != usual).any()
            for letter, column in zip(ascii_lowercase, arrays[name].T, strict=False)
        }
        return pd.concat(
            [pd.DataFrame(shared), GAMBLES.to_table(arrays), pd.DataFrame(own)], axis=1
        )

    def largest_outcome(self, arrays: cp.Arrays) -> float:
        return float(self.stakes(arrays).max())

    def stakes(self, arrays: cp.Arrays) -> cp.Floats:
        """The largest amount of each trial's block, as a fit finds it among the outcomes."""
        sizes = GAMBLES.stakes(arrays) + USUAL_EXTREME * arrays["sd"].max(axis=1)
        return (
            pd.Series(sizes)
            .groupby([arrays["block"], arrays["stimulus"]])
            .transform("max")
            .to_numpy()
        )

    def rescale(self, arrays: cp.Arrays, factor: float) -> cp.Arrays:
        return {**GAMBLES.rescale(arrays, factor), "sd": arrays["sd"] * factor}

    def option_count(self, arrays: cp.Arrays) -> int:
        return GAMBLES.option_count(arrays)

    def moments(self, arrays: cp.Arrays) -> tuple[cp.Floats, cp.Floats]:
        mean, variance = GAMBLES.moments(arrays)
        return mean, variance + arrays["sd"] ** 2

    def schedule(self, arrays: cp.Arrays, people: int, rng: np.random.Generator) -> cp.Schedule:
        amounts, chances, deviations = arrays["outcomes"], arrays["probabilities"], arrays["sd"]
        ends = np.cumsum(chances, axis=-1) / chances.sum(axis=-1, keepdims=True)
        uniform = rng.random((*deviations.shape, people))
        branch: Any = sum(
            (uniform >= ends[..., [k]] for k in range(ends.shape[-1] - 1)),
            np.zeros(uniform.shape, np.intp),
        )
        outcomes = np.take_along_axis(amounts, branch, -1)
        if deviations.any():
            noise = deviations[..., None] * rng.standard_normal(outcomes.shape)
            # Rounded as a participant would read it, to under a third of the noise.
            digits = -int(np.floor(np.log10(deviations[deviations > 0].min() / 3)))
            outcomes = np.where(noise != 0, np.round(outcomes + noise, digits), outcomes)
        block, stimulus = (arrays[name].astype(np.intp) for name in ("block", "stimulus"))
        flags = arrays["available"] > 0, arrays["forgone"] > 0
        return cp.Schedule(outcomes, block, stimulus, *flags, bool(arrays["decks"].any()))

    def task_space(self) -> BanditSpace:
        return BanditSpace()
