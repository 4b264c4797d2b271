"""The least deviance of prospect theory with lapses, by brute force and scipy alone."""

import numpy as np
from scipy.optimize import differential_evolution, minimize
from scipy.special import expit

from support.paper_method import log_odds, ranked

SHAPES = np.log([[0.01, 0.01, 0.01], [3, 4, 100]])
RANDOM_SHAPES, KEPT, REFINEMENTS, POLISHED = 200_000, 60, 40, 12


def deviances(points, problems, chose_a):
    """Rows hold the logs of alpha, gamma, lambda and epsilon, and then the lapse rate."""
    odds = np.where(chose_a, 1, -1) * log_odds(np.exp(points[:, :4]), *problems)
    lapse = points[:, 4:]
    return -2 * np.log(lapse / 2 + (1 - lapse) * expit(odds) + 1e-300).sum(axis=1)


def least_deviances(arrays, everyone, rng):
    """From the shapes that predict the most choices, and from differential evolution."""
    problems = ranked(arrays)
    bounds = [*SHAPES.T, np.log([1e-3 / np.abs(arrays["outcomes"]).max() ** 3, 1e4]), (0, 1)]

    def advantages(shapes):
        return log_odds(np.column_stack([np.exp(shapes), np.ones(len(shapes))]), *problems)

    usual = rng.normal(np.log([0.7, 0.7, 1.3]), [0.5, 0.6, 0.8], (RANDOM_SHAPES // 2, 3))
    shapes = np.vstack([rng.uniform(*SHAPES, usual.shape), usual]).clip(*SHAPES)
    prefers_a = np.vstack([advantages(part) > 0 for part in np.array_split(shapes, 200)])
    for chose_a in everyone:
        hits = (prefers_a == chose_a).sum(axis=1)
        best = np.argsort(-hits)[:KEPT]
        here, hits = shapes[best], hits[best]
        for _ in range(REFINEMENTS):
            tried = here + rng.normal(size=(4, KEPT, 3)) * np.exp(rng.uniform(-6, -1, (4, KEPT, 1)))
            for each in tried.clip(*SHAPES):
                found = ((advantages(each) > 0) == chose_a).sum(axis=1)
                here[found >= hits], hits = each[found >= hits], np.maximum(found, hits)
        starts, typical = [], np.median(np.abs(advantages(here)), axis=1) + 1e-12
        for sharpness in (3, 30, 300, 1e9):
            noise = [np.log(sharpness / typical).clip(*bounds[3]), 2 - 2 * hits / len(chose_a)]
            points = np.column_stack([here, *noise]).clip(*np.transpose(bounds))
            starts += [*points[np.argsort(deviances(points, problems, chose_a))[:POLISHED]]]
        yield _least(starts, bounds, problems, chose_a, rng)


def _least(starts, bounds, problems, chose_a, rng):
    def with_gradient(x):
        steps = np.where(x < np.mean(bounds, axis=1), 1e-7, -1e-7)
        here, *moved = deviances(np.vstack([x, x + np.diag(steps)]), problems, chose_a)
        return here, (moved - here) / steps

    evolved = differential_evolution(
        lambda x: deviances(x.T, problems, chose_a),
        bounds,
        strategy="rand1bin",
        maxiter=200,
        tol=1e-5,
        polish=False,
        updating="deferred",
        vectorized=True,
        rng=rng,
    )
    return min(
        minimize(with_gradient, x, jac=True, bounds=bounds).fun for x in [*starts, evolved.x]
    )
