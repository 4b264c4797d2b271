"""The baseline: the paper's Monte Carlo integration for two-outcome gambles, in vectorised numpy.

Every table of predictions is computed once and reused: 16 subsets, and 32 shifted ones.
"""

from itertools import product

import numpy as np

LOW, HIGH = np.array([0, 0, 1, 0]), np.array([1, 1, 10, 1])
DELTAS = [0.1, 0.1, 1, 0.1]
FLOOR = 0.001
BATCH = 500


def ranked(arrays):
    """Outcomes with the more extreme first, their probabilities, and whether signs differ."""
    order = np.argsort(-np.abs(arrays["outcomes"]), axis=-1)
    x, p = (np.take_along_axis(arrays[k], order, -1) for k in ("outcomes", "probabilities"))
    with np.errstate(divide="ignore"):
        return x, np.abs(np.log(p)), x[..., 0] * x[..., 1] < 0


def log_odds(theta, x, surprise, mixed):
    alpha, gamma, aversion = (theta[:, k, None, None, None] for k in range(3))
    v = np.abs(x) ** alpha * np.where(x < 0, -aversion, 1)
    w = np.exp(-(surprise**gamma))
    value = v[..., 0] * w[..., 0] + v[..., 1] * np.where(mixed, w[..., 1], 1 - w[..., 0])
    return theta[:, 3, None] * (value[..., 0] - value[..., 1])


def chance_of_a(theta, *problems):
    with np.errstate(over="ignore"):
        p = 1 / (1 + np.exp(-log_odds(theta, *problems)))
    return np.clip(p, FLOOR, 1 - FLOOR)


def kl(p, q):
    return (p * np.log2(p / q) + (1 - p) * np.log2((1 - p) / (1 - q))).sum()


def symmetrised(p, q):
    return ((p - q) * np.log2(p * (1 - q) / (q * (1 - p)))).sum() / 2


def screen(arrays, pairs, rng):
    """MPD, the four UPDs and the four effect sizes, in bits."""
    problems = ranked(arrays)
    mpd, upd, effect = 0.0, np.zeros(4), np.zeros(4)
    for _ in range(pairs // BATCH):
        true, alternative = rng.uniform(LOW, HIGH, (2, BATCH, 4))
        p = chance_of_a(true, *problems)
        for subset in product([False, True], repeat=4):
            theta = np.where(subset, alternative, true)
            q = chance_of_a(theta, *problems) if any(subset) else p
            bits, unshifted = kl(p, q), symmetrised(p, q)
            mpd += bits * all(subset)
            upd += np.where(subset, bits, -bits) / 8
            for k in np.flatnonzero(~np.array(subset)):
                shifted = chance_of_a(theta + DELTAS[k] * np.eye(4)[k], *problems)
                effect[k] += (symmetrised(p, shifted) - unshifted) / 8
    return np.concatenate([[mpd], upd, effect]) / pairs
