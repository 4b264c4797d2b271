"""Whatever a user calls a set becomes validated Problems."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from choicepower.arrays import distinct_rows
from choicepower.data.combining import is_registered
from choicepower.data.folders import in_numeric_order
from choicepower.data.logs import Log, read_log
from choicepower.data.questions import asking_once
from choicepower.data.source import Data, File
from choicepower.data.tables import Fault, Table, TableSource, texts
from choicepower.data.translation import other_kind, translate
from choicepower.data.validation import all_of, filled_texts, raise_faults, validated_numbers
from choicepower.errors import AmbiguousInput, InputError, unknown_name
from choicepower.interfaces.learning import TaskKind
from choicepower.interfaces.problems import DecisionSet, KindSource, ProblemKind, Problems
from choicepower.modelling.experiment import Experiment
from choicepower.modelling.setup import Setup
from choicepower.modelling.trials import MAX_TRIALS
from choicepower.registry.discovery import installed
from choicepower.registry.options import written_name
from choicepower.shell import quoted

SEEN_BY_A_PERSON = 0.9
"""Answers stand for one set if a typical person saw this share of their problems. It is a
convention, which allows for some missed trials but not for a set split between conditions."""
MOST_CONDITIONS = 12
"""A column with more values is not suggested as a condition."""


@runtime_checkable
class HasProblems(Protocol):
    """A pruned set, for instance."""

    def as_problems(self) -> Problems: ...


type DataSource = TableSource | Sequence[File] | Data

type SetSource = DataSource | DecisionSet | type[DecisionSet] | Problems | HasProblems


def resolve_problems(source: SetSource, kind: KindSource | None = "gambles") -> Problems:
    """Turn anything that can stand for a decision set into validated problems.

    Args:
        source: The name of an installed set, as `NAME` or `NAME:KEY=VALUE,...`; a `DecisionSet`;
            anything that `read_problems` takes; `Problems`; or a result that holds problems, such
            as a pruned set.
        kind: The kind of problem that the set must hold, or its name. With None, it is the set's
            own kind, or the installed one that accounts for most of a table's columns.

    Returns:
        The `Problems`.

    Examples:
        >>> import choicepower as cp
        >>> problems = cp.resolve_problems("random-gains:size=12")
        >>> len(problems), problems.kind.name
        (12, 'gambles')
    """
    if isinstance(source, Problems):
        problems = source
    elif isinstance(source, HasProblems):
        problems = source.as_problems()
    elif isinstance(source, Data) and is_registered(source.source):
        whole = load_set(str(source.source), {})
        part = read_problems(replace(source, source=whole.to_frame()), whole.kind)
        problems = replace(part, name=whole.name, credit=whole.credit)
    elif isinstance(source, str) and is_registered(source):
        problems = load_set(source, {})
    elif isinstance(source, pd.DataFrame | os.PathLike | Data | Sequence):
        if isinstance(source, str):
            require_file_name(source, source.partition(":")[0])
        problems = read_problems(source, kind)
    else:
        problems = load_set(source, {})
    wanted = problems.kind if kind is None else installed().problem_kinds.create(kind)
    if problems.kind.name != wanted.name:
        raise other_kind(problems.name, problems.kind, wanted)
    return problems


def read_problems(source: DataSource, kind: KindSource | None = "gambles") -> Problems:
    """Read problems from files or a DataFrame, and validate them.

    A table of participants' answers gives its distinct problems.

    Args:
        source: A file, several, a folder, a pattern such as `"data/*.csv"`, or a DataFrame. Wrap
            it in a `Data` to say which column is which, or which rows to keep.
        kind: The kind of problem that the table holds, or its name. With None, it is the
            installed kind that accounts for most of the columns.

    Returns:
        The `Problems`. Their `reading` says how any columns with other names were understood.

    Examples:
        >>> import pandas as pd
        >>> import choicepower as cp
        >>> table = pd.DataFrame(
        ...     {"a_x1": [40, 60], "a_p1": 0.5, "a_x2": 0, "a_p2": 0.5, "b_x1": 15, "b_p1": 1}
        ... )
        >>> cp.read_problems(table)
        <Problems 'DataFrame': 2 problems, gambles>
    """
    return asking_once(_read_problems, Data.of(source), kind)


def _read_problems(data: Data, kind: KindSource | None) -> Problems:
    table, own, is_log = translate(data, kind, "problems")
    if is_log:
        log = read_log(table)
        ids = tuple(" / ".join(parts) for parts in log.labels.to_numpy())
        return Problems(data.name, own, ids, own.from_samples(log.samples), reading=table.reading)
    problems = _problems_of(table, own, data)
    return _trial_by_trial(problems) if isinstance(own, TaskKind) else problems


def _trial_by_trial(task: Problems) -> Problems:
    """A row of a task's file stands for as many trials as its column says."""
    if (count := int(task.arrays["trials"].sum())) > MAX_TRIALS:
        raise InputError(f"{task.name} has {count:,} trials, over the limit of {MAX_TRIALS:,}.")
    each = task.take(np.arange(len(task)).repeat(task.arrays["trials"].astype(np.intp)))
    ids = tuple(str(k + 1) for k in range(count))
    return replace(each, ids=ids, arrays={**each.arrays, "trials": np.ones(count)})


