"""A choice between two options."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from choicepower.interfaces.arrays import Floats, Indices
from choicepower.interfaces.response import Response


@dataclass(frozen=True)
class Binary(Response):
    """A choice between A and B, predicted as the log-odds of A.

    A is coded +1 and B -1, so the natural parameter is half the log-odds, and swapping the
    options changes signs and nothing else.
    """

    @property
    def prediction_shape(self) -> tuple[int, ...]:
        return ()

    def natural(self, predictions: Floats, floor: float) -> Floats:
        limit = _log_odds_limit(floor)
        if not floor:
            return predictions[..., None] * 0.5
        natural: Floats = np.clip(predictions, -limit, limit)
        natural *= 0.5
        return natural[..., None]

    def at_floor(self, predictions: Floats, floor: float) -> NDArray[np.bool_]:
        return np.abs(predictions) > _log_odds_limit(floor)

    def mean(self, natural: Floats, *, exact: bool = False) -> Floats:
        return np.tanh(_working_precision(natural, exact)).astype(natural.dtype, copy=False)

    def log_normaliser(self, natural: Floats, *, exact: bool = False) -> Floats:
        size = np.abs(natural[..., 0])
        size += np.log(1 + np.exp(_working_precision(-2 * size, exact)))
        return size

    def information(self, mean: Floats, weight: Floats | float = 1) -> Callable[[Floats], Floats]:
        variance: Floats = weight * (1 - mean * mean)
        return lambda slopes: variance * slopes

    def natural_slopes(self, predictions: Floats, slopes: Floats) -> Floats:
        return slopes[..., None] * 0.5

    @property
    def option_statistics(self) -> Floats:
        return np.array([[1.0], [-1.0]])

    def correct(self, natural: Floats) -> tuple[Floats, Floats]:
        return np.sign(natural) / 2, np.full_like(natural[..., 0], -0.5)

    def simulate(self, natural: Floats, rng: np.random.Generator) -> Floats:
        # Drawing "the likelier option or not" gives the same choices when the options are swapped.
        likelier = 2 * rng.random(natural.shape) - 1 < np.abs(self.mean(natural))
        return np.where(likelier == (natural >= 0), 1.0, -1.0)

    def _simulate_counted(
        self, natural: Floats, counts: Indices, rng: np.random.Generator
    ) -> Floats:
        chose_a = rng.binomial(counts[..., None], (1 + self.mean(natural, exact=True)) / 2)
        return np.asarray(2.0 * chose_a - counts[..., None])


def _log_odds_limit(floor: float) -> float:
    return math.log1p(-floor) - math.log(floor) if floor else math.inf


def _working_precision(values: Floats, exact: bool) -> Floats:
    # numpy's exp, log and tanh are three to five times faster in single precision.
    with np.errstate(over="ignore"):
        return values if exact else values.astype(np.float32, copy=False)
