"""The problems that a design may use, where each column has a range and a step."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, make_dataclass
from typing import Annotated, Any, NamedTuple, Protocol

import numpy as np
from pydantic import BeforeValidator, Field, FiniteFloat

from choicepower.arrays import Arrays, Flags, Floats
from choicepower.errors import InputError
from choicepower.interfaces.space import ProblemSpace

NEAR = 0.05
"""Problems are alike if no value differs by over this share of the largest of its sort. It is a
convention: a larger share gives more varied designs, from fewer candidates."""
SMALLEST_RADIUS = 4
"""In steps. Each random problem lies within a log-uniform radius, of at least this, of the
allowed value that is nearest to 0."""


class Span(NamedTuple):
    """The values that a column may take in a design: the multiples of a step within a range.

    Attributes:
        low, high: The ends of the range, which belong to it.
        step: The step, or None to let `grid` choose one.

    Examples:
        >>> import choicepower as cp
        >>> print(cp.Span(0, 100).grid(), cp.Span(0, 1).grid())
        0:100:1 0:1:0.01
        >>> cp.Span(3, 21, step=5).in_steps
        (1, 4)
    """

    low: FiniteFloat
    high: FiniteFloat
    step: Annotated[FiniteFloat, Field(ge=1e-9)] | None = None

    def __str__(self) -> str:
        return ":".join(f"{part:g}" for part in self if part is not None)

    def grid(self) -> Span:
        """The span with a step. By default that is 1 or, in a range narrower than 20, the largest
        power of ten that divides it into at least twenty steps."""
        width = (self.high - self.low) or 20
        return self._replace(step=self.step or min(10.0 ** math.floor(math.log10(width / 20)), 1))

    @property
    def round_step(self) -> float:
        """The step of amounts: the power of ten of which the largest is 20 to 199. It grows with
        the amounts, so that a design in cents is that in dollars."""
        largest = min(max(abs(self.low), abs(self.high)), 2 * (self.high - self.low)) or 20
        return float(10.0 ** math.floor(math.log10(largest / 20) + 1e-9))

    @property
    def in_steps(self) -> tuple[int, int]:
        """The lowest and the highest value, each as a number of steps from 0."""
        step = self.step or 1
        # An end that is a multiple of the step, but for rounding, is included.
        return math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)


def _parts(written: Any) -> Any:
    return written.split(":") if isinstance(written, str) else written


WrittenSpan = Annotated[Span, BeforeValidator(_parts)]
"""A constraint that users write as LOW:HIGH or LOW:HIGH:STEP."""


class Columns(Protocol):
    """What a space needs of its `ColumnKind`."""

    @property
    def amounts(self) -> tuple[str, ...]: ...
    @property
    def per_option(self) -> list[str]: ...
    @property
    def shared(self) -> list[str]: ...
    @property
    def usual_options(self) -> int: ...
    def option_count(self, arrays: Arrays) -> int: ...
    def span(self, array: str) -> Span | None: ...
    def valid(self, arrays: Arrays) -> Flags: ...


@dataclass(frozen=True)
class ColumnSpace(ProblemSpace):
    """The problems of a `ColumnKind` that a design may use. Each array has a range and a step.

    A subclass gives each array that is not an amount a field of its name, which holds a
    `WrittenSpan` or None. `ColumnKind.space` makes such a subclass.

    Attributes:
        outcomes: The range of all amounts.
        outcome_step: Amounts are multiples of this.
        options: How many options each problem has.

    Examples:
        >>> from dataclasses import replace
        >>> import numpy as np
        >>> import pandera.pandas as pa
        >>> import choicepower as cp
        >>> schema = pa.DataFrameSchema({x: pa.Column(float) for x in ("a_price", "b_price")})
        >>> kind = cp.column_kind(schema, amounts=["price"])()
        >>> space = replace(kind.space(), outcomes=cp.Span(10, 30, step=10))
        >>> np.unique(space.random(100, np.random.default_rng(0))["price"]).tolist()
        [10.0, 20.0, 30.0]
    """

    _kind: Columns = field(kw_only=True, repr=False)
    outcomes: WrittenSpan | None = None
    outcome_step: Annotated[FiniteFloat, Field(ge=1e-9)] | None = None
    options: Annotated[int, Field(ge=1, le=26)] | None = None

    def __post_init__(self) -> None:
        if (self.outcomes or self.outcome_step) and not self._kind.amounts:
            raise InputError("These problems have no amounts. Give each column's own range.")
        for name in self._arrays:
            if (span := self._stated(name)) and span.low > span.high:
                raise InputError(f"The range of {name} is LOW:HIGH, with the low end first.")

    def span(self, array: str) -> Span | None:
        """The range of the named `array` in new problems where the user states none, if any."""
        return self._kind.span(array)

    def checks(self, problems: Arrays) -> Mapping[str, Flags]:
        checks = {"the schema": self._kind.valid(problems)}
        for name, values in problems.items():
            span, values = self._stated(name), values.reshape(len(values), -1)
            if span:
                inside = (span.low <= values) & (values <= span.high)
                checks[f"the range of {name}"] = np.all(inside, axis=1)
            if step := self._step(name):
                off = np.abs(values / step - np.round(values / step))
                checks[f"the step of {name}"] = np.all(off < 1e-6, axis=1)
        if self.options:
            count = self._kind.option_count(problems)
            checks["the number of options"] = np.full(len(values), count == self.options)
        return checks

    def salient_values(self, problems: Arrays) -> list[Floats]:
        amounts = [problems[name] for name in self._kind.amounts]
        return [np.column_stack(amounts)] if amounts else []

    def random(self, count: int, rng: np.random.Generator) -> Arrays:
        """`count` problems drawn with `rng`. They have values of every size, since small ones
        reveal how noisy people are."""
        arrays, shared_size = {}, rng.random((count, 1))
        for name in self._arrays:
            low, high = self._grid(name).in_steps
            paired = name in self._kind.per_option
            shape = (count, self.options or self._kind.usual_options if paired else 1)
            nearest = min(max(0, low), high)
            widest = max(high - nearest, nearest - low, 1)
            size = shared_size if name in self._kind.amounts else rng.random((count, 1))
            radius = SMALLEST_RADIUS * (2 * max(widest / SMALLEST_RADIUS, 0.5)) ** size
            ends = np.maximum(nearest - radius, low), np.minimum(nearest + radius, high)
            # Overshooting by 15% and clipping puts about a ninth of the values on each end.
            steps = ends[0] + (ends[1] - ends[0]) * rng.uniform(-0.15, 1.15, shape).clip(0, 1)
            arrays[name] = self._on_grid(name, steps if paired else steps[:, 0])
        return arrays

    def neighbours(self, problems: Arrays, rng: np.random.Generator) -> Arrays:
        count, arrays = len(problems[self._arrays[0]]), {}
        # Search heuristics: a move's relative size is log-uniform from 2% to 100%. It rescales all
        # amounts in 30% of problems, and shifts 40% of values. The 2 steps let a value leave 0.
        sizes = np.exp(rng.uniform(math.log(0.02), 0, count))
        stakes = np.exp(rng.normal(size=count) * sizes * (rng.random(count) < 0.3))
        for name, values in problems.items():
            steps = values.T / (self._grid(name).step or 1)
            moves = rng.normal(size=steps.shape) * sizes * (rng.random(steps.shape) < 0.4)
            steps = steps * (stakes if name in self._kind.amounts else 1)
            arrays[name] = self._on_grid(name, (steps + moves * (np.abs(steps) + 2)).T)
        return arrays

    def alike(self, first: Arrays, second: Arrays) -> Flags:
        def near(name: str) -> Flags:
            """Of shape (first, second, the one's options, the other's)."""
            x, y = (each[name].reshape(len(each[name]), -1) for each in (first, second))
            largest = np.maximum.outer(np.abs(x).max(axis=1), np.abs(y).max(axis=1))
            gaps = np.abs(x[:, None, :, None] - y[:, None])
            return np.asarray(gaps <= NEAR * largest[..., None, None])

        return each_has_a_twin(np.all(np.broadcast_arrays(*map(near, first)), axis=0))

    @property
    def _arrays(self) -> list[str]:
        return [*self._kind.per_option, *self._kind.shared]

    def _stated(self, array: str) -> Span | None:
        return self.outcomes if array in self._kind.amounts else getattr(self, array, None)

    def _step(self, array: str) -> float | None:
        span = self._stated(array)
        return (array in self._kind.amounts and self.outcome_step) or (span.step if span else None)

    def _grid(self, array: str) -> Span:
        usual = self.span(array)
        if not (span := self._stated(array) or usual):
            flag = "--outcomes=" if array in self._kind.amounts else f"--constraint {array}="
            raise InputError(f"Give the range of {array}, as {flag}0:100, or a pool.")
        step = self._step(array) or (usual.step if usual else None)
        grid = span._replace(step=step or span.round_step * (array in self._kind.amounts)).grid()
        if grid.in_steps[0] > grid.in_steps[1]:
            raise InputError(f"The range of {array} holds no multiple of its step. Widen it.")
        return grid

    def _on_grid(self, array: str, steps: Floats) -> Floats:
        grid = self._grid(array)
        return np.asarray(np.round(np.round(steps).clip(*grid.in_steps) * (grid.step or 1), 10) + 0)


def each_has_a_twin(near: Flags) -> Flags:
    """Say which pairs of problems are alike, whatever the order of their options.

    Args:
        near: Whether each option of one problem is near each option of the other, on the last two
            axes.

    Returns:
        For each pair, whether every option of either problem is near one of the other's.

    Examples:
        >>> import numpy as np
        >>> import choicepower as cp
        >>> swapped, half_alike = [[False, True], [True, False]], [[True, False], [False, False]]
        >>> cp.each_has_a_twin(np.array([swapped, half_alike])).tolist()
        [True, False]
    """
    return np.asarray(near.any(axis=-1).all(axis=-1) & near.any(axis=-2).all(axis=-1))


def space_class(arrays: Sequence[str], amounts: Sequence[str]) -> type[ColumnSpace]:
    own = [name for name in arrays if name not in amounts]
    for taken in set(own) & set(dir(ColumnSpace)):
        raise InputError(f"To be designed, problems cannot have a column {taken}. Rename it.")
    fields: list[Any] = [(name, WrittenSpan | None, field(default=None)) for name in own]
    return make_dataclass("Columns", fields, bases=(ColumnSpace,), frozen=True)
