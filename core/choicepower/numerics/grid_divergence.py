"""Equations 4-7 and 11 of Broomell & Bhatia (2014) on one tensor grid.

The divergence is bilinear in the true person's mean and the alternative's natural parameter.
Redrawing a parameter is a small matrix along its axis, and so is the equal-weight average over
all subsets, since that redraws each parameter with probability one half. One table of predictions
therefore gives every MPD and UPD, and each effect size takes one more.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from choicepower.arrays import Floats
from choicepower.responses.base import Response

ROUNDING = 1e-12
"""A difference below this share of the sums that it comes from is rounding error. It allows for
thousands of units in the last place, since each sum runs over a whole grid."""


@dataclass(frozen=True)
class Axis:
    """One parameter's nodes and their true weights.

    `redraw[a, b]` is the weight of node b for the alternative person when the true one is at a.
    """

    nodes: Floats
    weights: Floats
    redraw: Floats
    same_priors: bool = True

    def collapsed(self) -> Axis:
        return Axis(self.nodes[:1], np.ones(1), np.ones((1, 1)))


class GridDivergence:
    """Expected divergences in nats, per problem, from natural parameters on a grid.

    Few tables are kept, since the time goes into moving them through the cache.
    """

    def __init__(self, response: Response, axes: Sequence[Axis], natural: Floats) -> None:
        self._response, self._axes, self._natural = response, axes, natural
        self._problems = natural.shape[len(axes)]
        self._weights = reduce(np.multiply.outer, [axis.weights for axis in axes])
        self._mean = response.mean(natural)
        self._mass = self._mean * self._weights[..., None, None]
        self._own = self._dot(self._mass, natural)
        self._redraws = [axis.redraw for axis in axes]
        # Transition matrices from the true person's node to the alternative's, over all subsets.
        self._mixing = [(np.eye(len(redraw)) + redraw).T / 2 for redraw in self._redraws]

    def average(self, table: NDArray[Any], weights: Floats | None = None) -> Floats:
        """The mean over the grid, under the true prior by default."""
        weights = self._weights if weights is None else weights
        return self._over_channels(weights.ravel() @ table.reshape(weights.size, -1))

    def mpd(self, subset: Sequence[int]) -> Floats:
        redraws = {axis: self._redraws[axis] for axis in subset}
        nats = self._own - self._dot(self._mass, _applied(self._natural, redraws))
        nats += self._normaliser_change(self._weights, subset)
        return np.maximum(self._without_rounding(nats), 0)

    def univariate(self, axis: int, shifted: Floats | None) -> tuple[Floats, Floats | None]:
        """The UPD, and the effect size given the table with this parameter shifted."""
        # Undoing one axis is cheaper than mixing all the others anew.
        undo = {axis: np.linalg.inv(self._mixing[axis])}
        mass, weights = _applied(self._mixed_mass, undo), _applied(self._mixed_weights, undo)
        kept = self._dot(mass, self._natural)
        nats = kept - self._dot(mass, _applied(self._natural, {axis: self._redraws[axis]}))
        upd = self._without_rounding(nats + self._normaliser_change(weights, [axis]))
        if shifted is None:
            return upd, None
        # In the symmetrised divergence the log normalisers cancel.
        natural, mean = _applied(self._mixed_natural, undo), self._response.mean(shifted)
        twice = kept - self._dot(mass, shifted)
        twice += self._dot(natural, self._mean) - self._dot(natural, mean)
        twice += self.average(mean * shifted, weights) - self.average(self._product, weights)
        return upd, self._without_rounding(twice / 2)

    def _normaliser_change(self, weights: Floats, redrawn: Sequence[int]) -> Floats | float:
        if all(self._axes[axis].same_priors for axis in redrawn):
            return 0.0
        moved = _applied(weights, {axis: self._redraws[axis].T for axis in redrawn})
        return self.average(self._normaliser, moved - weights)

    @cached_property
    def _mixed_weights(self) -> Floats:
        return _applied(self._weights, dict(enumerate(self._mixing)))

    @cached_property
    def _mixed_mass(self) -> Floats:
        return _applied(self._mean, self._weighted_mixing)

    @cached_property
    def _mixed_natural(self) -> Floats:
        return _applied(self._natural, self._weighted_mixing)

    @property
    def _weighted_mixing(self) -> dict[int, Floats]:
        return {k: self._mixing[k] * axis.weights for k, axis in enumerate(self._axes)}

    @cached_property
    def _product(self) -> Floats:
        return self._mean * self._natural

    @cached_property
    def _normaliser(self) -> Floats:
        return self._response.log_normaliser(self._natural)

    def _dot(self, left: Floats, right: Floats) -> Floats:
        shape = (self._weights.size, -1)
        return self._over_channels(np.einsum("gc,gc->c", left.reshape(shape), right.reshape(shape)))

    def _over_channels(self, columns: Floats) -> Floats:
        return np.asarray(columns.reshape(self._problems, -1).sum(axis=1))

    def _without_rounding(self, nats: Floats) -> Floats:
        """A difference of equal sums is zero, not their rounding error."""
        size = np.abs(self._own) + any(not axis.same_priors for axis in self._axes)
        return np.where(np.abs(nats) > ROUNDING * size, nats, 0.0)


def _applied(table: Floats, matrices: Mapping[int, Floats]) -> Floats:
    """The table with each matrix applied along its axis."""
    for axis, matrix in matrices.items():
        if len(matrix) > 1:
            stacked = table.reshape(math.prod(table.shape[:axis]), len(matrix), -1)
            table = (matrix @ stacked).reshape(table.shape)
    return table
