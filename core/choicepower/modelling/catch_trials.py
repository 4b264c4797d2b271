"""Catch trials: problems with a plainly better option, which only check attention."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from choicepower.arrays import Flags
from choicepower.errors import InputError
from choicepower.interfaces.problems import Problems

CATCH = "catch"
MARKS = {
    **dict.fromkeys(["1", "1.0", "true", "yes"], True),
    **dict.fromkeys(["0", "0.0", "false", "no", "", "na"], False),
}


def marked(cells: ArrayLike, source: str) -> Flags:
    written = pd.Series(np.asarray(cells, object)).fillna("").astype(str).str.strip().str.lower()
    if (unknown := ~written.isin(MARKS)).any():
        raise InputError(
            f"{source} has {written[unknown].iloc[0]!r} in row {unknown.argmax() + 1} of the "
            f"column {CATCH}. Write 1 for a catch trial and 0 for any other, or rename the column."
        )
    if (flags := written.map(MARKS).to_numpy(bool)).all():
        raise InputError(f"Every row of {source} is a catch trial, so nothing is left to measure.")
    return flags


def catch_column(names: Iterable[str]) -> str | None:
    return next((name for name in names if name.strip().lower() == CATCH), None)


def catch_trials_in(problems: Problems) -> Flags:
    if name := catch_column(problems.extras):
        return marked(problems.extras[name], problems.name)
    return np.zeros(len(problems), bool)


def without_catch_trials(problems: Problems) -> Problems:
    if not (flags := catch_trials_in(problems)).any():
        return problems
    left_out = f"Its catch trials, {flags.sum():,} in all, are left out of every measure."
    return replace(problems.take(np.flatnonzero(~flags)), reading=(*problems.reading, left_out))
