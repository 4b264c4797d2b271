"""The one-dimensional rule that tensor grids are made of."""

import numpy as np

from choicepower.interfaces.arrays import Floats
from choicepower.interfaces.prior import MarginalPrior
from choicepower.measures.grid_divergence import Axis

ORDER = 3
STEP_VARIANCE = 1 / 12 / 6
"""A step anywhere in a cell leaves a squared error of a twelfth of the cell's squared weight, and
squared third differences that sum to 6."""


def make_axis(
    true: MarginalPrior, alternative: MarginalPrior, count: int, offset: float, steps: bool
) -> Axis:
    """`steps` corrects for the two people sharing their nodes.

    Their quadrature errors are then correlated, which hides a little divergence: none for a smooth
    integrand, and for a step an amount that differences between neighbouring nodes reveal.
    """
    (own_nodes, own), (other_nodes, other) = (
        _nodes(prior, count, offset) for prior in (true, alternative)
    )
    redraw = np.tile(other, (len(own), 1))
    if steps and len(own) == len(other) > ORDER:
        differences = np.diff(np.eye(count), ORDER, axis=0)
        cells = own[1:-2] * own[2:-1]
        redraw -= STEP_VARIANCE * (differences.T * cells) @ differences / own[:, None]
    if alternative is true:
        return Axis(own_nodes, own, redraw)
    # The true person's nodes come first; nobody true is at the others.
    padded = np.zeros((len(own) + len(other),) * 2)
    padded[: len(own), len(own) :] = redraw
    weights = np.concatenate([own, np.zeros_like(other)])
    return Axis(np.concatenate([own_nodes, other_nodes]), weights, padded, same_priors=False)


def _nodes(prior: MarginalPrior, count: int, offset: float) -> tuple[Floats, Floats]:
    """Equal steps in angle. Like Gauss's nodes they crowd the ends, but they can be shifted."""
    low, high = prior.support
    if low == high:
        return np.array([low], float), np.ones(1)
    angles = np.pi * (np.arange(count) + offset) / count
    unit = np.clip(np.sin(angles / 2) ** 2, 2.0**-53, 1 - 2.0**-53)
    return prior.quantile(unit), np.sin(angles) / np.sin(angles).sum()
