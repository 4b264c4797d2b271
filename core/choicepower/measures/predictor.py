"""The one place where a model is called."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from choicepower.errors import PluginError
from choicepower.execution.chunks import even_chunks
from choicepower.interfaces.arrays import Arrays, Floats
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
            table = np.asarray(self.model.predict(self.prepared, columns), dtype=float)
        return self._checked(table, wanted).reshape(batch + each)

    def natural(self, values: Arrays, floor: float) -> Floats:
        return self.response.natural(self.predict(values), floor)

    def _checked(self, table: Floats, wanted: tuple[int, ...]) -> Floats:
        name = self.model.name
        if not np.isfinite(table).all():
            raise PluginError(
                f"The model {name} predicted NaN or infinity. Narrow the priors, or rescale the "
                "outcomes; if both are moderate, the model is at fault."
            )
        # A broadcasting model need not repeat itself along a parameter that it did not use.
        trailing = 1 + len(self.response.prediction_shape)
        exact = slice(-trailing if self.model.broadcasts else None, None)
        if table.shape[exact] == wanted[exact]:
            with suppress(ValueError):
                return np.broadcast_to(table, wanted)
        raise PluginError(f"The model {name} returned shape {table.shape} instead of {wanted}.")


def predictors(model: Model, problems: Problems, rows: int) -> Iterator[Predictor]:
    """The set in chunks sized for tables with this many parameter rows."""
    for chunk in even_chunks(len(problems), TABLE_CELLS // rows):
        arrays = {name: array[chunk] for name, array in problems.arrays.items()}
        yield Predictor(model, arrays, chunk.stop - chunk.start)
