"""The baseline for fits: a grid search, then scipy's Nelder-Mead, for one person at a time."""

from itertools import product

import numpy as np
from scipy.optimize import minimize

from support.paper_method import log_odds, ranked


def fit(arrays, chose_a, bounds):
    """Each person's estimates and deviance. The grid's predictions are computed only once."""
    problems = ranked(arrays)
    grid = np.array(list(product(*(np.linspace(*ends, 11)[1::2] for ends in bounds))))
    on_grid = log_odds(grid, *problems)
    costs = np.logaddexp(0, -on_grid), np.logaddexp(0, on_grid)
    fits = []
    for choices in chose_a:
        signs = np.where(choices, -1.0, 1.0)

        def deviance(theta, signs=signs):
            return 2 * np.logaddexp(0, signs * log_odds(theta[None], *problems)).sum()

        start = grid[np.argmin(costs[0] @ choices + costs[1] @ ~choices)]
        fits.append(minimize(deviance, start, method="Nelder-Mead", bounds=bounds))
    return np.array([each.x for each in fits]), np.array([each.fun for each in fits])


def deviances(arrays, chose_a, estimates):
    signs = np.where(chose_a, -1.0, 1.0)
    return 2 * np.logaddexp(0, signs * log_odds(estimates, *ranked(arrays))).sum(axis=1)
