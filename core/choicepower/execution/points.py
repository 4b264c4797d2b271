"""Evenly spread points of the unit cube. scipy's Sobol takes longer to import than a fit."""

import numpy as np

from choicepower.interfaces.arrays import Floats

PRIMES = [n for n in range(2, 132) if all(n % k for k in range(2, n))]


def spread_points(count: int, dimensions: int, start: Floats | float = 0.5) -> Floats:
    """Any first part of them is evenly spread too. A random `start` makes each one uniform."""
    steps = np.sqrt(PRIMES[:dimensions])
    points: Floats = (start + np.arange(count)[:, None] * steps) % 1
    return points
