"""Each estimator against an independent calculation of what it is meant to find."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

import choicepower as cp
from choicepower.registry.discovery import installed
from choicepower_plugins.cpt import CPT
from support import equations, fits, person_by_person
from support.builders import frame
from support.fits import NAMES, PERSON, STUDY_BOUNDS
from support.models import Line, PowerUtility

PROBLEMS = fits.mixed_problems(60)
ONE = fits.answers(PROBLEMS)
HELD = {"gamma": 0.7, "lambda": 1.8}
PLANE = {"alpha": (0.3, 1.3), "epsilon": (0.02, 2)}
ALPHA, EPSILON = np.meshgrid(
    *(np.linspace(*x, 401)[:-1] + (x[1] - x[0]) / 800 for x in PLANE.values()), indexing="ij"
)
THETA = {**HELD, "alpha": ALPHA, "epsilon": EPSILON}


def fit_on_plane(estimator, **arguments):
    return cp.fit(
        ONE, estimator=estimator, fix=HELD, bounds=PLANE, folds=0, **arguments
    ).participants[0]


@pytest.mark.parametrize(
    "name", ["random-mixed:size=50,largest=300,seed=11", "random-gains:size=25,largest=10,seed=12"]
)
def test_maximum_likelihood_is_at_least_as_good_as_grid_plus_nelder_mead(name):
    problems, prior = cp.datasets.load(name), STUDY_BOUNDS
    table = cp.recover(problems, people=150, prior=prior, **fits.BOUNDED_STUDY).to_frame("fit")
    chose_a = (
        (cp.simulate(problems, people=150, prior=prior).to_frame()["choice"] == "A")
        .to_numpy()
        .reshape(150, -1)
    )
    _, theirs = person_by_person.fit(problems.arrays, chose_a, list(prior.values()))
    ours = person_by_person.deviances(
        problems.arrays, chose_a, table[list(NAMES)].fillna(1).to_numpy()
    )
    assert np.mean(ours > theirs + 0.02) <= 0.01


def test_finite_differences_find_the_same_estimates_as_derivatives():
    class WithoutSlopes(cp.Model):
        name, kind, parameters = "plain", "gambles", CPT().parameters
        prepare, predict, bounds = CPT().prepare, CPT().predict, CPT().bounds

    plain, quick = (cp.fit(ONE, model, folds=0).participants[0] for model in (WithoutSlopes, CPT))
    assert dict(plain.estimates) == pytest.approx(dict(quick.estimates), rel=0.005)
    assert dict(plain.standard_errors) == pytest.approx(dict(quick.standard_errors), rel=0.01)


@pytest.mark.parametrize("estimator", installed().estimators.names())
def test_every_estimator_works_with_a_strangers_model(estimator, quick_chains):
    name = estimator + {"hierarchical": ":draws=100", "genetic": ":generations=30"}.get(
        estimator, ""
    )
    result = cp.recover(
        "random-risky-safe:size=120",
        PowerUtility,
        people=12,
        estimator=name,
        prior={"beta": (1, 2)},
    )
    assert result.parameters["rho"].correlation > 0.6


def test_nelder_mead_finds_the_maximum_of_an_easy_likelihood():
    assert fit_on_plane("nelder-mead").deviance == pytest.approx(
        fit_on_plane("mle").deviance, abs=0.01
    )


def test_profile_intervals():
    deviance = fits.deviance(PROBLEMS, ONE["choice"], THETA)
    inside = deviance <= deviance.min() + stats.chi2.ppf(0.8, 1)
    found = fit_on_plane("mle:intervals=profile", level=0.8).intervals
    for name, grid in (("alpha", ALPHA), ("epsilon", EPSILON)):
        assert found[name] == pytest.approx((grid[inside].min(), grid[inside].max()), abs=0.012)


def test_the_posterior_against_a_fine_grid():
    prior = {"alpha": stats.beta(4, 3, 0.3), "epsilon": stats.expon(scale=0.5)}
    weights = np.exp(-fits.deviance(PROBLEMS, ONE["choice"], THETA) / 2)
    weights *= prior["alpha"].pdf(ALPHA) * prior["epsilon"].pdf(EPSILON)
    found = fit_on_plane("bayes", prior=prior)
    assert found.converged
    for axis, (name, grid) in enumerate((("alpha", ALPHA), ("epsilon", EPSILON))):
        mean = np.average(grid, weights=weights)
        spread = np.sqrt(np.average((grid - mean) ** 2, weights=weights))
        below = weights.sum(axis=1 - axis).cumsum() / weights.sum()
        ends = np.interp([0.05, 0.95], below, np.unique(grid))
        assert found.estimates[name] == pytest.approx(mean, abs=0.1 * spread)
        assert found.standard_errors[name] == pytest.approx(spread, rel=0.1)
        assert found.intervals[name] == pytest.approx(ends, abs=0.2 * spread)
        assert found.modes[name] == pytest.approx(grid.flat[weights.argmax()], abs=0.1 * spread)


def test_posterior_intervals_cover_truths_from_the_prior():
    settings = {"people": 900, "estimator": "bayes", "fix": {"gamma": 0.7}}
    settings |= dict.fromkeys(["prior", "fit_prior"], "broomell-bhatia")
    table = cp.recover("random-mixed:size=15,largest=500", **settings).to_frame()[:3]
    assert table["coverage"].between(0.88, 0.92).all()
    # The control: under a prior that the truths do not come from, they do not.
    extreme = pd.DataFrame([{**PERSON, "lambda": 9.9}])
    missed = cp.recover("random-mixed:size=15", truths=extreme, repeats=30, estimator="bayes")
    assert missed.parameters["lambda"].coverage < 0.5


def test_hierarchical_estimates_beat_separate_ones_in_a_short_experiment(quick_chains):
    prior = {
        "alpha": "beta(14, 6)",
        "gamma": "beta(12, 8)",
        "lambda": (1.2, 3),
        "epsilon": (0.15, 0.5),
    }
    settings = {"people": 60, "prior": prior, "bounds": STUDY_BOUNDS}
    pooled, separate = (
        cp.recover("random-mixed:size=30", estimator=name, **settings).to_frame()["rmse"]
        for name in ("hierarchical:draws=100", "mle")
    )
    assert (pooled < 0.7 * separate).all()


def test_the_hierarchical_posterior_of_a_gaussian_model():
    # Far from the bounds the logit scale is linear, and shrinkage has its textbook form.
    truths = pd.DataFrame({"intercept": stats.norm.ppf((np.arange(200) + 0.5) / 200, 1, 0.5)})
    settings = {"truths": truths, "fix": {"slope": 0}, "bounds": {"intercept": (-12, 14)}}
    pooled, alone = (
        cp.recover(frame([([(1, 1)], [(0, 1)])] * 4), Line, estimator=name, **settings).to_frame(
            "fit"
        )
        for name in ("hierarchical", "mle")
    )
    kept = 1 - 0.25 / alone["intercept"].var()
    expected = alone["intercept"].mean() + kept * (alone["intercept"] - alone["intercept"].mean())
    assert pooled["converged"].all()
    assert pooled["intercept"].to_numpy() == pytest.approx(expected, abs=0.08)
    width = (pooled["intercept_high"] - pooled["intercept_low"]).mean()
    assert width == pytest.approx(2 * 1.645 * np.sqrt(0.25 * kept), rel=0.05)


def test_the_brier_estimate_minimises_the_brier_score():
    def loss(x):
        chances = expit(equations.log_odds(PROBLEMS, {**HELD, "alpha": x[0], "epsilon": x[1]}))
        return np.square(chances - (ONE["choice"] == "A").to_numpy()).sum(axis=-1)

    found = list(fit_on_plane("brier").estimates.values())
    assert loss(found) <= loss([ALPHA, EPSILON]).min() + 1e-4


def test_brier_intervals_cover_in_a_long_experiment():
    result = cp.recover(
        "random-mixed:size=600", truths=pd.DataFrame([PERSON]), repeats=400, estimator="brier"
    )
    assert result.to_frame()["coverage"].between(0.85, 0.95).all()


def test_percent_correct_finds_the_most_hits_and_cannot_see_sensitivity():
    hits = (equations.log_odds(PROBLEMS, THETA) > 0) == (ONE["choice"] == "A").to_numpy()
    found = fit_on_plane("percent-correct")
    assert found.accuracy == hits.mean(axis=-1).max()
    assert (found.estimates["epsilon"], found.flags["epsilon"]) == (None, ("unseen",))
    assert found.converged