def load_set(
    wanted: str | DecisionSet | type[DecisionSet], options: Mapping[str, object]
) -> Problems:
    decision_set = installed().decision_sets.create(wanted, options)
    return replace(
        read_problems(decision_set.table(), decision_set.kind),
        name=written_name(decision_set),
        credit=decision_set.credit,
        reading=(),
    )


def require_file_name(text: str, shown: str) -> None:
    """A bare word that is no file is more likely a misspelt set."""
    path, sets = Path(text), installed().decision_sets
    if not (path.suffix or len(path.parts) > 1 or "*" in text or os.path.exists(text)):  # noqa: PTH110
        raise unknown_name("file or decision set", shown, sets.names(), sets.broken())


def problem_numbers(table: Table, kind: ProblemKind) -> pd.DataFrame:
    owned = list(filter(kind.owns_column, table.cells.columns))
    return validated_numbers(table, kind.schema(owned))


def _problems_of(table: Table, kind: ProblemKind, data: Data) -> Problems:
    numbers, ids = all_of(table, partial(problem_numbers, table, kind), partial(_ids, table))
    arrays, answered = kind.to_arrays(numbers), _holds_answers(table)
    rows, own = np.arange(len(ids)), [*numbers.columns, "problem"]
    if answered or data.distinct or not ids.is_unique:
        pairs = pd.DataFrame({"id": ids, "problem": distinct_rows(arrays.values())[1]})
        if not data.distinct:
            _require_one_set(table, pairs, own)
    if answered or data.distinct:
        has_ids = "problem" in table.cells
        # Two ids for one problem mean that it was asked twice.
        by_id = has_ids and not data.distinct
        rows = np.flatnonzero(~pairs.duplicated(["id", "problem"] if by_id else "problem"))
        if has_ids:
            rows = rows[texts(ids.iloc[rows], in_numeric_order).to_numpy().argsort(kind="stable")]
        table = table.noting(f"Its {len(ids):,} rows hold {len(rows):,} problems.")
        ids = ids.iloc[rows]
        if not (has_ids and ids.is_unique):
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


def _ids(table: Table) -> pd.Series[str]:
    if "problem" not in table.cells:
        return pd.Series(list(map(str, range(1, len(table.cells) + 1))), table.cells.index, object)
    return filled_texts(table, "problem", "the id is missing; give the problem one")


def _require_one_set(table: Table, pairs: pd.DataFrame, own: list[Any]) -> None:
    """An id may repeat only with the same problem, which is then shown again."""
    if (reused := pairs["id"].duplicated() & ~pairs.duplicated()).any():
        reason = (
            "this id already names a different problem; if they are all one set add --distinct, "
            f"or keep one with --where {_separating(table, pairs, own)}"
        )
        faults = [
            Fault(row, ("problem",), reason, ("distinct", True)) for row in pairs.index[reused]
        ]
        raise_faults(table, faults[:1] if len(faults) > MOST_CONDITIONS else faults)
    if _holds_answers(table):
        named = "participant" in table.cells
        people = texts(table.cells["participant"]) if named else table.located()["file"]
        usual = pairs["problem"].groupby(people).nunique().median()
        count = pairs["problem"].nunique()
        if usual < SEEN_BY_A_PERSON * count:
            raise AmbiguousInput(
                f"{table.source} holds {count:,} problems, but a typical participant saw "
                f"{usual:,.0f}. To take them all as one set add --distinct, or keep one person's "
                "or condition's with --where COLUMN=VALUE.",
                [("distinct", True)],
            )


def _separating(table: Table, pairs: pd.DataFrame, own: list[Any]) -> str:
    """A condition under which each id names one problem."""
    for name, cells in table.cells.items():
        levels = texts(cells)
        if name and name not in own and levels.nunique() <= MOST_CONDITIONS:
            distinct = pairs.assign(level=levels).drop_duplicates()
            if not distinct.duplicated(["id", "level"]).any():
                return quoted(f"{name}={min(levels.unique(), key=in_numeric_order)}")
    return "COLUMN=VALUE"


def read_experiment(setup: Setup, source: SetSource) -> Experiment:
    return Experiment.of(setup, resolve_problems(source, setup.described_kind))


def problems_behind(log: Log, described: Problems) -> tuple[Problems, int]:
    """Each sequence's described problem, and the number of samples that theirs cannot show."""
    places = {name: row for row, name in enumerate(described.ids)}
    rows = log.labels["problem"].map(places)
    if rows.isna().any():
        absent = ", ".join(map(repr, pd.unique(log.labels["problem"][rows.isna()])[:5]))
        raise InputError(f"{described.name} lacks problems of the log: {absent}. Match their ids.")
    if (count := described.kind.option_count(described.arrays)) != log.samples.option_count:
        raise InputError(
            f"{described.name} has {count} options, and the log {log.samples.option_count}."
        )
    met, samples = described.take(rows.to_numpy().astype(np.intp)), log.samples
    reverse = replace(samples, options=samples.option_count - 1 - samples.options)
    given, swapped = (
        np.bincount(samples.sequence, ~met.kind.can_show(met.arrays, each))
        for each in (samples, reverse)
    )
    if (wrong := (given > 0) & (swapped == 0) & (samples.sizes > 0).all(axis=1)).any():
        raise InputError(
            f"The samples of {log.named(int(wrong.argmax()))} fit {met.name} only with the options "
            "swapped. Give each option the same letter in both."
        )
    return met, int(given.sum())
