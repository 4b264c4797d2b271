"""The one reader: a file or DataFrame becomes cells, indexed by the user's row numbers."""

import csv
import io
import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from choicepower.errors import InputError

TableSource: TypeAlias = str | os.PathLike[str] | pd.DataFrame
Rows: TypeAlias = list[tuple[int, list[Any]]]
Recogniser: TypeAlias = Callable[[str], bool]

MAX_BYTES = 256 * 2**20
MAX_ROWS = 1_000_000
MAX_COLUMNS = 2_000
HEADER_WITHIN = 30
DELIMITERS = ",;\t|"
GUARDED = re.compile(r"^'(?=[=+\-@])")  # The mark that stops a spreadsheet seeing a formula.
SUMMARY_ROW = re.compile(r"\s*(grand )?(totals?|sum|mean|average)[\s:]*", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    source: str
    cells: pd.DataFrame
    delimiter: str = ""


def read_table(
    source: TableSource, recognises: Recogniser, expected: str, sheet: str | None = None
) -> Table:
    """`recognises` finds the header below any title; those columns get their normal spelling."""
    if isinstance(source, pd.DataFrame):
        named_index = source.index.name is not None and source.index.name not in source.columns
        cells = source.reset_index(drop=not named_index)
        table = Table("the DataFrame", cells.set_axis(range(1, len(cells) + 1)))
    else:
        table = _read_file(Path(source), recognises, sheet)
    written = [str(column) for column in table.cells.columns]
    if not _recognised(written, recognises):
        found = ", ".join(written)[:200] or "nothing"
        found = found if found.isprintable() else "no text; save it as CSV or .xlsx"
        raise InputError(f"{table.source} needs a header like: {expected}. Found: {found}.")
    _refuse_if_large(table.source, *table.cells.shape)
    table = with_normal_names(replace(table, cells=table.cells.dropna(how="all")), recognises)
    if table.cells.empty:
        raise InputError(f"{table.source} is empty: it has a header but no rows. Add some.")
    return table


def with_normal_names(table: Table, recognises: Recogniser) -> Table:
    written = map(str, table.cells.columns)
    columns = [normal_name(name) if recognises(normal_name(name)) else name for name in written]
    cells = table.cells.set_axis(columns, axis=1)
    repeats = cells.columns.duplicated() & [recognises(column) for column in columns]
    for column in cells.columns[repeats]:
        if len(cells.loc[:, [column]].astype(str).T.drop_duplicates()) > 1:
            raise InputError(f"{table.source} has two different columns {column}. Remove one.")
    return replace(table, cells=cells.loc[:, ~repeats])


def normal_name(column: object) -> str:
    return re.sub(r"[\s-]+", "_", str(column).strip().lower())


def cell_text(cell: Any) -> str:
    """A cell as its user sees it: a spreadsheet's 7.0 is 7."""
    if isinstance(cell, float) and cell.is_integer():
        return f"{cell:.0f}"
    return "" if pd.isna(cell) is True else GUARDED.sub("", str(cell).strip())


def texts(cells: "pd.Series[Any]") -> "pd.Series[str]":
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    return pd.Series(np.array([cell_text(cell) for cell in distinct], object)[codes], cells.index)


def _read_file(path: Path, recognises: Recogniser, sheet: str | None) -> Table:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_BYTES >> 20} MiB. Split it.")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    suffix = path.suffix.lower()
    if suffix == ".json":
        return Table(str(path), _json_cells(path, content))
    delimiter = ""
    if suffix in (".xlsx", ".xlsm"):
        rows = _sheet_rows(path, content, sheet)
    else:
        rows, delimiter = _text_rows(path, content, recognises)
    return Table(str(path), _below_header(path, rows, recognises), delimiter)


def _text_rows(path: Path, content: bytes, recognises: Recogniser) -> tuple[Rows, str]:
    from bs4.dammit import UnicodeDammit  # Slow to import, and built-in sets do without it.

    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""

    def split(delimiter: str) -> Iterator[tuple[int, list[Any]]]:
        reader = csv.reader(io.StringIO(text, None), delimiter=delimiter, skipinitialspace=True)
        try:
            yield from ((reader.line_num, row) for row in reader)
        except csv.Error as error:
            raise InputError(f"{path}, row {reader.line_num}: {error}. Check quotes.") from None

    def header_score(delimiter: str) -> int:
        top = islice(split(delimiter), HEADER_WITHIN)
        return max((_recognised(row, recognises) for _, row in top), default=0)

    _refuse_if_large(str(path), max(text.count("\n"), text.count("\r")) - HEADER_WITHIN, 0)
    delimiter = max(DELIMITERS, key=header_score)
    return list(split(delimiter)), delimiter


def _sheet_rows(path: Path, content: bytes, sheet: str | None) -> Rows:
    try:
        cells = pd.read_excel(
            io.BytesIO(content),
            sheet_name=sheet or 0,
            header=None,
            dtype=object,
            na_filter=False,
            nrows=MAX_ROWS + HEADER_WITHIN + 1,
            engine="openpyxl",
        )
    except Exception as error:  # A damaged workbook can fail in any of zip, XML or openpyxl.
        raise InputError(f"Cannot read the workbook {path}: {error}. Save it again.") from None
    return list(enumerate(cells.to_numpy().tolist(), 1))


def _json_cells(path: Path, content: bytes) -> pd.DataFrame:
    """Records in a list, or keyed by id (column `key`). Nested values get names like `A.1.2`."""

    def leaves(value: object, name: str) -> Iterator[tuple[str, object]]:
        if not isinstance(value, dict | list):
            yield name, value
            return
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value, 1):
            yield from leaves(inner, f"{name}.{key}" if name else str(key))

    try:
        loaded = json.loads(content)
        if isinstance(loaded, dict):
            records = [{"key": key, **dict(leaves(value, ""))} for key, value in loaded.items()]
        else:
            records = [dict(leaves(value, "")) for value in loaded]
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is not a JSON list or object of records: {error}.") from None
    _refuse_if_large(str(path), len(records), len({name for row in records for name in row}))
    return pd.DataFrame(records, index=range(1, len(records) + 1))


def _below_header(path: Path, rows: Rows, recognises: Recogniser) -> pd.DataFrame:
    rows = [(number, row) for number, row in rows if any(map(_filled, row))]
    if not rows:
        raise InputError(f"{path} is empty. It needs a header and at least one row.")
    top = rows[:HEADER_WITHIN]
    start = max(range(len(top)), key=lambda k: _recognised(top[k][1], recognises))
    header, body = rows[start][1], rows[start + 1 :]
    if not _recognised(header, recognises):
        return pd.DataFrame(columns=header)
    _refuse_if_large(str(path), len(body), len(header))
    if body and SUMMARY_ROW.fullmatch(str(body[-1][1][0])):
        body.pop()
    width = len(header)
    for number, row in body:
        if any(map(_filled, row[width:])):
            raise InputError(
                f"{path}, row {number}: it has {len(row)} cells but the header has {width}. "
                "Put quotes around any cell that holds a comma."
            )
    padded = [(row + [""] * width)[:width] if len(row) != width else row for _, row in body]
    return pd.DataFrame(padded, [number for number, _ in body], header, dtype=object)


def _filled(cell: object) -> bool:
    return bool(str(cell).strip())


def _recognised(row: Sequence[object], recognises: Recogniser) -> int:
    return sum(recognises(normal_name(cell)) for cell in row)


def _refuse_if_large(source: str, rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS:
        raise InputError(
            f"{source} is over the limit of {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns. "
            "Split it."
        )
