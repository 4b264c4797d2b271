"""Equations 4-7 and 11 of Broomell & Bhatia (2014) on one tensor grid.

The divergence is bilinear in the true person's mean and the alternative's natural parameter, so
the average over pairs of people needs only marginal means of one table of predictions. That
table gives every subset of parameters; each effect size takes one more.

A subset is a bit mask over the grid's axes. Its parameters are redrawn from the alternative
prior, and the others keep the true person's values.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from choicepower.interfaces.arrays import Floats
from choicepower.interfaces.response import Response

ROUNDING = 1e-12


@dataclass(frozen=True)
class Axis:
    """One parameter's nodes, with their weights under the true and the alternative prior."""

    nodes: Floats
    true: Floats
    alternative: Floats

    def collapsed(self) -> "Axis":
        whole = np.ones(1)
        return Axis(self.nodes[:1], whole, whole)


class Marginals:
    """A table's weighted means over subsets of its axes, each computed once."""

    def __init__(self, table: Floats, weights: Sequence[Floats]) -> None:
        self._weights = weights
        self._means = {0: table}

    def __getitem__(self, subset: int) -> Floats:
        if subset not in self._means:
            axis = subset.bit_length() - 1
            table = self[subset ^ (1 << axis)]
            before, after = table.shape[:axis], table.shape[axis + 1 :]
            mean = self._weights[axis] @ table.reshape(math.prod(before), table.shape[axis], -1)
            self._means[subset] = mean.reshape(*before, 1, *after)
        return self._means[subset]


class GridDivergence:
    """Expected divergences in nats, per problem, from natural parameters on a grid."""

    def __init__(self, response: Response, axes: Sequence[Axis], natural: Floats) -> None:
        self._response, self._problems = response, natural.shape[len(axes)]
        self._true = [axis.true for axis in axes]
        self._alternative = [axis.alternative for axis in axes]
        self._differing = sum(
            1 << k for k, axis in enumerate(axes) if axis.true is not axis.alternative
        )
        self._weights: dict[int, Floats] = {}
        self._mpds: dict[int, Floats] = {}
        self._mean = Marginals(response.mean(natural), self._true)
        self._natural = Marginals(natural, self._true)
        self._other_mean, self._other_natural = self._mean, self._natural
        if self._differing:
            self._other_mean = Marginals(self._mean[0], self._alternative)
            self._other_natural = Marginals(natural, self._alternative)
        self._own = self._product(self._mean, self._natural, 0)

    def average(self, table: NDArray[Any], weights: Floats | None = None) -> Floats:
        """The mean over the grid, under the true prior by default, summed over channels."""
        weights = self._weights_without(0) if weights is None else weights
        columns: Floats = weights @ table.reshape(len(weights), -1)
        return np.asarray(columns.reshape(self._problems, -1).sum(axis=1))

    def mpd(self, subset: int) -> Floats:
        if subset not in self._mpds:
            nats = self._own - self._product(self._mean, self._other_natural, subset)
            if subset & self._differing:
                nats += self.average(self._normaliser, self._weights_redrawing(subset))
                nats -= self.average(self._normaliser)
            self._mpds[subset] = np.maximum(self._without_rounding(nats), 0)
        return self._mpds[subset]

    def upd(self, target: int, others: Sequence[int]) -> Floats:
        gains = [self.mpd(subset | target) - self.mpd(subset) for subset in others]
        return self._without_rounding(np.mean(gains, axis=0))

    def effect(self, shifted_natural: Floats, others: Sequence[int]) -> Floats:
        mean = Marginals(self._response.mean(shifted_natural), self._alternative)
        natural = Marginals(shifted_natural, self._alternative)
        nats = self._symmetrised(mean, natural, others)
        if self._differing:
            nats -= self._symmetrised(self._other_mean, self._other_natural, others)
        else:
            nats -= np.mean([self.mpd(subset) for subset in others], axis=0)
        return self._without_rounding(nats)

    def _symmetrised(self, mean: Marginals, natural: Marginals, subsets: Sequence[int]) -> Floats:
        """Equation 11, averaged over subsets. The log normalisers cancel."""
        weights = np.mean([self._weights_redrawing(subset) for subset in subsets], axis=0)
        crossed = [
            self._product(self._mean, natural, subset) + self._product(self._natural, mean, subset)
            for subset in subsets
        ]
        other = self.average(mean[0] * natural[0], weights)
        nats: Floats = (self._own + other - np.mean(crossed, axis=0)) / 2
        return nats

    def _product(self, left: Marginals, right: Marginals, subset: int) -> Floats:
        return self.average(left[subset] * right[subset], self._weights_without(subset))

    def _weights_without(self, subset: int) -> Floats:
        if subset not in self._weights:
            rest = [weights for k, weights in enumerate(self._true) if not subset >> k & 1]
            self._weights[subset] = _outer(rest)
        return self._weights[subset]

    def _weights_redrawing(self, subset: int) -> Floats:
        if not subset & self._differing:
            return self._weights_without(0)
        pairs = enumerate(zip(self._true, self._alternative, strict=True))
        return _outer([both[subset >> k & 1] for k, both in pairs])

    @cached_property
    def _normaliser(self) -> Floats:
        return self._response.log_normaliser(self._natural[0])

    def _without_rounding(self, nats: Floats) -> Floats:
        """A difference of equal sums is zero, not their rounding error."""
        size = np.abs(self._own) + bool(self._differing)
        return np.where(np.abs(nats) > ROUNDING * size, nats, 0.0)


def _outer(weights: Sequence[Floats]) -> Floats:
    return reduce(np.multiply.outer, weights, np.ones(1)).ravel()
