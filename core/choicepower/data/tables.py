"""Cells, indexed so that a fault can name the user's own row and column."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from choicepower.errors import InputError

type TableSource = str | os.PathLike[str] | pd.DataFrame

type Recogniser = Callable[[str], bool]

MAX_BYTES = 256 * 2**20
MAX_ROWS = 2_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 60_000_000
SUMMARY_ROW = re.compile(r"\s*(?i:(?:grand )?(?:totals?|sum|mean|average))[\s:]*$")
MISTAKABLE = rf"(?='*(?:\s*[=+\-@]|{SUMMARY_ROW.pattern}))"
"""Text that a spreadsheet would take for a formula, or our reader for a row of totals."""
GUARDED = re.compile(f"^'{MISTAKABLE}")
NOT_CALCULATED = "#NOT CALCULATED!"
"""Stands for a formula whose result the workbook does not hold."""
SPREADSHEET_ERROR = re.compile(r"#(?:N/A|NAME\?|[A-Z][A-Z/0_ ]+!)", re.IGNORECASE)


@dataclass(frozen=True, order=True)
class Fault:
    row: int
    columns: tuple[str, ...]
    reason: str
    answer: tuple[str, str | bool] | None = field(default=None, compare=False)
    """The keyword and value that may settle it."""


@dataclass(frozen=True, eq=False)
class Table:
    source: str
    cells: pd.DataFrame
    decimal: str | None = None
    """The user's word on the decimal mark."""
    places: pd.DataFrame | None = None
    """Each row's `file` and `row`, unless the index is the row number in one file."""
    written: Mapping[str, str] = field(default_factory=dict)
    """What the user's file calls a column, where that differs."""
    join_keys: tuple[str, ...] = ()
    ids_hold_across_files: bool = False
    """Whether the format itself says that one id in several files is one person."""
    parsed: Mapping[str, pd.Series[float]] = field(default_factory=dict)
    unreadable: Sequence[Fault] = ()
    """The cells of the parsed columns that are no numbers."""
    reading: tuple[str, ...] = ()
    """How the file became these columns."""
    codes: Mapping[str, str] = field(default_factory=dict)
    """The option's letter behind each of the file's codes for a choice."""

    def located(self) -> pd.DataFrame:
        if self.places is not None:
            return self.places.loc[self.cells.index]
        return pd.DataFrame({"file": "", "row": self.cells.index}, self.cells.index)

    def taken(self, positions: Any, cells: pd.DataFrame | None = None) -> Table:
        """These rows, which may repeat, numbered anew. `cells` are some of the table's columns."""
        cells, places = (
            x.take(positions).reset_index(drop=True)
            for x in (self.cells if cells is None else cells, self.located())
        )
        return replace(self, cells=cells, places=places)

    def noting(self, sentence: str) -> Table:
        return replace(self, reading=(*self.reading, sentence))


def without_repeats(source: str, cells: pd.DataFrame, matters: Recogniser) -> pd.DataFrame:
    """Each name's first column. Where a name matters, its columns must agree."""
    repeats = cells.columns.duplicated()
    for name in filter(matters, cells.columns[repeats]):
        the_one(source, name, cells.loc[:, [name]])
    return cells.loc[:, ~repeats]


def the_one(source: str, name: str, namesakes: pd.DataFrame) -> pd.Series[Any]:
    first, *others = (column for _, column in namesakes.items())
    if not all(texts(first).equals(texts(other)) for other in others):
        raise InputError(f"{source} has two different columns {name}. Remove one.")
    return first


def normal_name(column: object) -> str:
    return re.sub(r"[\s-]+", "_", str(column).strip().lower())


def cell_text(cell: Any) -> str:
    """A cell as its user sees it: a spreadsheet's 7.0 is 7."""
    if isinstance(cell, float) and cell.is_integer():
        return f"{cell:.0f}"
    return "" if pd.isna(cell) is True else str(cell).strip()


def distinct_cells(cells: pd.Series[Any]) -> tuple[Any, list[Any]]:
    """Each cell's place among the distinct ones."""
    if cells.dtype == object and pd.api.types.infer_dtype(cells) != "string":
        # Flags and lists become text: True would count as 1, and a list cannot be hashed.
        odd = (bool, list, dict, set, np.ndarray)
        cells = pd.Series([str(x) if isinstance(x, odd) else x for x in cells], dtype=object)
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    return codes, distinct.tolist()


def texts(cells: pd.Series[Any], change: Callable[[str], str] = str) -> pd.Series[str]:
    codes, distinct = distinct_cells(cells)
    found = np.array([change(cell_text(cell)) for cell in distinct], object)
    return pd.Series(found[codes], cells.index, dtype=object)


def spreadsheet_error(text: str) -> str | None:
    """What is wrong with a cell that holds no value, but a formula's failure."""
    if text == NOT_CALCULATED:
        return "is a formula without a saved result; open the workbook in Excel and save it"
    if text.startswith("#") and SPREADSHEET_ERROR.fullmatch(text):
        return "is a spreadsheet's error; correct its formula, or empty the cell"
    return None


def refuse_if_many_bytes(source: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{source} is over the limit of {MAX_BYTES >> 20} MiB. Split it.")


def refuse_if_large(source: str, rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"{source} is over the limit of {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and "
            f"{MAX_CELLS:,} cells. Split it."
        )
