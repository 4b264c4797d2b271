"""Rank-dependent value for any number of outcomes (Equations 13, 16 and 17).

With one sign's amounts ranked from the most extreme, x1 >= x2 >= ... >= 0,

    value = sum over k of W(p1 + ... + pk) * (v(xk) - v(xk+1)),

in which tied outcomes make a step of zero, and so are merged.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

import choicepower as cp

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Steps:
    """The steps of the gains, or of the losses, of a chunk of gambles.

    Steps index distinct amounts and probabilities, so that each power is taken once. Gambles are
    ordered by falling number of steps: layer k holds the k-th step of the first so many.
    """

    log_amounts: cp.Floats
    log_p: cp.Floats
    log_q: cp.Floats
    layers: list[tuple[Indices, Indices, Indices]]
    places: Indices

    @classmethod
    def of(cls, outcomes: cp.Floats, probabilities: cp.Floats) -> Self:
        """The gains among arrays of shape (problems, options, branches)."""
        amounts = np.where(probabilities > 0, np.maximum(outcomes, 0), 0)
        ranks = np.argsort(-amounts, axis=-1, kind="stable")
        amounts = np.take_along_axis(amounts, ranks, -1).reshape(-1, ranks.shape[-1])
        chances = np.take_along_axis(probabilities, ranks, -1).reshape(amounts.shape)
        below = _next(amounts)
        # Summing the complement from the other end makes it exactly 0 where it should be. At
        # small gamma, Prelec's function turns an error of 1e-16 there into several percent.
        at_least = np.cumsum(chances, axis=-1)
        less = _next(np.cumsum(chances[:, ::-1], axis=-1)[:, ::-1])
        is_step = amounts > below
        distinct_amounts = np.unique(np.append(amounts, 0))
        odds = (at_least / (at_least + less) + 1j * (less / (at_least + less)))[is_step]
        distinct_odds, chance_index = np.unique(odds[odds.imag > 0], return_inverse=True)
        chance = np.zeros(len(odds), np.intp)
        chance[odds.imag > 0] = chance_index + 1

        gamble = np.nonzero(is_step)[0]
        depth = (np.cumsum(is_step, axis=-1) - 1)[is_step]
        places = np.argsort(np.argsort(-is_step.sum(axis=-1), kind="stable"))
        order = np.lexsort((places[gamble], depth))
        upper, lower = (np.searchsorted(distinct_amounts, x[is_step]) for x in (amounts, below))
        layers = np.split(order, np.cumsum(np.bincount(depth))[:-1]) if len(order) else []
        return cls(
            log_amounts=np.log(distinct_amounts[1:]),
            log_p=_log(distinct_odds.real, distinct_odds.imag),
            log_q=_log(distinct_odds.imag, distinct_odds.real),
            layers=[(upper[layer], lower[layer], chance[layer]) for layer in layers],
            places=places.reshape(outcomes.shape[:2]).T,
        )

    def advantage(
        self, alpha: cp.Floats, weigh: Callable[..., cp.Floats], *shape: cp.Floats
    ) -> cp.Floats:
        """Option A's value minus option B's, of shape (*batch, problems)."""
        if not self.layers:
            return np.zeros(self.places.shape[1])
        # Distinct values go on the first axis, where picking one copies a whole row.
        depth = max(value.ndim for value in (alpha, *shape)) - 1
        alpha, *shape_values = (value[..., 0] for value in (alpha, *shape))
        first = (slice(None), *[None] * depth)
        values = _prepend(0.0, np.exp(self.log_amounts[first] * alpha))
        weights = _prepend(1.0, weigh(self.log_p[first], self.log_q[first], *shape_values))
        totals = np.zeros(
            (self.places.size, *np.broadcast_shapes(values.shape[1:], weights.shape[1:]))
        )
        for upper, lower, chance in self.layers:
            totals[: len(upper)] += (values[upper] - values[lower]) * weights[chance]
        difference = totals[self.places[0]] - totals[self.places[1]]
        return np.ascontiguousarray(np.moveaxis(difference, 0, -1))


def _next(ranked: cp.Floats) -> cp.Floats:
    return np.column_stack([ranked[:, 1:], np.zeros(len(ranked))])


def _log(p: cp.Floats, complement: cp.Floats) -> cp.Floats:
    return np.where(p < 0.5, np.log(p), np.log1p(-np.minimum(complement, 0.5)))


def _prepend(first: float, rest: cp.Floats) -> cp.Floats:
    return np.concatenate([np.full((1, *rest.shape[1:]), first), rest])
