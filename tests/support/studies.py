"""Whole studies with known effects, simulated without the package."""

import numpy as np

from support import people

FITTED = ["alpha", "gamma", "lambda", "consistency"]


def answers(logs, arrays, rng, **columns):
    """A table of choices. `logs` has a row for each person or session, and so has each column."""
    values = np.exp(logs)
    stake = np.median(np.abs(arrays["outcomes"]).max(axis=(1, 2)))
    values[:, 3] /= stake ** values[:, 0]
    chances = people.chances(values, arrays)
    table = people.as_table(arrays, rng.random(chances.shape) < chances).reset_index(drop=True)
    return table.assign(**{k: np.repeat(x, chances.shape[1]) for k, x in columns.items()})


def scores(count, rng):
    return rng.standard_normal((count, 4))


def logs_of(standard):
    return np.log(people.MEDIANS) + people.DEVIATIONS * standard


def two_groups(size, shifts, arrays, rng):
    group = np.arange(2 * size) % 2
    logs = logs_of(scores(2 * size, rng)) + np.outer(group, shifts)
    return answers(logs, arrays, rng, group=np.array(["a", "b"])[group])


def two_sessions(size, shifts, retest, arrays, rng):
    session = np.arange(2 * size) % 2
    own = np.sqrt(retest) * scores(size, rng).repeat(2, axis=0)
    logs = logs_of(own + np.sqrt(1 - retest) * scores(2 * size, rng)) + np.outer(session, shifts)
    return answers(logs, arrays, rng, participant=np.arange(2 * size) // 2, session=session + 1)


def with_a_score(size, parameter, correlation, arrays, rng):
    standard, noise = scores(size, rng), rng.standard_normal(size)
    score = correlation * standard[:, parameter] + np.sqrt(1 - correlation**2) * noise
    return answers(logs_of(standard), arrays, rng, score=50 + 10 * score)
