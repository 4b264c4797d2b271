"""Sharma & Dutt's equations, one history at a time. A history is a list of (letter, outcome)."""

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import logsumexp, softmax


def log_of(histories, choices=None):
    rows = [
        {"participant": person, "problem": "p", "trial": trial, "option": option, "outcome": x}
        | ({} if choices is None else {"choice": choices[person]})
        for person, history in enumerate(histories)
        for trial, (option, x) in enumerate(history, 1)
    ]
    return pd.DataFrame(rows)


def activations(history, option, d):
    times = {}
    for time, (own, outcome) in enumerate(history, 1):
        if own == option:
            times.setdefault(outcome, []).append(time)
    ages = [len(history) + 1 - np.array(each) for each in times.values()]
    return np.array(list(times)), np.array([logsumexp(-d * np.log(each)) for each in ages])


def blended(history, option, d, sigma, noise=lambda count: np.zeros(count)):
    outcomes, base = activations(history, option, d)
    if not len(outcomes):
        return 0.0
    return softmax((base + sigma * noise(len(base))) / (sigma * np.sqrt(2)), axis=-1) @ outcomes


def simulated_chances(history, d, sigma, letters="AB", sensitivity=1, draws=400_000):
    rng = np.random.default_rng(0)
    values = [
        blended(history, x, d, sigma, lambda n: rng.logistic(size=(draws, n))) for x in letters
    ]
    return softmax(sensitivity * np.array(np.broadcast_arrays(*values)), axis=0).mean(axis=-1)


GAPS = np.linspace(-60, 60, 2401)
GAP_WEIGHTS = np.convolve(stats.logistic.pdf(GAPS), stats.logistic.pdf(GAPS), "same")
GAP_WEIGHTS /= GAP_WEIGHTS.sum()


def log_chance(history, choice, d, sigma):
    """By quadrature far into the noise's tails, for two outcomes against one."""

    def noise(count):
        return np.column_stack([0 * GAPS, GAPS])[:, :count]

    a, b = (blended(history, option, d, sigma, noise) for option in "AB")
    return logsumexp(-np.logaddexp(0, b - a if choice == "A" else a - b), b=GAP_WEIGHTS)
