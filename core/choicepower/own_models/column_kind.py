"""A kind of problem from nothing but a pandera schema of numeric columns."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from string import ascii_lowercase
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
import pandera.pandas as pa

from choicepower.arrays import Arrays, Flags, Floats, Indices
from choicepower.data.validation import faults_under
from choicepower.errors import InputError
from choicepower.interfaces.display import DisplayRow
from choicepower.interfaces.draft import OPTION_LABEL, OPTION_WORD, Draft, in_order
from choicepower.interfaces.problems import ProblemKind
from choicepower.own_models.column_space import ColumnSpace, Span, space_class
from choicepower_schemas.columns import WHOLE, ZERO_OR_ONE, finite_number

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

RESERVED = {"problem", "participant", "choice", "answer"}
EXAMPLE_RADIUS = 1000
"""Examples for checks stay within this where a column's own range is open."""
OPEN_RANGE = 1e6
"""A wider range is taken for a sanity limit, not for the values that a design should use."""


class ColumnKind(ProblemKind):
    """A kind of problem that is derived from a pandera schema of numeric columns.

    Columns `a_NAME` and `b_NAME` become one array `NAME`, of shape (problems, options), and a file
    may go on with `c_NAME`. Any other column is an array of shape (problems,).

    Attributes:
        name: What a model gives as its `kind`.
        columns: The schema. Its columns are float, int or bool.
        amounts: The arrays that `scale` multiplies.
        fewest_options: How many options a problem has at least.
        other_names: For some arrays, a regular expression of what other labs call them.

    Examples:
        >>> import pandas as pd
        >>> import pandera.pandas as pa
        >>> import choicepower as cp
        >>> class Prices(cp.ColumnKind):
        ...     name, amounts, other_names = "prices", ("price",), {"price": "cost"}
        ...     columns = pa.DataFrameSchema({x: pa.Column(float) for x in ("a_price", "b_price")})
        >>> theirs = pd.DataFrame({"cost_left": [3], "cost_right": [5]})
        >>> cp.read_problems(theirs, Prices).arrays["price"].tolist()
        [[3.0, 5.0]]
    """

    columns: ClassVar[pa.DataFrameSchema]
    amounts: ClassVar[tuple[str, ...]] = ()
    fewest_options: ClassVar[int] = 2
    other_names: ClassVar[Mapping[str, str]] = {}

    def __init__(self) -> None:
        for name, column in self.columns.columns.items():
            if name in RESERVED or not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", str(name)):
                raise InputError(
                    f"A problem cannot have a column {name!r}. Use lower-case letters, digits and "
                    f"underscores, and none of: {', '.join(sorted(RESERVED))}."
                )
            if _sort_of(column) not in "fiub":
                raise InputError(f"The column {name} must be float, int or bool. Code it as such.")
        type(self).example_header = ",".join(["problem", *self.columns.columns])

    @cached_property
    def per_option(self) -> list[str]:
        """The names of the arrays that have a value for each option."""
        names = self.columns.columns
        return [x[2:] for x in names if x.startswith("a_") and f"b_{x[2:]}" in names]

    @cached_property
    def shared(self) -> list[str]:
        """The names of the arrays that have one value for the whole problem."""
        return [name for name in self.columns.columns if not self._option_of(name)]

    @property
    def usual_options(self) -> int:
        """How many options new problems have, unless the user says otherwise."""
        return max(self._count(self.columns.columns), 2)

    def owns_column(self, column: str) -> bool:
        return column in self.shared or bool(self._option_of(column))

    def resembles_column(self, column: str) -> bool:
        return self._parts(column) is not None

    def adapt(self, draft: Draft) -> None:
        if any(map(self._option_of, draft.mapped)):
            return
        found: dict[tuple[str, str], list[str]] = {}
        for name in draft.free:
            if parts := self._parts(name):
                found.setdefault(parts, []).append(name)
        arrays = {x: {array for label, array in found if label == x} for x, _ in found}
        labels = in_order(arrays)
        # A stray name or two is no layout.
        if not labels or len(arrays[labels[-1]]) < len(self.per_option):
            return
        draft.name_options(labels)
        for letter, label in zip(ascii_lowercase, labels, strict=False):
            for array in self.per_option:
                names, ours = found.get((label, array), []), f"{letter}_{array}"
                if names[1:]:
                    draft.ask(f"Is {ours} {' or '.join(names)}? Give all options with --map.")
                if names:
                    draft.take(ours, names[0])

    def schema(self, columns: Sequence[str]) -> pa.DataFrameSchema:
        declared = {name: self._declared(name) for name in self._header(self._count(columns))}
        kept = {k: _as_floats(x) for k, x in declared.items() if x.required or k in columns}
        return pa.DataFrameSchema(kept, checks=self.columns.checks)

    def to_arrays(self, table: pd.DataFrame) -> Arrays:
        letters = ascii_lowercase[: self._count(table.columns)]
        arrays: dict[str, Any] = {
            k: table[[f"{x}_{k}" for x in letters]].to_numpy(float) for k in self.per_option
        }
        for name in self.shared:
            absent = np.full(len(table), self._declared(name).default or 0, float)
            arrays[name] = table[name].to_numpy(float) if name in table else absent
        return arrays

    def to_table(self, arrays: Arrays) -> pd.DataFrame:
        columns = {}
        for name in self._header(self.option_count(arrays)):
            option, column = self._option_of(name), self._declared(name)
            values = arrays[name[2:]][:, option - 1] if option else arrays[name]
            if column.required or option or (values != (column.default or 0)).any():
                columns[name] = values
        return pd.DataFrame(columns)

    def largest_outcome(self, arrays: Arrays) -> float:
        return float(self.stakes(arrays).max())

    def stakes(self, arrays: Arrays) -> Floats:
        amounts = np.column_stack([arrays[name] for name in self.amounts or arrays])
        return np.asarray(np.nan_to_num(np.abs(amounts)).max(axis=1))

    def rescale(self, arrays: Arrays, factor: float) -> Arrays:
        if factor != 1 and not self.amounts:
            raise InputError(
                f"Nothing says which of the {self.name} are amounts, so they cannot be rescaled. "
                "Name them with cp.column_kind(schema, amounts=[...])."
            )
        return {**arrays, **{name: arrays[name] * factor for name in self.amounts}}

    def option_count(self, arrays: Arrays) -> int:
        return int(arrays[self.per_option[0]].shape[1]) if self.per_option else self.fewest_options

    def with_options_in(self, arrays: Arrays, order: Indices) -> Arrays:
        if not self.per_option:
            return super().with_options_in(arrays, order)
        return {**arrays, **{k: np.take_along_axis(arrays[k], order, 1) for k in self.per_option}}

    def space(self) -> ColumnSpace:
        return space_class([*self.per_option, *self.shared], self.amounts)(_kind=self)

    def span(self, array: str) -> Span | None:
        """The range that the schema allows the named `array`, or None if it is open."""
        low, high, step = self._limits(array)
        return Span(low, high, step) if high - low <= OPEN_RANGE else None

    def valid(self, arrays: Arrays) -> Flags:
        """Which of the problems in these `arrays` meet the schema."""
        table = self.to_table(arrays)
        table = table.assign(**{k: arrays[k] for k in self.shared if k not in table})
        faults = faults_under(self.schema(list(table.columns)), table)
        return ~table.index.isin([fault.row for fault in faults])

    def strategy(self, options: int) -> SearchStrategy[Arrays]:
        from hypothesis import strategies as st
        from hypothesis.extra.numpy import arrays as tables

        def cells(array: str) -> SearchStrategy[float]:
            span = self.span(array)
            low, high, step = self._limits(array)
            nearest = min(max(0, low), high)
            usual = Span(
                max(low, nearest - EXAMPLE_RADIUS), min(high, nearest + EXAMPLE_RADIUS), step
            )
            grid = (span or usual).grid()
            return st.integers(*grid.in_steps).map(lambda k: round(k * (grid.step or 1), 10))

        def of_size(size: int) -> SearchStrategy[Arrays]:
            shapes = dict.fromkeys(self.per_option, (size, options))
            each = {
                name: tables(float, shapes.get(name, size), elements=cells(name), fill=st.nothing())
                for name in [*self.per_option, *self.shared]
            }
            return st.fixed_dictionaries(each)

        def valid_part(arrays: Arrays) -> Arrays:
            kept = self.valid(arrays)
            return {name: array[kept] for name, array in arrays.items()}

        found = st.integers(1, 4).flatmap(of_size).map(valid_part)
        return found.filter(lambda arrays: len(next(iter(arrays.values()))) > 0)

    def _table_row(self, name: str, value: float) -> DisplayRow:
        row = super()._table_row(name, value)
        return replace(row, amount=value) if name in self.amounts else row

    def _parts(self, column: str) -> tuple[str, str] | None:
        """The option's label and the array, in either order."""
        for array, pattern in self._patterns.items():
            if not column.isdigit() and (match := pattern.fullmatch(column)):
                return match[1] or match[2], array
        return None

    @cached_property
    def _patterns(self) -> dict[str, re.Pattern[str]]:
        option = f"{OPTION_WORD}?({OPTION_LABEL})"
        names = {x: f"(?:{x}|{self.other_names.get(x, x)})" for x in self.per_option}
        return {k: re.compile(f"{option}_?{x}|{x}_?{option}") for k, x in names.items()}

    def _limits(self, array: str) -> tuple[float, float, float | None]:
        column = self._declared(f"a_{array}" if array in self.per_option else array)
        low, high, step = -math.inf, math.inf, 1.0 if _sort_of(column) != "f" else None
        for check in _as_floats(column).checks:
            stated = check.statistics or {}
            low = max(low, stated.get("min_value", low))
            high = min(high, stated.get("max_value", high))
            if len(levels := np.unique(list(stated.get("allowed_values", ())))) > 1:
                low, high = levels[[0, -1]].tolist()
                # The largest step that reaches every level, to six decimals.
                step = int(np.gcd.reduce(np.round(levels * 1e6).astype(int))) / 1e6
        return low, high, step

    def _declared(self, name: str) -> pa.Column:
        known = self.columns.columns
        column: pa.Column = known[name] if name in known else known[f"a{name[1:]}"]
        return column

    def _option_of(self, column: str) -> int:
        """From 1 for A; 0 if it is no option's."""
        paired = re.match(r"[a-z]_", column) and column[2:] in self.per_option
        return ascii_lowercase.index(column[0]) + 1 if paired else 0

    def _count(self, columns: Iterable[str]) -> int:
        return max([self.fewest_options, *map(self._option_of, columns)])

    def _header(self, options: int) -> list[str]:
        letters = ascii_lowercase[:options]
        return [*(f"{x}_{name}" for x in letters for name in self.per_option), *self.shared]


