"""A table in our own columns as a decision set, with an id for each problem."""

import shlex
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from choicepower.errors import InputError
from choicepower.interfaces.arrays import Indices
from choicepower.interfaces.problems import ProblemKind, Problems, distinct_rows
from choicepower.reading.data import Data, in_numeric_order
from choicepower.reading.tables import Fault, Table, texts
from choicepower.reading.validation import all_of, raise_faults, require_values, validated_numbers

SEEN_BY_A_PERSON = 0.9
"""Answers stand for one set if a typical person saw this share of their problems."""
MOST_CONDITIONS = 12


def problem_numbers(table: Table, kind: ProblemKind) -> pd.DataFrame:
    return validated_numbers(
        table, kind.schema(list(filter(kind.owns_column, table.cells.columns)))
    )


def problems_of(table: Table, kind: ProblemKind, data: Data) -> Problems:
    numbers, ids = all_of(table, partial(problem_numbers, table, kind), partial(_ids, table))
    arrays, answered = kind.to_arrays(numbers), _holds_answers(table)
    first, problem = (
        distinct_rows(arrays.values())
        if answered or not ids.is_unique or data.distinct
        else (None, None)
    )
    rows, own = np.arange(len(ids)), [*numbers.columns, "problem"]
    if first is not None and problem is not None:
        if not data.distinct:
            _require_one_set(table, ids, problem, own)
        if answered or data.distinct:
            # Two ids for one problem mean that it was asked twice.
            asked = pd.DataFrame(
                {
                    "id": ids.to_numpy() if "problem" in table.cells and not data.distinct else 0,
                    "problem": problem,
                }
            )
            rows = np.flatnonzero(~asked.duplicated())
            if "problem" in table.cells:
                rows = rows[
                    np.argsort(texts(ids.iloc[rows], in_numeric_order).to_numpy(), kind="stable")
                ]
            table = table.noting(f"Its {len(ids):,} rows hold {len(rows):,} problems.")
            ids = ids.iloc[rows]
            if "problem" not in table.cells or not ids.is_unique:
                ids = pd.Series(np.arange(len(rows)) + 1).astype(str)
                table = table.noting("They are numbered anew.")
    extras = {
        column: table.cells.iloc[:, position].to_numpy(copy=True)[rows]
        for position, column in enumerate(table.cells.columns)
        if column and column not in own and not answered
    }
    arrays = {name: array[rows] for name, array in arrays.items()}
    return Problems(data.name, kind, tuple(ids.tolist()), arrays, extras, reading=table.reading)


def _holds_answers(table: Table) -> bool:
    """Problems for each participant, as `shuffle` writes them, are no set either."""
    return "participant" in table.cells or table.located()["file"].nunique() > 1


def _ids(table: Table) -> "pd.Series[str]":
    if "problem" not in table.cells:
        return pd.Series(list(map(str, range(1, len(table.cells) + 1))), table.cells.index, object)
    ids, reason = texts(table.cells["problem"]), "the id is missing; give the problem one"
    require_values(table, ids, "problem")
    if faults := [Fault(row, ("problem",), reason) for row in ids.index[ids == ""]]:
        raise_faults(table, faults)
    return ids


def _require_one_set(table: Table, ids: "pd.Series[str]", problem: Indices, own: list[Any]) -> None:
    """An id may repeat only with the same problem, which is then shown again."""
    pairs = pd.DataFrame({"id": ids, "problem": problem})
    if (reused := ids.duplicated() & ~pairs.duplicated()).any():
        reason = (
            "this id already names a different problem; if they are all one set add --distinct, "
            f"or keep one with --where {_separating(table, pairs, own)}"
        )
        faults = [Fault(row, ("problem",), reason) for row in ids.index[reused]]
        raise_faults(table, faults[:1] if len(faults) > MOST_CONDITIONS else faults)
    if _holds_answers(table):
        people = (
            texts(table.cells["participant"])
            if "participant" in table.cells
            else table.located()["file"]
        )
        usual, count = pairs["problem"].groupby(people).nunique().median(), problem.max() + 1
        if usual < SEEN_BY_A_PERSON * count:
            raise InputError(
                f"{table.source} holds {count:,} problems, but a typical participant saw "
                f"{usual:,.0f}. To take them all as one set add --distinct, or keep one person's "
                "or condition's with --where COLUMN=VALUE."
            )


def _separating(table: Table, pairs: pd.DataFrame, own: list[Any]) -> str:
    """A condition under which each id names one problem."""
    for name, cells in table.cells.items():
        levels = texts(cells)
        if name and name not in own and levels.nunique() <= MOST_CONDITIONS:
            distinct = pairs.assign(level=levels).drop_duplicates()
            if not distinct.duplicated(["id", "level"]).any():
                return shlex.quote(f"{name}={min(levels.unique(), key=in_numeric_order)}")
    return "COLUMN=VALUE"
