import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax

import choicepower as cp
from choicepower.registry.discovery import installed
from choicepower_plugins.cpt import CPT
from choicepower_plugins.populations import pooled
from choicepower_plugins.priors.normal import LogNormal, Normal
from support import fits, people, reliability


@pytest.mark.parametrize("study", ["glockner-pachur-2012", "rieskamp-2008"])
def test_a_studys_population_equals_a_separate_fit_of_it(study):
    priors = CPT().populations[study].priors.values()
    medians, deviations = reliability.STUDIES[study]
    assert [each.median for each in priors] == pytest.approx(medians, rel=0.03)
    assert [each.deviation for each in priors] == pytest.approx(deviations, rel=0.08)


@pytest.mark.parametrize("name", installed().models.names())
def test_every_default_prior_comes_from_named_studies(name):
    model = installed().models.create(name).unit_free()
    own = [(x.per_stake.parameter if x.per_stake else x).prior for x in model.parameters]
    assert own == list(model.populations["default"].priors.values())
    assert all(each.widened().deviation >= 2 * each.deviation - 0.01 for each in own)


def test_differences_between_studies_widen_only_the_estimators_prior():
    (found,) = pooled([{"x": Normal(0, 0.3)}, {"x": Normal(2, 0.4)}]).values()
    assert (found.median, found.deviation) == (1, 0.354)
    assert found.widened().deviation == pytest.approx((4 * 0.125 + 1) ** 0.5, abs=0.005)


def test_normal_priors_against_scipy():
    unit = np.linspace(0.01, 0.99, 9)
    found = LogNormal.from_spec("log-normal(2, 0.5)")
    assert found.quantile(unit) == pytest.approx(stats.lognorm(0.5, scale=2).ppf(unit))
    truncated = Normal.from_spec("normal(1, 2, 0, 2)")
    assert truncated.quantile(unit) == pytest.approx(stats.truncnorm(-0.5, 0.5, 1, 2).ppf(unit))
    assert cp.check_prior(found, examples=5) and cp.check_prior(truncated, examples=5)
    with pytest.raises(cp.InputError, match="median between 0 and inf"):
        LogNormal.from_spec("log-normal(-1, 0.5)")


def test_a_screens_reliability_against_an_independent_simulator():
    rng, study = np.random.default_rng(0), "rieskamp-2008"
    arrays = people.random_problems(90, rng)
    truths, draws = (reliability.drawn(study, count, rng) for count in (2000, 5000))
    wanted, _ = reliability.of_set(
        lambda x: reliability.gamble_log_odds(x, arrays), truths, draws, rng
    )
    table = people.as_table(arrays, np.ones((1, 90), bool)).drop(columns=["participant", "choice"])
    found = cp.screen(table, prior=study, resolution=1).to_frame()["reliability"]
    assert found.tolist() == pytest.approx(wanted, abs=0.04)


def test_the_default_estimate_against_plain_importance_sampling():
    rng = np.random.default_rng(1)
    arrays = people.random_problems(30, rng)
    chose_a = rng.logistic(size=30) < reliability.gamble_log_odds(
        np.array([[0.8, 0.7, 1.5, 10]]), arrays
    )
    fit = cp.fit(people.as_table(arrays, chose_a), folds=0)
    shown = [LogNormal.from_spec(written) for written in fit.method.prior.values()]
    draws = np.column_stack([rng.lognormal(np.log(x.median), x.deviation, 100_000) for x in shown])
    draws = draws[(draws[:, 0] < 3) & (draws[:, 1] < 4)]
    log_odds = reliability.gamble_log_odds(draws, arrays) * (2 * chose_a - 1)
    weights = softmax(-np.logaddexp(0, -log_odds).sum(axis=1))
    values = [*draws.T, draws[:, 3] / fit.participants[0].stake ** draws[:, 0]]
    for name, own in zip([*fits.NAMES[:3], "consistency", "epsilon"], values, strict=True):
        ends = np.quantile(own, [0.05, 0.95], weights=weights, method="inverted_cdf")
        mean = np.exp(weights @ np.log(own))
        # The estimate of epsilon is that which goes with the other estimates.
        assert name == "epsilon" or fit.participants[0].estimates[name] == pytest.approx(
            mean, rel=0.03
        )
        assert fit.participants[0].intervals[name] == pytest.approx(
            ends, rel=0.2 if name == "epsilon" else 0.05
        )


def test_large_sample_intervals_say_when_they_cannot_hold():
    short, long = (
        cp.fit(fits.answers(fits.mixed_problems(count)), estimator="mle", folds=0)
        for count in (30, 300)
    )
    assert all("unreliable" in flags for flags in short.participants[0].flags.values())
    assert not any("unreliable" in flags for flags in long.participants[0].flags.values())


def test_recover_simulates_the_fit_that_fit_makes():
    choices = cp.simulate("random-mixed:size=30", people=60, prior="rieskamp-2008")
    fit = cp.fit(choices, folds=0)
    study = cp.recover("random-mixed:size=30", people=60, prior="rieskamp-2008")
    assert study.method == fit.method
    errors = (fit.to_frame()[list(study.parameters)] - choices.truths()).pow(2).mean() ** 0.5
    for name, each in study.parameters.items():
        assert each.rmse == pytest.approx(errors[name], rel=0.05)


def test_an_adaptive_session_can_find_a_lambda_below_1(tmp_path):
    session = cp.Adaptive("random-mixed:size=200", points=3000)
    answer = fits.answering({**fits.PERSON, "lambda": 0.6}, np.random.default_rng(0))
    for _ in range(30):
        session.record(answer(session.next_problem()))
    session.save(tmp_path / "session.json")
    found = cp.Adaptive.load(tmp_path / "session.json").posterior()
    assert found.parameters == session.posterior().parameters
    assert found.parameters["lambda"].interval[1] < 1
