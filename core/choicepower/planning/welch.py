"""The power of Welch's test between two groups, by drawing studies from simulated estimates."""

import math
from collections.abc import Sequence

import numpy as np

from choicepower.arrays import Floats, even_chunks
from choicepower.planning.curve import PowerCurve

STUDIES = 4000
"""Simulated at each size, for a standard error of at most 0.8 points of power."""
CERTAIN = 0.9995
"""Past this power, larger groups are not simulated."""


def power_curve(
    first: Floats,
    second: Floats,
    people: Sequence[int],
    significance: float,
    rng: np.random.Generator,
) -> PowerCurve:
    """Person i of both groups differs only in the effect, which makes their difference precise.

    NaN is a person without an estimate, who is recruited but not tested. `people` must rise.
    """
    from scipy.special import stdtr  # Slow to import.

    both = (second - first)[~np.isnan(second - first)]
    # The pools are finite, so their difference, and the spread that scales it, have an error.
    shift = math.sqrt((both.var() + both.mean() ** 2 / 2) / len(both))
    pools = np.array([first, second]) - np.nanmean(first)
    moments = np.array([~np.isnan(pools), np.nan_to_num(pools), np.nan_to_num(pools) ** 2])
    sums, powers, drawn = np.zeros((3, 2, STUDIES)), np.ones((len(people), 2)), 0
    for place, size in enumerate(people):
        for part in even_chunks(size - drawn, 256):
            for group in range(2):
                picks = rng.integers(len(first), size=(STUDIES, part.stop - part.start))
                sums[:, group] += [table[group].take(picks).sum(axis=1) for table in moments]
        (counts, totals, squares), drawn = sums, size
        with np.errstate(divide="ignore", invalid="ignore"):
            means = totals / counts
            variances = np.maximum(squares / counts - means**2, 1e-300) / (counts - 1)
            shares = variances / variances.sum(axis=0)
            freedom = 1 / (shares**2 / (counts - 1)).sum(axis=0)
            t = (means[1] - means[0] + np.array([[0], [shift]])) / np.sqrt(variances.sum(axis=0))
            powers[place] = (2 * stdtr(freedom, -np.abs(t)) < significance).mean(axis=1)
        if powers[place].min() > CERTAIN:
            break
    power, moved = powers.T
    return PowerCurve(
        people, power, np.hypot(moved - power, np.sqrt(power * (1 - power) / STUDIES))
    )
