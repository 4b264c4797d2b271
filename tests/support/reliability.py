"""The reliability of a set for a study's people, computed without the package."""

import numpy as np
from scipy.special import expit, log_expit

from support.paper_method import log_odds, ranked

# Medians, and deviations of the logarithms, of alpha, gamma, lambda and consistency. They come from
# a separate fit of each study, and not from the package's table.
STUDIES = {
    "glockner-pachur-2012": ([0.66, 0.67, 1.41, 10.5], [0.25, 0.46, 0.32, 0.34]),
    "rieskamp-2008": ([0.88, 0.62, 1.06, 8.3], [0.26, 0.42, 0.38, 0.65]),
    "glockner-2016": ([0.93, 0.69, 1.44, 11.7], [0.16, 0.34, 0.41, 0.48]),
}
NOISES = ("absolute", "relative")


def drawn(study, count, rng, consistency=1.0, variety=1.0):
    medians, deviations = map(np.array, STUDIES[study])
    people = medians * np.exp(variety * deviations * rng.standard_normal((count, 4)))
    return people * [1, 1, 1, consistency]


def gamble_log_odds(people, arrays, noise="absolute"):
    """`people` hold their consistency in place of epsilon."""
    stakes = np.abs(arrays["outcomes"] * (arrays["probabilities"] > 0)).max(axis=(1, 2))
    divisor = (stakes if noise == "relative" else np.median(stakes)) ** people[:, :1]
    return log_odds(people, *ranked(arrays)) / divisor


def delay_log_odds(people, arrays, noise="absolute"):
    """`people` hold a hyperbolic rate and their consistency."""
    stakes = np.abs(arrays["amount"]).max(axis=1)
    values = arrays["amount"] / (1 + people[:, 0, None, None] * arrays["delay"])
    divisor = stakes if noise == "relative" else np.median(stakes)
    return people[:, 1:] * (values[..., 0] - values[..., 1]) / divisor


def posterior_means(chose_a, draws, at_draws):
    """Of each logarithm, where `at_draws` holds the log-odds at `draws` from the prior."""
    logs, normalisers, means = np.log(draws), log_expit(-at_draws).sum(axis=1), []
    for rows in np.array_split(chose_a, max(len(chose_a) // 250, 1)):
        table = rows @ at_draws.T + normalisers
        weights = np.exp(np.maximum(table - table.max(axis=1, keepdims=True), -60))
        means.append(weights @ logs / weights.sum(axis=1, keepdims=True))
    return np.vstack(means)


def of_answers(chose_a, truths, draws, at_draws):
    """The share of each logarithm's variance that the posterior mean recovers."""
    errors = posterior_means(chose_a, draws, at_draws) - np.log(truths)
    return 1 - np.square(errors).mean(axis=0) / np.log(truths).var(axis=0)


def of_set(predict, truths, draws, rng):
    """Each parameter's reliability, and the share of problems on which over 90% choose alike."""
    chances = expit(predict(truths))
    chose_a = 1.0 * (rng.random(chances.shape) < chances)
    unanimous = np.mean(np.abs(chances.mean(axis=0) - 0.5) > 0.4)
    return of_answers(chose_a, truths, draws, predict(draws)), unanimous


def of_gambles(arrays, study, people=3000):
    """The mean over alpha, gamma, lambda and both kinds of noise; and the near-unanimous share."""
    rng = np.random.default_rng(0)
    truths, draws = drawn(study, people, rng), drawn(study, 20_000, rng)
    each = [
        of_set(lambda x, noise=noise: gamble_log_odds(x, arrays, noise), truths, draws, rng)
        for noise in NOISES
    ]
    return np.mean([x[:3] for x, _ in each]), np.mean([share for _, share in each])