def column_kind(
    schema: Any, *, amounts: Sequence[str] = (), options: int = 2, name: str | None = None
) -> type[ColumnKind]:
    """Make a kind of problem from a pandera schema of numeric columns; see `ColumnKind`.

    Args:
        schema: A pandera `DataFrameSchema` or `DataFrameModel`.
        amounts: The arrays that `scale` multiplies: `price` for the columns `a_price, b_price`.
        options: The fewest options. Columns that begin with further letters add more.
        name: What messages call the kind. By default it is named after its columns.

    Returns:
        A subclass of `ColumnKind`, to be given as a model's `kind`.

    Examples:
        >>> import pandas as pd
        >>> import pandera.pandas as pa
        >>> import choicepower as cp
        >>> schema = pa.DataFrameSchema({x: pa.Column(float) for x in ("a_price", "b_price")})
        >>> prices = cp.column_kind(schema, amounts=["price"])
        >>> problems = cp.read_problems(pd.DataFrame({"a_price": [3], "b_price": [5]}), prices)
        >>> problems.rescaled(100).arrays["price"].tolist()
        [[300.0, 500.0]]
    """
    if not is_schema(schema):
        raise InputError(f"A kind is made from a pandera schema, not from {schema!r}.")
    columns = schema if isinstance(schema, pa.DataFrameSchema) else schema.to_schema()
    namespace = {
        "name": name or f"columns {', '.join(map(str, columns.columns))}",
        "columns": columns,
        "amounts": (amounts,) if isinstance(amounts, str) else tuple(amounts),
        "fewest_options": options,
    }
    made: type[ColumnKind] = type("Columns", (ColumnKind,), namespace)
    arrays = [*made().per_option, *made().shared]
    for unknown in set(made.amounts) - set(arrays):
        raise InputError(f"amounts names {unknown}, but the arrays are {', '.join(arrays)}.")
    return made


def is_schema(kind: object) -> bool:
    as_class = isinstance(kind, type) and issubclass(kind, pa.DataFrameModel)
    return as_class or isinstance(kind, pa.DataFrameSchema)


def _sort_of(column: pa.Column) -> str:
    return "f" if column.dtype is None else str(getattr(column.dtype.type, "kind", "O"))


def _as_floats(column: pa.Column) -> pa.Column:
    """pandera's own coercion would turn 0.7 into 0, and NaN into True."""
    own = {"f": [], "b": [ZERO_OR_ONE]}.get(_sort_of(column), [WHOLE])
    return finite_number(*own, *column.checks, nullable=column.nullable)
