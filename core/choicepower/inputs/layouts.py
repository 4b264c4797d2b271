"""Declarative mappings from another lab's columns to ours."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from choicepower.errors import unknown_name
from choicepower.inputs.tables import Table, TableSource, cell_text, normal_name, read_table, texts
from choicepower.inputs.validation import validated_numbers
from choicepower_schemas.parameters import parameter_schema


@dataclass(frozen=True)
class Rest:
    """One minus the named column: a probability that the file leaves implied."""

    of: str


@dataclass(frozen=True)
class Layout:
    """`columns` gives each of our columns as one of the file's, a constant, or a `Rest`.

    `where` keeps the rows whose cell is one of the listed texts. `distinct` keeps each problem
    once, in the order of its id, for files with a row per choice. `codes` gives the letter of each
    code in `choice` and `option`. `people` lists the columns of a file that has one per
    participant.
    """

    columns: Mapping[str, str | float | Rest]
    sheet: str | None = None
    where: Mapping[str, Collection[str]] = field(default_factory=dict)
    distinct: bool = False
    codes: Mapping[str, str] = field(default_factory=dict)
    people: Sequence[str] = ()

    def read(self, source: TableSource) -> pd.DataFrame:
        used = [value.of if isinstance(value, Rest) else value for value in self.columns.values()]
        wanted = {
            normal_name(name)
            for name in [*used, *self.where, *self.people]
            if isinstance(name, str)
        }
        table = read_table(source, wanted.__contains__, ",".join(sorted(wanted)), self.sheet)
        cells = table.cells
        if absent := wanted - set(cells.columns):
            known = map(normal_name, cells.columns)
            raise unknown_name("column", min(absent), known, f" The file is {table.source}.")
        for column, kept in self.where.items():
            cells = cells[cells[normal_name(column)].map(cell_text).isin(kept)]
        kept_rows = Table(table.source, cells, table.delimiter)
        mapped = pd.DataFrame(
            {ours: _column(kept_rows, theirs) for ours, theirs in self.columns.items()}, cells.index
        )
        if self.distinct:
            mapped = mapped.drop_duplicates().sort_values("problem", key=_numeric_order)
        if self.people:
            answers = {person: cells[normal_name(person)] for person in self.people}
            mapped = pd.concat(mapped.assign(participant=k, choice=x) for k, x in answers.items())
        for column in {"option", "choice"} & set(mapped.columns) if self.codes else ():
            mapped[column] = texts(mapped[column]).replace(dict(self.codes))
        return mapped


def _column(table: Table, theirs: str | float | Rest) -> "pd.Series[float] | float":
    if isinstance(theirs, Rest):
        name = normal_name(theirs.of)
        chance = validated_numbers(table, parameter_schema({name: (0, 1)}))[name]
        return (1 - chance).round(12)
    return table.cells[normal_name(theirs)] if isinstance(theirs, str) else theirs


def _numeric_order(ids: "pd.Series[str]") -> "pd.Series[str]":
    return ids.map(lambda text: re.sub(r"\d+", lambda run: run[0].zfill(12), cell_text(text)))
