"""Another lab's table while it is being turned into our columns."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from string import ascii_lowercase
from typing import Any

import numpy as np
import pandas as pd

from choicepower.errors import InputError
from choicepower.interfaces.arrays import Floats, Indices
from choicepower.interfaces.draft import bare_name, in_order
from choicepower.reading.data import Rest, in_numeric_order
from choicepower.reading.filters import as_code, column_of
from choicepower.reading.numbers import MISSING, is_number, parse_numbers
from choicepower.reading.tables import Fault, Table, cell_text, refuse_if_large, texts
from choicepower.reading.validation import raise_faults, to_numbers

PEEKED = 1000
MAX_BRANCHES = 100
SIMPLE_FORMULA = re.compile(r"(1\s*-|-)\s*(.+)|(.+?)\s*/\s*(100)")


class TableDraft:
    """Implements `Draft`."""

    def __init__(self, table: Table, losses: str | None = None) -> None:
        self.table, self.losses = table, losses
        self.mapped: dict[str, str | None] = {}
        self.cells: dict[str, pd.Series[Any]] = {}
        self.option_labels: Sequence[str] = ()
        self.questions: list[str] = []
        self._hows: dict[str, str] = {}
        self._parsed: dict[str, pd.Series[float]] = {}
        self._unreadable: list[Fault] = []
        self._used: set[str] = set()

    @property
    def free(self) -> list[str]:
        names = dict.fromkeys(map(bare_name, self.table.cells.columns))
        return [name for name in names if name and name not in self._used]

    def theirs(self, name: str) -> "pd.Series[Any]":
        return column_of(self.table, name)

    def take(self, ours: str, theirs: str) -> None:
        self.cells[ours] = cells = self.theirs(theirs)
        self.mapped[ours] = bare_name(theirs)
        self.use(theirs)
        if bare_name(theirs) != ours:
            self._hows[ours] = str(cells.name)

    def use(self, *theirs: str) -> None:
        self._used.update(map(bare_name, theirs))

    def put(self, ours: str, cells: "pd.Series[Any]", how: str | None) -> None:
        self.cells[ours] = cells
        self.mapped.setdefault(ours, None)
        self._hows |= {ours: how} if how else {}

    def follow(self, ours: str, term: str | float | Rest) -> None:
        """The user's own word: a column, a number, `1-COLUMN`, `-COLUMN` or `COLUMN/100`."""
        term = f"1-{term.of}" if isinstance(term, Rest) else term
        names = [str(name).lower() for name in self.table.cells.columns]
        if not isinstance(term, str) or (is_number(term) and term not in names):
            (value,) = parse_numbers([term], "")
            if isinstance(value, str):
                raise InputError(f"--map {ours}={term}: that {value}.")
            self.derive(ours, value, f"{value:g}")
        elif term.lower() not in names and (match := SIMPLE_FORMULA.fullmatch(term)):
            self.take(ours, match[2] or match[3])
            values, self.mapped[ours] = self.numbers([ours])[:, 0], None
            values = values / 100 if match[4] else ("1" in match[1]) - values
            self.derive(ours, np.round(values, 12) + 0, term)
            self.cells[ours] = self._parsed[ours].where(
                self._parsed[ours].notna(), self.cells[ours]
            )
        else:
            self.take(ours, term)
            self.mapped[ours] = self.mapped[ours] if self.mapped[ours] != ours else None

    def peek(self, theirs: str) -> Floats:
        cells = self.theirs(theirs)[:PEEKED].to_frame("it")
        return to_numbers(replace(self.table, cells=cells), ["it"])[0]["it"].to_numpy()

    def numbers(self, ours: Sequence[str]) -> Floats:
        if new := [name for name in ours if name not in self._parsed]:
            cells = pd.DataFrame({name: self.cells[name] for name in new})
            numbers, faults = to_numbers(replace(self.table, cells=cells), new)
            self._parsed |= {name: numbers[name] for name in new}
            self._unreadable += faults
        return np.column_stack([self._parsed[name] for name in ours])

    def decimals(self, ours: str, rows: Sequence[int]) -> Floats:
        def places(text: str) -> str:
            return str(len(re.sub(r"^[^.,]*[.,]?|\D.*", "", text)) + 2 * text.endswith("%"))

        return texts(self.cells[ours].iloc[list(rows)], places).to_numpy(float)

    def derive(self, ours: str, values: Floats | float, how: str | None) -> None:
        index = self.table.cells.index
        self._parsed[ours] = pd.Series(np.broadcast_to(values, len(index)), index, float)
        self.put(ours, self.cells.get(ours, self._parsed[ours]), how)

    def spread(self, option: str, columns: Mapping[str, str]) -> None:
        keys = [texts(self.cells[k]) for k in ("participant", "problem") if k in self.cells]
        keys += [texts(self.theirs("trial"))] if "trial" in self.free else []
        if "problem" not in self.cells:
            raise InputError(
                f"{self.table.source} has a row per branch, but no column that says of which "
                "problem. Name it with --map problem=COLUMN."
            )
        problem = pd.MultiIndex.from_arrays(keys).factorize()[0]
        labels = texts(self.theirs(option), as_code)
        if faults := [
            Fault(row, (), f"{option} is missing; fill it in")
            for row in labels.index[labels.isin(MISSING)]
        ]:
            raise_faults(self.table, faults)
        seen = sorted(labels.unique(), key=in_numeric_order)
        order = in_order(seen) if len(in_order(seen)) == len(seen) else seen
        place = pd.Index(order).get_indexer(pd.Index(labels))
        branch = pd.Series(0, labels.index).groupby([problem, place]).cumcount().to_numpy()
        if len(order) > len(ascii_lowercase) or branch.max() >= MAX_BRANCHES:
            raise InputError(
                f"{self.table.source} is over the limit of 26 options and 100 branches."
            )
        for name in {"choice", "answer"} & self.cells.keys():
            given = texts(self.cells[name]).replace("", None).groupby(problem)
            if (given.nunique() > 1).any():
                self.ask(f"One problem's rows have different values of {name}. Add a column trial.")
            self.cells[name] = given.transform("first")
        sources = {field: self.theirs(name).to_numpy(object) for field, name in columns.items()}
        self.use(option, "branch", *columns.values())
        self.keep(np.unique(problem, return_index=True)[1])
        for k, letter in enumerate(ascii_lowercase[: len(order)]):
            for number in range(branch[place == k].max() + 1):
                rows = np.flatnonzero((place == k) & (branch == number))
                for field, source in sources.items():
                    cells = pd.Series(source[rows], problem[rows], object).reindex(
                        self.table.cells.index
                    )
                    self.put(f"{letter}_{field}{number + 1}", cells, None)
        self.name_options(order)
        named = ", ".join(
            f"{x.upper()} is {label}" for x, label in zip(ascii_lowercase, order, strict=False)
        )
        self.note(
            f"Each row is a branch, with {' and '.join(columns.values())}; by {option}, {named}."
        )

    def keep(self, positions: Indices) -> None:
        """These rows, which may repeat, numbered anew."""
        table = self.table
        refuse_if_large(table.source, len(positions), table.cells.shape[1] + len(self.cells))
        # A fault stays with the first copy of its row.
        old, first = np.unique(table.cells.index[positions], return_index=True)
        moved = dict(zip(old.tolist(), first.tolist(), strict=True)) if self._unreadable else {}
        self._unreadable = [
            replace(x, row=moved[x.row]) for x in self._unreadable if x.row in moved
        ]
        cells, places = (
            x.take(positions).reset_index(drop=True) for x in (table.cells, table.located())
        )
        self.table = replace(table, cells=cells, places=places)
        for columns in (self.cells, self._parsed):
            columns.update(
                {k: x.take(positions).reset_index(drop=True) for k, x in columns.items()}
            )

    def drop(self, theirs: Sequence[str]) -> None:
        kept = ~self.table.cells.columns.map(bare_name).isin(theirs)
        self.table = replace(self.table, cells=self.table.cells.loc[:, kept])

    def name_options(self, labels: Sequence[str]) -> None:
        self.option_labels = labels

    def note(self, sentence: str) -> None:
        self.table = self.table.noting(sentence)

    def ask(self, question: str) -> None:
        self.questions.append(question)

    def finished(self, also: Sequence[str] = ()) -> Table:
        """Our columns, then those of theirs that played no part, or are among `also`."""
        table = self.table
        if self.questions:
            raise InputError(
                "\n  ".join([f"{table.source} can be read in more than one way.", *self.questions])
                + "\n  In Python, these flags are arguments of cp.Data(file, ...)."
            )
        names = table.cells.columns.map(bare_name)
        others = (~names.isin(self._used) | names.isin(also)) & ~names.isin(list(self.cells))
        cells = pd.concat(
            [pd.DataFrame(self.cells, table.cells.index), table.cells.loc[:, others]], axis=1
        )
        hows = ", ".join(
            f"{ours} = {cell_text(self._hows[ours])}" for ours in self.cells if ours in self._hows
        )
        written = {k: table.written.get(x, x) for k, x in self._hows.items() if self.mapped[k]}
        return replace(
            table,
            cells=cells,
            written=written,
            parsed=self._parsed,
            unreadable=self._unreadable,
            reading=(*[f"Columns: {hows}."] * bool(hows), *table.reading),
        )
