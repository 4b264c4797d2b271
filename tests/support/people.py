"""Realistic people and their choices, simulated without the package."""

import numpy as np
import pandas as pd
from scipy.special import expit

from support.paper_method import log_odds, ranked

NAMES = ["alpha", "gamma", "lambda", "epsilon"]
# Log-normal populations fitted to Rieskamp's (2008) people. The last is epsilon times stake^alpha.
MEDIANS, DEVIATIONS = [0.88, 0.62, 1.06, 8.3], [0.26, 0.42, 0.38, 0.65]


def random_problems(count, rng):
    """Two-outcome gambles within 100: a third each of gains, losses and both."""
    signs = np.array([[1, 1], [-1, -1], [1, -1]])[np.arange(count) % 3, None]
    outcomes = np.sort(rng.choice(np.arange(1.0, 101), (count, 2, 2))) + np.array([0, 0.5])
    first = rng.integers(5, 96, (count, 2)) / 100
    return {"outcomes": signs * outcomes, "probabilities": np.stack([first, 1 - first], -1)}


def realistic(count, arrays, rng):
    people = np.exp(rng.normal(np.log(MEDIANS), DEVIATIONS, (count, 4)))
    stake = np.median(np.abs(arrays["outcomes"]).max(axis=(1, 2)))
    people[:, 3] /= stake ** people[:, 0]
    return people


def chances(people, arrays, lapse=0.0):
    return lapse / 2 + (1 - lapse) * expit(log_odds(people, *ranked(arrays)))


def as_table(arrays, chose_a):
    problems = pd.DataFrame(
        {
            f"{option}_{letter}{k + 1}": arrays[name][:, j, k]
            for j, option in enumerate("ab")
            for k in range(2)
            for letter, name in (("x", "outcomes"), ("p", "probabilities"))
        }
    )
    people, count = chose_a.shape
    return problems.iloc[np.tile(np.arange(count), people)].assign(
        participant=np.arange(people).repeat(count), choice=np.where(chose_a.ravel(), "A", "B")
    )


def of_table(table):
    """One person's arrays and choices."""
    arrays = {
        name: table[[f"{x}_{letter}{k}" for x in "ab" for k in "12"]]
        .to_numpy(float)
        .reshape(-1, 2, 2)
        for letter, name in (("x", "outcomes"), ("p", "probabilities"))
    }
    return arrays, (table["choice"] == "A").to_numpy()
