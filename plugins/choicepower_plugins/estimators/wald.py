"""Standard errors and intervals from the curvature at an estimate."""

from statistics import NormalDist

import numpy as np

import choicepower as cp


def inverse(curvature: cp.Floats) -> cp.Floats:
    """Finite even where the score is flat: the error is then 1,000 times the bounds' width."""
    identity = np.eye(curvature.shape[-1])
    return np.linalg.inv(curvature * (1 + 1e-9 * identity) + 1e-6 * identity)


def critical_value(level: float) -> float:
    return NormalDist().inv_cdf(0.5 + level / 2)


def wald_estimates(
    box: cp.Box, points: cp.Floats, covariance: cp.Floats, converged: cp.Flags, level: float
) -> cp.Estimates:
    """Intervals are symmetric on the search scale, and cut at the bounds."""
    errors = np.sqrt(np.abs(np.diagonal(covariance, axis1=1, axis2=2)))
    reach = critical_value(level) * errors
    ends = [box.values(np.clip(points + side * reach, 0, 1)) for side in (-1, 1)]
    return cp.Estimates(
        box.values(points), errors * box.slopes(points), np.stack(ends, -1), converged
    )
