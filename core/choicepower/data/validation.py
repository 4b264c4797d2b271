"""From cells to validated numbers, with all of a table's faults in one message."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from string import ascii_lowercase
from typing import Any

import numpy as np
import pandas as pd
import pandera.pandas as pa
from pandera.errors import SchemaError, SchemaErrors

from choicepower.arrays import Indices
from choicepower.data.numbers import MISSING, parse_numbers
from choicepower.data.tables import (
    Fault,
    Table,
    cell_text,
    distinct_cells,
    spreadsheet_error,
    texts,
)
from choicepower.errors import AmbiguousInput, InputError, PluginError

FAULTS_SHOWN, SORTS_SHOWN, ROWS_SHOWN = 10, 50, 20
IS_MISSING = "is missing; fill it in or remove the row"


class Faults(InputError):
    def __init__(self, message: str, faults: Sequence[Fault] = ()) -> None:
        super().__init__(message)
        self.faults = faults


class AmbiguousCells(Faults, AmbiguousInput):
    def __init__(self, message: str, faults: Sequence[Fault] = ()) -> None:
        super().__init__(message, faults)
        self.answers = tuple(dict.fromkeys(x.answer for x in faults if x.answer))


def all_of(table: Table, *parts: Callable[[], Any]) -> list[Any]:
    """What each part gives, or else the faults of all of them at once."""
    found, faults = [], list[Fault]()
    for part in parts:
        try:
            found.append(part())
        except Faults as error:
            faults += error.faults
    raise_faults(table, faults)
    return found


def validated_numbers(table: Table, schema: pa.DataFrameSchema) -> pd.DataFrame:
    """The schema's columns as floats."""
    if missing := [column for column in schema.columns if column not in table.cells]:
        raise InputError(
            f"{table.source} has no column {', '.join(missing)}. Add it, or name the one that "
            f"stands for it with --map {missing[0]}=COLUMN.{_how_read(table)}"
        )
    numbers, faults = to_numbers(table, [x for x in schema.columns if x not in table.parsed])
    numbers = numbers.assign(**{k: x for k, x in table.parsed.items() if k in schema.columns})
    numbers = numbers[list(schema.columns)]
    rows = table.cells.index
    faults += [x for x in table.unreadable if x.columns[0] in schema.columns and x.row in rows]
    raise_faults(table, _without_consequences([*faults, *faults_under(schema, numbers)]))
    return numbers


def filled_texts(table: Table, column: str, reason: str = IS_MISSING) -> pd.Series[str]:
    found = texts(table.cells.loc[:, [column]].iloc[:, 0])
    require_values(table, found, column)
    raise_faults(table, [Fault(row, (column,), reason) for row in found.index[found == ""]])
    return found


def option_numbers(table: Table, column: str, schema: pa.DataFrameSchema) -> Indices:
    """Option A is 0, and an empty cell -1."""
    codes, distinct = pd.factorize(texts(table.cells[column]))
    lower = ["" if text.lower() in MISSING else text.lower() for text in distinct]
    if faults_under(schema, pd.DataFrame({column: lower})):
        cells = pd.DataFrame({column: np.array(lower, object)[codes]}, table.cells.index)
        raise_faults(table, faults_under(schema, cells))
    return np.array([ascii_lowercase.index(text) if text else -1 for text in lower])[codes]


def require_values(table: Table, cells: pd.Series[Any], column: str) -> None:
    """A spreadsheet's error must pass neither for a label nor for a missed answer."""
    codes, distinct = distinct_cells(cells)
    reasons = [spreadsheet_error(x.strip()) if isinstance(x, str) else None for x in distinct]
    if any(reasons):
        found = zip(cells.index, (reasons[code] for code in codes), strict=True)
        faults = [Fault(row, (column,), reason) for row, reason in found if reason]
        raise_faults(replace(table, cells=cells.to_frame(column)), faults)


def faults_under(schema: pa.DataFrameSchema, table: pd.DataFrame) -> list[Fault]:
    try:
        schema.validate(table, lazy=True)
    except SchemaErrors as errors:
        found = [fault for error in errors.schema_errors for fault in _faults_of(error, table)]
        return list(_without_consequences(found))
    return []


