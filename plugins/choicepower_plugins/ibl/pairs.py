"""The choice between two options of one or two instances each, with the noise integrated out.

Such an option's blended value depends on one number, the logit of retrieving its higher outcome:
the difference of the two activations over tau. Noise shifts that logit by the difference of two
logistics. So the choice probability is a convolution that depends on the outcomes alone. It is
tabulated once for each set of outcomes, and stays smooth and accurate however large they are.
"""

import math
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np

import choicepower as cp
from choicepower_plugins.ibl.memory import ROOT_2, blended

LOGIT_UNIT, LOGIT_REACH = 4.0, 5.75
"""Knots are even in asinh(logit / unit), out to a logit of 628, where nothing changes any more."""
KNOTS = {1: 185, 2: 93}
"""For one uncertain option, and for two, where a table has the square of this. Probabilities come
out within about 0.001."""
SENSITIVITY_STEP = math.log(2) / 2
"""Between tables, in the log of the sensitivity: two for each doubling, with cubic
interpolation."""
LEAST_SENSITIVITY = 1e-100
"""Stands for 0, which has no logarithm."""
FEWEST_CELLS = 128
"""Of the quadrature over the noise, for outcomes up to 40 apart. They double with that distance."""
MOST_DOUBLINGS = {1: 4, 2: 2}
"""Of those cells. With two uncertain options, each doubling takes four times the work."""

Ends = tuple[float, float, float, float]
"""The lower and higher outcome of one option, and of the other, which may be equal."""


class PairTables:
    """For problems in which the first option has two instances, and the second `uncertain - 1`."""

    def __init__(self, ends: cp.Floats, uncertain: int) -> None:
        distinct, self._table = np.unique(ends, axis=0, return_inverse=True)
        self._ends: list[Ends] = [tuple(row) for row in distinct.tolist()]
        self.uncertain = uncertain
        self._at_knot: dict[int, cp.Floats] = {}

    def log_odds(self, logits: Sequence[cp.Floats], sensitivity: cp.Floats) -> cp.Floats:
        """Of the first option. Logits are (*batch, problems), and `sensitivity` (*batch, 1)."""
        knot = round(math.log(sensitivity.max(initial=LEAST_SENSITIVITY)) / SENSITIVITY_STEP)
        if np.allclose(sensitivity, math.exp(knot * SENSITIVITY_STEP), 1e-12, 0):
            return self._interpolated(knot, *self._located(logits))
        shape = np.broadcast_shapes(sensitivity.shape, logits[0].shape)
        logits = [np.broadcast_to(logit, shape).reshape(-1, shape[-1]) for logit in logits]
        rows = np.broadcast_to(sensitivity[..., 0], shape[:-1]).ravel()
        first, weights = _cubic(np.log(np.maximum(rows, LEAST_SENSITIVITY)) / SENSITIVITY_STEP)
        table = np.empty(logits[0].shape)
        for start in np.unique(first).tolist():
            near = np.flatnonzero(first == start)
            place = self._located([logit[near] for logit in logits])
            # Per unit of sensitivity, small log-odds are constant, and interpolate exactly.
            table[near] = sum(
                (weight[near] * rows[near] / math.exp(knot * SENSITIVITY_STEP))[:, None]
                * self._interpolated(knot, *place)
                for knot, weight in enumerate(weights, start)
            )
        return table.reshape(shape)

    def _located(self, logits: Sequence[cp.Floats]) -> tuple[cp.Indices, list[list[cp.Floats]]]:
        """The first knot around each cell in a flat table, and the weights along each axis."""
        corner, axes, knots = self._table, [], KNOTS[self.uncertain]
        for logit in logits:
            # In row order, or `take` would copy its indices, and every product would stride.
            place = _arcsinh(np.divide(logit, LOGIT_UNIT, order="C"))
            place *= (knots - 1) / (2 * LOGIT_REACH)
            place += (knots - 1) / 2
            first, weights = _cubic(np.clip(place, 1, knots - 2.001, out=place))
            corner = corner * knots + first
            axes.append(weights)
        return corner, axes

    def _interpolated(
        self, knot: int, corner: cp.Indices, axes: list[list[cp.Floats]]
    ) -> cp.Floats:
        if knot not in self._at_knot:
            tables = [_tabulated(ends, knot, self.uncertain) for ends in self._ends]
            self._at_knot[knot] = np.concatenate(tables, axis=None)
        return _weighted(self._at_knot[knot], corner, axes)


