"""A choice among any number of options."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from choicepower.errors import InputError
from choicepower.interfaces.arrays import Flags, Floats
from choicepower.interfaces.response import Response


@dataclass(frozen=True)
class Categorical(Response):
    """Predicted as each option's log-probability, up to a constant, on a last axis.

    The natural parameters are the log-probabilities themselves.
    """

    options: int

    @property
    def prediction_shape(self) -> tuple[int, ...]:
        return (self.options,)

    def natural(self, predictions: Floats, floor: float) -> Floats:
        logs = predictions - _log_sum(predictions)
        if not floor:
            return logs
        if floor * self.options >= 1:
            raise InputError(f"With {self.options} options, floor must be below 1/{self.options}.")
        # Raising some options to the floor lowers the rest, which may take another one there.
        held = np.zeros(logs.shape, bool)
        while (low := ~held & (logs < math.log(floor))).any():
            held |= low
            rest = np.log1p(-floor * held.sum(axis=-1, keepdims=True))
            logs = logs + rest - _log_sum(np.where(held, -np.inf, logs))
            logs[held] = math.log(floor)
        return logs

    def at_floor(self, predictions: Floats, floor: float) -> Flags:
        least = self.natural(predictions, 0).min(axis=-1)
        return np.asarray(least < (math.log(floor) if floor else -math.inf))

    def mean(self, natural: Floats, *, exact: bool = False) -> Floats:
        return np.exp(natural)

    def log_normaliser(self, natural: Floats, *, exact: bool = False) -> Floats:
        return np.zeros(natural.shape[:-1], natural.dtype)

    def information(self, mean: Floats, weight: Floats | float = 1) -> Callable[[Floats], Floats]:
        return lambda slopes: weight * mean * (slopes - (mean * slopes).sum(-1, keepdims=True))

    def natural_slopes(self, predictions: Floats, slopes: Floats) -> Floats:
        mean = self.mean(self.natural(predictions, 0))
        return np.asarray(slopes - (mean * slopes).sum(axis=-1, keepdims=True))

    @property
    def option_statistics(self) -> Floats:
        return np.eye(self.options)

    def correct(self, natural: Floats) -> tuple[Floats, Floats]:
        likeliest = natural == natural.max(axis=-1, keepdims=True)
        shares = likeliest / likeliest.sum(axis=-1, keepdims=True)
        return shares.astype(natural.dtype), self.log_normaliser(natural)

    def simulate(self, natural: Floats, rng: np.random.Generator) -> Floats:
        chosen = (natural + rng.gumbel(size=natural.shape)).argmax(axis=-1)
        return np.asarray(self.option_statistics[chosen])


def _log_sum(logs: Floats) -> Floats:
    top = logs.max(axis=-1, keepdims=True)
    return np.asarray(top + np.log(np.exp(logs - top).sum(axis=-1, keepdims=True)))