def raise_faults(table: Table, faults: Iterable[Fault]) -> None:
    """If there are any: the first in full, and then the rows of each sort of fault."""
    if not (faults := list(faults)):
        return
    located = table.located().loc[[fault.row for fault in faults]]
    # One cell of the file may stand behind many rows of the table.
    distinct: dict[tuple[Any, ...], tuple[str, Fault]] = {}
    for file, row, fault in zip(located["file"], located["row"], faults, strict=True):
        answer = fault.row if fault.columns == ("choice",) else 0
        place = f"{file}, " * bool(file) + f"row {row}"
        distinct.setdefault((file, row, fault.columns, fault.reason, answer), (place, fault))
    found = [distinct[key] for key in sorted(distinct)]
    lines = [_describe(table, *each) for each in found[:FAULTS_SHOWN]]
    error = AmbiguousCells if any(fault.answer for fault in faults) else Faults
    if len(found) == 1:
        raise error(f"{table.source}, {lines[0]}{_how_read(table)}", faults)
    sorts: dict[tuple[str, str], list[str]] = {}
    for place, fault in found[FAULTS_SHOWN:]:
        columns = ", ".join(table.written.get(x, x) for x in fault.columns)
        sorts.setdefault((columns, fault.reason), []).append(place)
    if sorts:
        lines.append(f"and {len(found) - FAULTS_SHOWN:,} more:")
    for (columns, reason), places in list(sorts.items())[:SORTS_SHOWN]:
        rest = f" and {len(places) - ROWS_SHOWN:,} more" * (len(places) > ROWS_SHOWN)
        lines.append(f"{columns} in {', '.join(places[:ROWS_SHOWN])}{rest}: {reason}.")
    message = "\n  ".join([f"{table.source} has {len(found):,} faults:", *lines])
    raise error(message + _how_read(table), faults)


def to_numbers(table: Table, columns: list[str]) -> tuple[pd.DataFrame, list[Fault]]:
    cells = table.cells[columns]
    written = {k: distinct_cells(cells[k]) for k in columns if cells[k].dtype.kind not in "iuf"}
    parsed = iter(parse_numbers([x for _, each in written.values() for x in each], table.decimal))
    numbers, faults = {k: cells[k].astype(float) for k in columns if k not in written}, []
    for column, (codes, distinct) in written.items():
        own = list(islice(parsed, len(distinct)))
        wrong = np.array([isinstance(value, str) for value in own], bool)[codes]
        values = np.array([np.nan if isinstance(value, str) else value for value in own])
        numbers[column] = pd.Series(values[codes], cells.index)
        faults += [
            Fault(
                row,
                (column,),
                str(own[k]),
                ("decimal", ".") if "--decimal" in str(own[k]) else None,
            )
            for row, k in zip(cells.index[wrong], codes[wrong], strict=True)
        ]
    return pd.DataFrame(numbers, cells.index, columns), faults


def _how_read(table: Table) -> str:
    return f"\n  As read: {' '.join(table.reading)}" if table.reading else ""


def _faults_of(error: SchemaError, table: pd.DataFrame) -> Iterator[Fault]:
    check, own = error.check, [error.schema.name] if isinstance(error.schema, pa.Column) else []
    if isinstance(check, pa.Check):
        columns = (check.statistics or {}).get("columns") or own
        # pandera's own checks, and a stranger's, have no sentence to say.
        reason = str(check.error or check.name).replace("<lambda>", "without a name")
        if not check.error or reason.startswith(f"{check.name}("):
            reason = f"fails the schema's check {reason}; correct it or remove the row"
        if error.check_output is None:
            raise PluginError(f"The schema's check {check.name} failed to run: {error}")
        passed = np.asarray(error.check_output)
        if passed.ndim:
            rows = error.check_output.index[~passed.reshape(len(passed), -1).all(axis=1)]
        else:
            rows = table.index[:1]  # A verdict on the whole table.
    else:
        columns = own
        rows, reason = error.failure_cases["index"], IS_MISSING
    return (Fault(row, tuple(columns), reason) for row in rows)


def _without_consequences(faults: Sequence[Fault]) -> Iterator[Fault]:
    """One fault a cell: a probability that is missing also spoils its option's sum."""
    blamed: set[tuple[int, str]] = set()
    for fault in sorted(faults, key=lambda fault: len(fault.columns)):
        cells = {(fault.row, column) for column in fault.columns}
        if blamed.isdisjoint(cells):
            blamed |= cells
            yield fault


def _describe(table: Table, place: str, fault: Fault) -> str:
    row = table.cells.loc[fault.row]
    keys = [x for x in ("problem",) if x in row and x not in fault.columns]
    is_answer = fault.columns in (("choice",), ("answer",))
    if is_answer and table.places is not None and "participant" in row:
        keys.append("participant")
    named = ", ".join(f"{key} {cell_text(row[key])[:40]!r}" for key in keys)
    cells = "".join(
        f", {table.written.get(x, x)} = {cell_text(row[x])[:40]!r}" for x in fault.columns
    )
    return f"{place}{f' ({named})' * bool(named)}{cells}: {fault.reason}."
