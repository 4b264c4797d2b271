"""Finding the table among a file's rows: below any title, and above any totals."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from choicepower.data.tables import (
    GUARDED,
    SUMMARY_ROW,
    Recogniser,
    Table,
    normal_name,
    refuse_if_large,
)
from choicepower.errors import InputError

HEADER_WITHIN = 30
"""The header is looked for in this many rows."""


def below_header(path: Path, rows: pd.DataFrame, recognises: Recogniser | None) -> pd.DataFrame:
    # Nearly every row shows that it is not empty in its first cells.
    empty = rows
    for column in rows.columns:
        empty = empty[~_filled(empty[column])]
    rows = rows.drop(empty.index)
    if rows.empty:
        raise InputError(f"{path} is empty. It needs a header and at least one row.")
    width = rows.shape[1]
    while not _filled(rows.iloc[:, width - 1]).any():
        width -= 1
    rows = rows.iloc[:, :width]
    if recognises is None:
        return rows
    start = header_row(rows, recognises)
    header, body = [GUARDED.sub("", str(x).strip()) for x in rows.loc[start]], rows.loc[start + 1 :]
    named = max(k for k, name in enumerate(header, 1) if name)
    data = body[:-1] if _summary_label(body) else body
    beyond = np.any([_filled(data.iloc[:, k]) for k in range(named, width)], axis=0)
    if np.any(beyond) and known_names(header, recognises):
        if not (named + 1 == width and _has_row_names(data, beyond)):
            number = body.index[int(np.argmax(beyond))]
            count = np.flatnonzero(_filled(body.loc[number]))[-1] + 1
            raise InputError(
                f"{path}, row {number}: it has {count} cells but the header has {named}. Put "
                "quotes around any cell that holds a comma, and give every column a name. If the "
                "cells are split wrongly, name what separates them with --delimiter."
            )
        header, named = ["", *header], width
    refuse_if_large(str(path), len(body), named)
    return body.iloc[:, :named].set_axis(header[:named], axis=1)


def header_row(rows: pd.DataFrame, recognises: Recogniser | None) -> int:
    top = rows[:HEADER_WITHIN]
    scores = [
        (known_names(row, recognises), sum(bool(str(x).strip()) for x in row) > 1)
        if recognises
        else 0
        for row in top.to_numpy().tolist()
    ]
    return int(top.index[scores.index(max(scores))])


def known_names(row: Sequence[object], recognises: Recogniser) -> int:
    """Names that differ, since a row of choices may say A again and again."""
    return sum(map(recognises, {normal_name(cell) for cell in row}))


def without_summary(table: Table) -> Table:
    if not (label := _summary_label(table.cells)):
        return table
    return replace(table, cells=table.cells[:-1]).noting(
        f"The last row, {label}, is left out as a summary. If it is data, write '{label}."
    )


def _summary_label(cells: pd.DataFrame) -> str:
    first = next(filter(None, map(str, cells.iloc[-1])), "") if len(cells) else ""
    return first.strip() if SUMMARY_ROW.match(first) else ""


def _has_row_names(body: pd.DataFrame, beyond: Any) -> bool:
    """R writes them without a header, and fills every cell."""
    return bool(len(body) > 1 and beyond.all() and body.iloc[:, 0].is_unique)


def _filled(cells: pd.Series[Any]) -> Any:
    return np.array([cell != "" and not str(cell).isspace() for cell in cells.tolist()], bool)
