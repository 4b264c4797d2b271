"""Keeping some of a table's rows."""

import operator
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from choicepower.data.formats import read_cells
from choicepower.data.numbers import is_number, parse_numbers
from choicepower.data.source import items
from choicepower.data.tables import Table, cell_text, distinct_cells, texts, the_one
from choicepower.data.validation import require_values
from choicepower.errors import InputError, unknown_name
from choicepower.interfaces.draft import bare_name

CONDITION = re.compile(r"(.+?)\s*(!=|<=|>=|==?|<|>)\s*(.*)", re.DOTALL)
ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Condition(NamedTuple):
    column: str
    sign: str
    values: list[str]
    written: str


def conditions(where: str | Sequence[str] | Mapping[str, object]) -> Iterator[Condition]:
    if isinstance(where, Mapping):
        for column, kept in where.items():
            listed = kept if isinstance(kept, Collection) and not isinstance(kept, str) else [kept]
            values = list(map(cell_text, listed))
            yield Condition(column, "=", values, f"{column}={'|'.join(values)}"[:80])
        return
    for item in items(where, r",(?=[^,]*[=<>])"):
        if not (match := CONDITION.fullmatch(item)):
            raise InputError(f"--where takes COLUMN=A|B, COLUMN!=A or COLUMN>3, not {item!r}.")
        column, sign, value = match.groups()
        if value.startswith("@"):
            file = Path(value[1:])
            yield Condition(column, sign, _listed_in(file, column), f"{column}{sign}@{file.name}")
        else:
            yield Condition(column, sign, [x.strip() for x in value.split("|")], item)


def filtered(table: Table, wanted: Sequence[Condition]) -> Table:
    if not wanted:
        return table
    kept = np.all([_meets(table, condition) for condition in wanted], axis=0)
    written = " and ".join(condition.written for condition in wanted)
    if not kept.any():
        seen = ", ".join(texts(column_of(table, wanted[0].column)).unique()[:8])
        raise InputError(f"No row of {table.source} has {written}. {wanted[0].column} has {seen}.")
    fewer = replace(table, cells=table.cells[kept])
    return fewer.noting(f"{kept.sum():,} of {len(kept):,} rows have {written}.")


def column_of(table: Table, name: str) -> pd.Series[Any]:
    """In any case and with any marks, which count only where the name has them."""
    names, bare = table.cells.columns.tolist(), bare_name(name)
    exact = name in names and name != bare
    matches = [k for k, x in enumerate(names) if (x == name if exact else bare_name(x) == bare)]
    if not matches:
        raise unknown_name("column", name, map(bare_name, names), f" The file is {table.source}.")
    if len(matches) == 1:
        return table.cells[names[matches[0]]]
    return the_one(table.source, name, table.cells.iloc[:, matches])


def as_code(text: str) -> str:
    """So that 1, 1.0 and 1,0 are one code, as are Left and left."""
    whole = re.fullmatch(r"\+?(-?\d+)[.,]0*", text)
    return whole[1] if whole else text.lower()


def _listed_in(path: Path, column: str) -> list[str]:
    """The column of that name, or else a plain list: one column or one row."""
    rows = read_cells(path, None).cells.map(cell_text)
    if path.suffix.lower() in (".json", ".jsonl", ".ndjson", ".parquet", ".pq"):
        rows = pd.DataFrame([list(rows.columns), *rows.to_numpy()])
    header = list(map(bare_name, rows.iloc[0]))
    if bare_name(column) in header and len(rows) > 1:
        listed = rows.iloc[1:, header.index(bare_name(column))]
    elif 1 in rows.shape:
        listed = pd.Series(rows.to_numpy().ravel()[int(header[0] in ("", "id")) :])
    else:
        raise InputError(
            f"{path} has several columns, and none is called {column}. Give that name to the one "
            "with the values."
        )
    return [value for value in listed if value]


def _require_matches(table: Table, condition: Condition, codes: pd.Series[str]) -> None:
    """A mistyped value would otherwise keep someone who was to be dropped."""
    present = set(codes)
    if not (absent := [x for x in condition.values if as_code(x) not in present]):
        return
    known = list(dict.fromkeys(texts(column_of(table, condition.column))))
    padded = [x for x in known if x.lstrip("0") == absent[0].lstrip("0")]
    if "," in absent[0]:
        remedy = f"Separate values with a bar, as {absent[0].replace(',', '|')}."
    elif near := padded or get_close_matches(absent[0], known[:10_000], 1):
        remedy = f"Did you mean {near[0]!r}?"
    else:
        remedy = f"It has {', '.join(known[:8])}{', ...' * (len(known) > 8)}. Leave that value out."
    raise InputError(
        f"--where {condition.written}: no row of {table.source} has the {condition.column} "
        f"{' or '.join(map(repr, absent[:8]))}. {remedy}"
    )


def _meets(table: Table, condition: Condition) -> Any:
    cells = column_of(table, condition.column)
    require_values(table, cells, condition.column)
    if condition.sign not in ORDERS:
        _require_matches(table, condition, written := texts(cells, as_code))
        among = written.isin({*map(as_code, condition.values)}).to_numpy()
        return ~among if condition.sign == "!=" else among
    limit, *more = parse_numbers(condition.values, ".")
    if more or isinstance(limit, str) or not is_number(condition.values[0]):
        raise InputError(f"--where {condition.written} needs one number to compare with.")
    codes, distinct = distinct_cells(cells)
    numbers = parse_numbers(distinct, table.decimal)
    for cell, number in zip(distinct, numbers, strict=True):
        if isinstance(number, str):
            raise InputError(f"--where {condition.written}: the cell {cell!r:.40} {number}.")
    return ORDERS[condition.sign](np.array(numbers), limit)[codes]
