"""Finding the table among a file's rows: below any title, and above any totals."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from choicepower.data.names import has_a_role, names_a_person
from choicepower.data.numbers import is_number
from choicepower.data.tables import (
    GUARDED,
    SUMMARY_ROW,
    Recogniser,
    Table,
    normal_name,
    refuse_if_large,
)
from choicepower.errors import InputError
from choicepower.interfaces.draft import bare_name

PLAIN_NUMBER = re.compile(r"-?\d*\.\d+")
HEADER_WITHIN = 30
"""The header is looked for in this many rows."""


def below_header(path: Path, rows: pd.DataFrame, recognises: Recogniser | None) -> pd.DataFrame:
    # Nearly every row shows that it is not empty in its first cells.
    grid, empty = rows.to_numpy(object), np.arange(len(rows))
    for column in grid.T:
        empty = empty[~_filled(column[empty])]
    if len(empty) == len(rows):
        raise InputError(f"{path} is empty. It needs a header and at least one row.")
    width = rows.shape[1]
    while not _filled(grid[:, width - 1]).any():
        width -= 1
    rows = pd.DataFrame(
        np.delete(grid, empty, axis=0)[:, :width],
        rows.index.delete(empty),
        dtype=object,
        copy=False,
    )
    if recognises is None:
        return rows
    start = header_row(rows, recognises)
    header, end = _names(rows, start, recognises)
    body = _without_copies(rows.loc[end + 1 :], rows.loc[end:end].to_numpy()[0].tolist())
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
    cells = top.to_numpy().tolist()
    scores = [
        (known_names(row, recognises), sum(bool(str(x).strip()) for x in row) > 1)
        if recognises
        else 0
        for row in cells
    ]
    best = scores.index(max(scores))
    # Answers such as A and B can pass for names, but not below a whole header that has the person.
    for place, row in enumerate(cells[:best]):
        names = [bare_name(x) for x in row if str(x).strip()]
        whole = len(set(names)) >= sum(bool(str(x).strip()) for x in cells[best]) > 2
        if whole and any(x == "id" or names_a_person(x) for x in names):
            return int(top.index[place])
    return int(top.index[best])


def _names(rows: pd.DataFrame, start: int, recognises: Recogniser) -> tuple[list[str], int]:
    """The columns' names, and the last row of the header, which may take several."""
    top = rows[: HEADER_WITHIN + 3]
    cells = [[GUARDED.sub("", str(x).strip()) for x in row] for row in top.to_numpy().tolist()]
    place = top.index.tolist().index(start)
    # Qualtrics puts each question's text below its name, and in text files its import id too.
    for k, row in enumerate(cells[2:], 2):
        if any(x.startswith('{"ImportId"') for x in row):
            return cells[k - 2], top.index[k]
    for k, (names, texts) in enumerate(pairwise(cells), 1):
        if ("ResponseId", "Response ID") in zip(names, texts, strict=True):
            return names, top.index[k]
    for k in range(max(place, 1), min(place + 2, len(cells))):
        both = _of_two_rows(cells[k - 1], cells[k], recognises)
        if known_names(both, recognises) > known_names(cells[place], recognises):
            return both, top.index[k]
    return cells[place], start


def _of_two_rows(upper: list[str], lower: list[str], recognises: Recogniser) -> list[str]:
    """The upper row names groups of columns, each in its first cell or in all. Else it is empty."""
    groups = [x for x in upper if x]
    if not 1 < len(set(groups)) < len(upper) or any(map(is_number, filter(None, lower))):
        return []
    names, group = [], ""
    for above, own in zip(upper, lower, strict=True):
        group = above or group
        both = f"{group} {own}".strip()
        needed = lower.count(own) > 1 or (
            recognises(normal_name(both)) and not has_a_role(bare_name(own))
        )
        names.append(above if not own else both if needed else own)
    return names


def _without_copies(body: pd.DataFrame, header: list[object]) -> pd.DataFrame:
    """Files that were joined end to end repeat their header."""
    if len(header) < 3:
        return body
    grid, copies = body.to_numpy(object), np.arange(len(body))
    for place in range(1, len(header)):  # The first cell may begin with a byte-order mark.
        copies = copies[grid[copies, place] == header[place]]
    return body.drop(body.index[copies]) if len(copies) else body


def known_names(row: Sequence[object], recognises: Recogniser) -> int:
    """Names that differ, since a row of choices may say A again and again."""
    return sum(map(recognises, {normal_name(x) for x in row if not PLAIN_NUMBER.fullmatch(str(x))}))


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


def _filled(cells: Any) -> Any:
    return np.array([cell != "" and not str(cell).isspace() for cell in cells.tolist()], bool)
