"""The one place where a model is called."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from choicepower.errors import PluginError
from choicepower.execution.chunks import even_chunks
from choicepower.interfaces.arrays import Arrays, Floats, Indices
from choicepower.interfaces.model import Model
from choicepower.interfaces.problems import Problems
from choicepower.interfaces.response import Response

TABLE_CELLS = 200_000
"""Predictions in one table: few enough to stay in cache, enough to hide Python's overhead."""


@dataclass(frozen=True)
class Predictor:
    """A model, and one chunk of a set."""

    model: Model
    problems: Arrays
    size: int

    @classmethod
    def of(cls, model: Model, problems: Problems, rows: slice | Indices) -> Self:
        arrays = {name: array[rows] for name, array in problems.arrays.items()}
        return cls(model, arrays, len(next(iter(arrays.values()))))

    @cached_property
    def prepared(self) -> Any:
        return self.model.prepare(self.problems)

    @cached_property
    def response(self) -> Response:
        return self.model.response

    def predict(self, values: Arrays) -> Floats:
        """Shape (*batch, problems), for parameter arrays that broadcast to the batch's shape."""
        batch = np.broadcast_shapes(*(np.shape(value) for value in values.values()))
        each = (self.size, *self.response.prediction_shape)
        if self.model.broadcasts:
            columns = {name: np.asarray(value)[..., None] for name, value in values.items()}
            wanted = batch + each
        else:
            columns = {
                name: np.broadcast_to(value, batch).reshape(-1, 1) for name, value in values.items()
            }
            wanted = (math.prod(batch), *each)
        with np.errstate(all="ignore"):  # Only an overflow that reaches the table matters.
            table = np.asarray(self.model.predict(self.prepared, columns))
        table = table.astype(np.result_type(*columns.values(), np.float32), copy=False)
        return self._checked(table, wanted).reshape(batch + each)

    def natural(self, values: Arrays, floor: float) -> Floats:
        return self.response.natural(self.predict(values), floor)

    def rough_natural(self, values: Arrays, floor: float) -> Floats:
        """In single precision, which a model with derivatives can also compute in."""
        if self.model.has_slopes:
            table = self.predict({name: x.astype(np.float32) for name, x in values.items()})
            if np.isfinite(table).all():
                return self.response.natural(table, floor)
        return self.natural(values, floor).astype(np.float32)

    def natural_with_slopes(
        self, values: Arrays, names: Sequence[str]
    ) -> tuple[Floats, list[Floats]]:
        """From the model's own derivatives, for one row of values per person."""
        rows = len(values[names[0]])
        columns = {name: np.broadcast_to(value, rows)[:, None] for name, value in values.items()}
        table, slopes = self.model.predict_with_slopes(self.prepared, columns, names)
        wanted = (rows, self.size, *self.response.prediction_shape)
        table, *slopes = (self._checked(each, wanted) for each in (table, *slopes))
        natural_slopes = [self.response.natural_slopes(table, slope) for slope in slopes]
        return self.response.natural(table, 0), natural_slopes

    def _checked(self, table: Floats, wanted: tuple[int, ...]) -> Floats:
        name = self.model.name
        # Whoever asks for single precision falls back to double on overflow.
        if table.dtype != np.float32 and not np.isfinite(table).all():
            raise PluginError(
                f"The model {name} predicted NaN or infinity. Narrow the priors or bounds, or "
                "rescale the outcomes; if both are moderate, the model is at fault."
            )
        if table.shape == wanted:
            return table
        # A broadcasting model need not repeat itself along a parameter that it did not use.
        trailing = 1 + len(self.response.prediction_shape)
        if self.model.broadcasts and table.shape[-trailing:] == wanted[-trailing:]:
            with suppress(ValueError):
                return np.broadcast_to(table, wanted)
        raise PluginError(f"The model {name} returned shape {table.shape} instead of {wanted}.")


def problem_chunks(problems: int, rows: int) -> list[slice]:
    """Sized for tables with this many parameter rows."""
    return even_chunks(problems, TABLE_CELLS // rows)


def predictors(model: Model, problems: Problems, rows: int) -> Iterator[Predictor]:
    for chunk in problem_chunks(len(problems), rows):
        yield Predictor.of(model, problems, chunk)
