"""Improving points without derivatives, for many units at once."""

from collections.abc import Callable

import numpy as np

import choicepower as cp

ROUNDS = 40
TRIES = 16


def improve(
    heights_at: Callable[[cp.Floats], cp.Floats],
    starts: cp.Floats,
    shapes: cp.Floats,
    rng: np.random.Generator,
) -> cp.Floats:
    """`heights_at` maps (units, tries, dimensions) to (units, tries). Steps are normal, shaped by
    each unit's matrix, and shrink while they fail."""
    best, units = starts.copy(), np.arange(len(starts))
    height, size = heights_at(best[:, None])[:, 0], np.ones((len(best), 1, 1))
    for _ in range(ROUNDS):
        steps = rng.standard_normal((len(best), TRIES, best.shape[1])) @ shapes.mT
        tried = best[:, None] + size * steps
        heights = heights_at(tried)
        winner, better = heights.argmax(axis=1), heights.max(axis=1) > height
        best[better], height[better] = tried[units, winner][better], heights.max(axis=1)[better]
        size *= np.where(better, 1.1, 0.7)[:, None, None]
    return best