def _weighted(values: cp.Floats, corner: cp.Indices, axes: list[list[cp.Floats]]) -> cp.Floats:
    if not axes:
        return values.take(corner)
    weights, *inner = axes
    stride = KNOTS[2] if inner else 1
    total = weights[0] * _weighted(values, corner, inner)
    for step in (1, 2, 3):
        total += weights[step] * _weighted(values[step * stride :], corner, inner)
    return total


def _arcsinh(values: cp.Floats) -> cp.Floats:
    """Twice as quick as numpy's, which also keeps the digits of tiny values."""
    size = np.abs(values)
    size += np.sqrt(size * size + 1)
    return np.copysign(np.log(size, out=size), values, out=size)


def _cubic(place: cp.Floats) -> tuple[cp.Indices, list[cp.Floats]]:
    """The first of the four knots around each place, and Lagrange's weights for them."""
    below = np.floor(place)
    t = place - below
    inner = t * (t - 1)
    outer = inner / 2 - 1
    inner /= 6
    weights: list[cp.Floats] = [inner * (2 - t), outer * (t - 1), outer * -t, inner * (t + 1)]
    return below.astype(np.intp) - 1, weights


@lru_cache(maxsize=8192)
def _tabulated(ends: Ends, knot: int, uncertain: int) -> cp.Floats:
    """The log-odds of the first option at the knots, along one axis for each uncertain option."""
    own, other = np.reshape(ends, (2, 2)) * math.exp(knot * SENSITIVITY_STEP)
    # The larger the outcomes, the more sharply the choice turns with the logit.
    doublings = math.ceil(math.log2(max(np.ptp(own), np.ptp(other), 1e-300) / 40))
    count = FEWEST_CELLS << min(max(doublings, 0), MOST_DOUBLINGS[uncertain])
    logits, chances = _cells(count, KNOTS[uncertain])
    scaled = np.stack([np.zeros_like(logits), logits])
    values, other_values = (blended(scaled, outcomes[:, None], axis=0) for outcomes in (own, other))
    difference = np.subtract.outer(values, other_values) if uncertain == 2 else values - other[0]
    ahead, size = difference > 0, np.abs(difference)
    # If one option is always far ahead, the other's odds are taken out of the sum, in logs.
    least = float(size.min()) if ahead.all() or not ahead.any() else 0.0
    odds = np.exp(np.maximum(least - size, -300))
    likely = 1 / (1 + odds * math.exp(-min(least, 300)))
    odds *= likely
    mixed = np.where([ahead, ~ahead], likely, odds) @ chances.T
    first, second = np.log(chances @ mixed if uncertain == 2 else mixed)
    return np.asarray(first - second + (least if ahead.all() else -least), np.float32)


@cache
def _cells(count: int, knots: int) -> tuple[cp.Floats, cp.Floats]:
    """Noisy logits, and the chance that the logit at each knot lands in each one's cell."""
    # Out to a logit of 30, and finest near 0, where the blended value changes fastest.
    edges = 3 * np.sinh(np.linspace(-3, 3, count + 1))
    middles = (edges[1:] + edges[:-1]) / 2
    edges[[0, -1]] = -1e6, 1e6
    logits = LOGIT_UNIT * np.sinh(np.linspace(-LOGIT_REACH, LOGIT_REACH, knots))
    gaps = ROOT_2 * (edges - logits[:, None])
    # Each side is taken from its own tail, where differences keep their digits.
    tails = _survival(np.abs(gaps))
    chances = np.diff(np.where(gaps < 0, tails, -tails)) + np.diff(gaps >= 0)
    return middles, np.maximum(chances, 1e-80)  # Any lower, and products would be slow denormals.


def _survival(gap: cp.Floats) -> cp.Floats:
    """The chance that the difference of two standard logistics exceeds a gap of at least 0."""
    gap = np.maximum(gap, 1e-8)
    rise = -np.expm1(-gap)
    return np.asarray(np.exp(-gap) * (gap - rise) / rise**2)
