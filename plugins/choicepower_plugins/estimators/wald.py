"""Standard errors and intervals from the curvature at an estimate."""

from statistics import NormalDist

import numpy as np

import choicepower as cp


def critical_value(level: float) -> float:
    return NormalDist().inv_cdf(0.5 + level / 2)


def wald_estimates(
    box: cp.Box,
    points: cp.Floats,
    covariance: cp.Floats,
    converged: cp.Flags,
    critical: cp.Floats | float,
) -> cp.Estimates:
    """Intervals reach `critical` errors each way on the search scale, and are cut at the bounds."""
    errors = np.sqrt(np.abs(np.diagonal(covariance, axis1=1, axis2=2)))
    ends = [box.values(np.clip(points + side * critical * errors, 0, 1)) for side in (-1, 1)]
    return cp.Estimates(
        box.values(points), errors * box.slopes(points), np.stack(ends, -1), converged
    )
