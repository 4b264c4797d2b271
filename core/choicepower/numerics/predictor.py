"""The one place where a model is called."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from choicepower.arrays import Arrays, Flags, Floats, Indices, even_chunks
from choicepower.errors import ChoicePowerError, PluginError, cause_of
from choicepower.interfaces.model import Model
from choicepower.interfaces.problems import Problems
from choicepower.responses.base import Response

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
        with self._naming_the_model():
            return self.model.prepare(self.problems)

    @cached_property
    def response(self) -> Response:
        return self.model.response

    @property
    def single_precision(self) -> bool:
        """Whether seven digits do. In a number's likelihood, large squares cancel."""
        return self.model.has_slopes and self.response.is_choice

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
        # Only an overflow that reaches the table matters.
        with np.errstate(all="ignore"), self._naming_the_model():
            table = np.asarray(self.model.predict(self.prepared, columns))
            table = table.astype(np.result_type(*columns.values(), np.float32), copy=False)
        return self._possible(self._checked(table, wanted, columns), columns).reshape(batch + each)

    def natural(self, values: Arrays, floor: float) -> Floats:
        return self.response.natural(self.predict(values), floor)

    def natural_in_single_precision(self, values: Arrays, floor: float) -> Floats:
        """In single precision, which a model with derivatives can also compute in."""
        if self.single_precision:
            table = self.predict({name: x.astype(np.float32) for name, x in values.items()})
            if np.isfinite(table).all():
                return self.response.natural(table, floor)
        return self.natural(values, floor).astype(np.float32)

    def natural_with_jacobian(
        self, values: Arrays, names: Sequence[str]
    ) -> tuple[Floats, list[Floats]] | None:
        """From the model's own derivatives, if it has them, for one row of values per person."""
        if not self.model.has_slopes:
            return None
        rows = len(values[names[0]])
        columns = {name: np.broadcast_to(value, rows)[:, None] for name, value in values.items()}
        with np.errstate(all="ignore"), self._naming_the_model():
            try:
                table, jacobian = self.model.predict_with_slopes(self.prepared, columns, names)
            except NotImplementedError:
                return None
        wanted = (rows, self.size, *self.response.prediction_shape)
        table, *jacobian = (self._checked(each, wanted, columns) for each in (table, *jacobian))
        self._possible(table, columns)
        natural_jacobian = [self.response.natural_jacobian(table, each) for each in jacobian]
        return self.response.natural(table, 0), natural_jacobian

    @contextmanager
    def _naming_the_model(self) -> Iterator[None]:
        try:
            yield
        except ChoicePowerError, MemoryError:
            raise
        except Exception as error:
            raise PluginError(f"The model {self.model.name} failed: {cause_of(error)}") from error

    def _checked(self, table: Floats, wanted: tuple[int, ...], columns: Arrays) -> Floats:
        whole = table
        # A broadcasting model need not repeat itself along a parameter that it did not use.
        trailing = 1 + len(self.response.prediction_shape)
        ends_right = table.shape[-trailing:] == wanted[-trailing:]
        if table.shape != wanted and self.model.broadcasts and ends_right:
            with suppress(ValueError):
                whole = np.broadcast_to(table, wanted)
        if whole.shape != wanted:
            raise PluginError(
                f"The model {self.model.name} returned shape {table.shape} instead of {wanted}."
            )
        # Whoever asks for single precision falls back to double on overflow.
        if table.dtype != np.float32 and not np.isfinite(table).all():
            raise self._impossible(~np.isfinite(whole), "NaN or infinity", columns)
        return whole

    def _possible(self, table: Floats, columns: Arrays) -> Floats:
        if fault := self.response.fault(table):
            raise self._impossible(*fault, columns)
        return table

    def _impossible(self, wrong: Flags, what: str, columns: Arrays) -> PluginError:
        cells = wrong.shape[: wrong.ndim - len(self.response.prediction_shape)]
        cell = np.unravel_index(wrong.argmax(), wrong.shape)[: len(cells)]
        person = (f"{k}={np.broadcast_to(x, cells)[cell]:.4g}" for k, x in columns.items())
        problem = (f"{k}={x[cell[-1]].tolist()}"[:200] for k, x in self.problems.items())
        return PluginError(
            f"The model {self.model.name} predicted {what} at {', '.join(person)}, for the problem "
            f"{', '.join(problem)}. Narrow the priors, bounds or domain, or rescale the outcomes; "
            "if all are moderate, the model is at fault."
        )


def problem_chunks(problems: int, rows: int) -> list[slice]:
    """Sized for tables with this many parameter rows."""
    return even_chunks(problems, TABLE_CELLS // rows)


def predictors(model: Model, problems: Problems, rows: int) -> Iterator[Predictor]:
    for chunk in problem_chunks(len(problems), rows):
        yield Predictor.of(model, problems, chunk)


def natural_table(model: Model, problems: Problems, values: Arrays) -> Floats:
    """Of shape (*batch, problems, channels), without a floor."""
    shape = np.broadcast_shapes(*(np.shape(value) for value in values.values()))
    parts = [each.natural(values, 0) for each in predictors(model, problems, math.prod(shape))]
    return np.concatenate(parts or [np.empty((*shape, 0, model.response.channels))], axis=-2)
