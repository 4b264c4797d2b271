"""Simulation-based calibration (Talts et al., 2018): if populations are drawn from the prior and
answers from the model, each true value has a uniform rank among its posterior draws."""

import numpy as np
import pytest
from scipy import stats

import choicepower as cp
from support import people, studies

PEOPLE, PROBLEMS, FREEDOM, BINS = 12, 24, 6, 10
WIDTHS = np.array([0.15, 0.25, 0.25, 0.4])
HYPERPRIOR = {
    f"{name}.{setting}": value
    for name, median, width in zip(studies.FITTED, people.MEDIANS, WIDTHS, strict=True)
    for setting, value in {
        "median": median,
        "median_sd": width,
        "effect_sd": width,
        "spread": width,
    }.items()
}
LOG_BOUNDS = np.log([[0.01, 0.01, 0.01, 1e-3], [3, 4, 100, 1e6]])


def deviations(count, rng):
    """And their covariance, which has Huang & Wand's prior."""
    scales = stats.invgamma(0.5, scale=WIDTHS**-2).rvs(4, rng)
    covariance = stats.invwishart(FREEDOM + 3, 2 * FREEDOM * np.diag(1 / scales)).rvs(1, rng)
    return rng.multivariate_normal(np.zeros(4), covariance, count), covariance


def ranks_in_one_study(within, rng):
    median, effect = (
        np.log(people.MEDIANS) + WIDTHS * rng.normal(size=4),
        WIDTHS * rng.normal(size=4),
    )
    person = np.arange(PEOPLE).repeat(1 + within)
    group, (own, covariance) = np.arange(len(person)) % 2, deviations(PEOPLE, rng)
    logs = median + np.outer(group - 0.5, effect) + own[person]
    truths = {"median": np.exp(median), "effect": effect, "sd": np.sqrt(covariance.diagonal())}
    if within:
        own, by_session = deviations(len(person), rng)
        logs, truths["sd_within"] = logs + own, np.sqrt(by_session.diagonal())
    logs, arrays = logs.clip(*LOG_BOUNDS), people.random_problems(PROBLEMS, rng)
    table = studies.answers(logs, arrays, rng, participant=person, group=group)
    fit = cp.fit(table, effects="group", hyperprior=HYPERPRIOR, folds=0, jobs=1)
    draws, ranks = fit.to_arviz().posterior, {}
    for k, name in enumerate(studies.FITTED):
        ranks |= {
            f"{name}_{x}": (draws[f"{name}_{x}"] < true[k]).mean() for x, true in truths.items()
        }
        ranks[name] = (draws[name][..., 0] < np.exp(logs[0, k])).mean()
    correlation = covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1])
    ranks["correlation"] = (draws["correlation"][..., 0] < correlation).mean()
    return {name: float(x) for name, x in ranks.items()}


def uniformity(ranks):
    return stats.chisquare(np.histogram(ranks, BINS, (0, 1))[0]).pvalue


@pytest.mark.parametrize(
    ("within", "count"), [(False, 750), (True, 250)], ids=["groups", "sessions"]
)
def test_ranks_are_uniform(within, count, measured, short_chains):
    found = [ranks_in_one_study(within, np.random.default_rng([19, k])) for k in range(count)]
    ranks = np.array([list(each.values()) for each in found])
    least = measured(f"least p of {ranks.shape[1]}", min(map(uniformity, ranks.T)))
    measured("within the central 90%", np.mean(np.abs(ranks - 0.5) < 0.45))
    assert least > 0.05 / ranks.shape[1]
    # The control: a posterior a third too narrow is caught.
    narrow = stats.norm.cdf(1.5 * stats.norm.ppf(ranks))
    assert np.median(list(map(uniformity, narrow.T))) < 0.05 / ranks.shape[1]
