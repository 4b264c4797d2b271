"""Participants' choices: a row per answer, or counts or rates per problem."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias, runtime_checkable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from choicepower.errors import InputError, unknown_name
from choicepower.inputs.logs import Log, is_log, read_log, require_log_columns
from choicepower.inputs.numbers import MISSING
from choicepower.inputs.problems import looks_like_a_file
from choicepower.inputs.setup import checked_number
from choicepower.inputs.tables import Table, TableSource, normal_name, read_table, texts
from choicepower.inputs.validation import (
    faults_under,
    filled_texts,
    raise_faults,
    validated_numbers,
)
from choicepower.interfaces.arrays import Flags, Floats, Indices
from choicepower.interfaces.problems import ProblemKind, Problems, distinct_rows
from choicepower.registry.discovery import installed
from choicepower_schemas.choices import COUNTS, LETTERS, RATES, choice_schema, tally_schema

EVERYONE = "all"
OWN_COLUMNS = {"participant", "problem", "choice", "n", *COUNTS, *RATES}


@runtime_checkable
class HasChoices(Protocol):
    def to_frame(self) -> pd.DataFrame: ...


ChoiceSource: TypeAlias = TableSource | HasChoices


@dataclass(frozen=True, eq=False)
class Choices:
    """For each row of the table: its problem, and how often each option was chosen."""

    table: Table
    problems: Problems
    problem: Indices
    chosen: Floats
    log: Log | None = None
    """If the table is a sampling log, each of its sequences counts as one row."""

    def groups(self, columns: Sequence[str]) -> tuple[list[str], Indices]:
        """The distinct labels in order of appearance, and each row's. No column means one group."""
        labels = [self.labels(column) for column in columns]
        if not labels:
            return [EVERYONE], np.zeros(len(self.problem), np.intp)
        group, distinct = pd.MultiIndex.from_arrays(labels).factorize()
        return [" / ".join(parts) for parts in distinct], group

    def with_unsampled(self) -> Flags:
        """The rows chosen with an option never sampled."""
        if self.log is None:
            return np.zeros(len(self.problem), bool)
        return np.asarray((self.log.samples.sizes == 0).any(axis=1))

    def labels(self, column: str) -> NDArray[np.object_]:
        known = {normal_name(name): name for name in self.table.cells.columns}
        if normal_name(column) not in known:
            raise unknown_name("column", column, known, f" The file is {self.table.source}.")
        column = known[normal_name(column)]
        cells = filled_texts(self.table, column).to_numpy(object)
        if self.log is None:
            return cells
        first = cells[np.unique(self.log.sequence, return_index=True)[1]]
        reason = "has several values within this problem; group by a column that has one"
        if faults := list(self.log.faults(cells != first[self.log.sequence], column, reason)):
            raise_faults(self.table, faults)
        return first


def column_names(by: str | Sequence[str] | None) -> list[str]:
    return [name.strip() for name in by.split(",")] if by and isinstance(by, str) else [*(by or ())]


def read_choices(source: ChoiceSource, kind: str, unsampled: float = 0.0) -> Choices:
    """A file, a DataFrame, a simulation, or the name of a set that comes with choices."""
    name, credit = "DataFrame" if isinstance(source, pd.DataFrame) else "simulation", ""
    if isinstance(source, str | os.PathLike):
        name = str(source)
        sets = installed().decision_sets
        if name in sets.names():
            decision_set = sets.create(name)
            source, credit = decision_set.choices(), decision_set.credit
        elif isinstance(source, str) and not looks_like_a_file(name):
            raise unknown_name("file or decision set", name, sets.names(), sets.broken())
    elif not isinstance(source, pd.DataFrame):
        if not isinstance(source, HasChoices):
            raise InputError(f"Choices are a file, a DataFrame or a simulation, not {source!r}.")
        source = source.to_frame()
    problem_kind = installed().problem_kinds.create(kind)
    table = read_table(
        source,
        lambda column: column in OWN_COLUMNS or problem_kind.owns_column(column),
        f"participant,{problem_kind.example_header},choice",
    )
    if is_log(table, problem_kind):
        log = read_log(table, checked_number("unsampled", unsampled))
        return _of_log(log, name, problem_kind, credit)
    require_log_columns(table, problem_kind)
    chosen = _chosen(table)
    owned = [column for column in table.cells.columns if problem_kind.owns_column(column)]
    numbers = validated_numbers(table, problem_kind.schema(owned))
    # A problem is what it offers; its id may mean different things for different people.
    grouped = numbers.groupby(list(numbers.columns), dropna=False)
    problem = grouped.ngroup().to_numpy().astype(np.intp)
    distinct = numbers.iloc[np.unique(problem, return_index=True)[1]]
    ids = tuple(map(str, range(1, len(distinct) + 1)))
    problems = Problems(name, problem_kind, ids, problem_kind.to_arrays(distinct), credit=credit)
    if not chosen.any():
        raise InputError(f"{table.source} has no answers: every choice is missing.")
    return Choices(table, problems, problem, chosen)


def _of_log(log: Log, name: str, kind: ProblemKind, credit: str) -> Choices:
    chosen = np.eye(log.samples.option_count)[log.final_choices()]
    seen = Problems(name, kind, ("",) * len(chosen), kind.from_samples(log.samples), credit=credit)
    first, problem = distinct_rows(seen.arrays.values())
    return Choices(log.table, seen.take(first), problem, chosen, log)


def _chosen(table: Table) -> Floats:
    columns = set(table.cells.columns)
    forms = [form for form in (("choice",), COUNTS, RATES) if columns & set(form)]
    if len(forms) != 1:
        raise InputError(
            f"{table.source} needs exactly one of: a column choice (A or B), the columns a_count "
            "and b_count, or the columns n and a_rate (or b_rate)."
        )
    if "choice" in columns:
        return _from_letters(table)
    if forms == [COUNTS]:
        return validated_numbers(table, tally_schema(COUNTS)).to_numpy()
    rates = [rate for rate in RATES if rate in columns]
    numbers = validated_numbers(table, tally_schema(["n", *rates]))
    of_a = numbers["a_rate"] if "a_rate" in rates else 1 - numbers["b_rate"]
    return np.column_stack([of_a * numbers["n"], (1 - of_a) * numbers["n"]])


def _from_letters(table: Table) -> Floats:
    letters = texts(table.cells["choice"]).str.lower()
    letters = letters.mask(letters.isin(MISSING), "")
    faults = faults_under(choice_schema(), letters.to_frame("choice"))
    if faults:
        raise_faults(table, faults)
    return np.column_stack([letters == letter for letter in LETTERS]).astype(float)
