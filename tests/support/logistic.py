"""Plain logistic regression, which some models reduce to."""

import numpy as np
from scipy.special import expit


def logistic_regression(terms, outcomes):
    """The coefficients and the deviance, by Newton's method."""
    outcomes, weights = np.asarray(outcomes, float), np.zeros(terms.shape[1])
    for _ in range(30):
        chances = expit(terms @ weights)
        curvature = terms.T * chances * (1 - chances) @ terms
        weights += np.linalg.solve(curvature, terms.T @ (outcomes - chances))
    return weights, 2 * np.logaddexp(0, (1 - 2 * outcomes) * (terms @ weights)).sum()
