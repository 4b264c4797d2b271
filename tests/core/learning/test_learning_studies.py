"""Screens, fits and comparisons of learning tasks, against direct calculations."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp, softmax

import choicepower as cp
from support import learners

CHANCES = np.array([[0.8, 0.3]] * 3 + [[0.3, 0.8]] * 2)
SHORT = "bandit:trials=5,best=0.8,other=0.3,reversal=3"
PRIOR = {"learning_rate": (0.1, 0.9), "epsilon": (1, 8)}
RATE, SENSITIVITY = (
    (np.indices((40, 40)) + 0.5) / 40 * [[[0.8]], [[7]]] + [[[0.1]], [[1]]]
).reshape(2, -1)


def every_sequence(rate, sensitivity):
    """The log-probability of each of the 1,024 ways in which the short task can go."""
    for steps in product(product((0, 1), (0, 1)), repeat=len(CHANCES)):
        choices, outcomes = np.transpose(steps)
        wins = CHANCES[np.arange(len(CHANCES)), choices]
        luck = np.log(np.where(outcomes, wins, 1 - wins)).sum()
        yield luck + learners.log_likelihoods(choices, outcomes, 2, rate, sensitivity).sum(axis=0)


def log_of(choices, outcomes):
    person, trial = np.indices(choices.shape).reshape(2, -1)
    return pd.DataFrame(
        {
            "participant": person,
            "trial": trial,
            "choice": choices.ravel(),
            "outcome": outcomes.ravel(),
        }
    )


@pytest.fixture(scope="module")
def three_people():
    chances = np.tile(np.repeat([[0.8, 0.2], [0.2, 0.8]], 10, axis=0), (3, 1))
    return learners.played(
        np.array([0.2, 0.5, 0.8]), np.array([5, 3, 4]), chances, np.random.default_rng(0)
    )


def test_the_divergence_is_the_sum_over_all_sequences():
    true, other = np.array(list(every_sequence(np.array([0.7, 0.2]), np.array([5, 2])))).T
    people = {"learning_rate": 0.7, "epsilon": 5}, {"learning_rate": 0.2, "epsilon": 2}
    found = cp.kl_divergence(SHORT, *people, "delta-rule", floor=0)
    assert np.exp(true).sum() == pytest.approx(1) and found.bits_error < 0.01 * found.bits
    assert found.bits == pytest.approx(
        np.exp(true) @ (true - other) / np.log(2), abs=3 * found.bits_error
    )


def test_a_screen_against_the_sum_over_all_sequences():
    logs = np.array(list(every_sequence(RATE, SENSITIVITY)))
    chances, found = np.exp(logs), cp.screen(SHORT, "delta-rule", prior=PRIOR, floor=0)

    def divergence(mean_of_others):
        return (chances * (logs - mean_of_others)).sum(axis=0).mean() / np.log(2)

    assert found.mpd == pytest.approx(
        whole := divergence(logs.mean(axis=1, keepdims=True)), rel=0.02
    )
    grid = logs.reshape(-1, 40, 40)
    rate_alone, sensitivity_alone = (
        divergence((0 * grid + grid.mean(axis=k, keepdims=True)).reshape(logs.shape))
        for k in (1, 2)
    )
    own = found.parameters["learning_rate"]
    assert own.upd == pytest.approx((rate_alone + whole - sensitivity_alone) / 2, rel=0.04)
    explained = chances.mean(axis=1) @ (softmax(logs, axis=1) @ RATE - RATE.mean()) ** 2
    assert own.reliability == pytest.approx(explained / RATE.var(), abs=3 * own.reliability_error)


def test_the_posterior_and_the_prediction_of_later_trials(three_people):
    log, prior = log_of(*three_people), PRIOR
    tables = [
        learners.log_likelihoods(*own, 2, RATE, SENSITIVITY)
        for own in zip(*three_people, strict=True)
    ]
    fitted = cp.fit(log, "delta-rule", prior=prior, folds=0)
    means = [softmax(x.sum(axis=0)) @ RATE for x in tables]
    assert fitted.to_frame()["learning_rate"].tolist() == pytest.approx(means, abs=0.01)

    class Delta(cp.LearningModel):
        name = "delta"
        parameters = (
            cp.Parameter("rate", (0.1, 0.9), (0.1, 0.9)),
            cp.Parameter("beta", (1, 8), (1, 8)),
        )

        def start(self, p):
            return 0

        def utilities(self, values, p):
            return p["beta"] * values

        def update(self, values, trial, p):
            values += p["rate"] * trial.chosen * (trial.outcome - values)
            return values

    # Predicting each trial from the earlier ones multiplies up to the marginal likelihood.
    evidence = sum(logsumexp(x.sum(axis=0)) - np.log(len(RATE)) for x in tables)
    ranked = cp.compare_models(log, [Delta, "win-stay-lose-shift"], folds=0)
    assert (
        ranked.models["delta"].elpd == pytest.approx(evidence, abs=0.3) and ranked.best == "delta"
    )


def test_cross_validation_never_sees_the_future():
    # This person stays for half of the trials and then alternates, which the first half cannot
    # tell.
    log = pd.DataFrame({"choice": list("A" * 20 + "BA" * 10), "outcome": 1})
    held = {"fix": {"shift_after_loss": 0.5}, "estimator": "mle"}
    assert cp.fit(log[:39], "win-stay-lose-shift", folds=2, **held).cv_accuracy == pytest.approx(
        7 / 26
    )


def test_the_maximum_is_no_worse_than_a_loop_under_scipy(three_people):
    found = cp.fit(log_of(*three_people), "delta-rule", estimator="mle", folds=0).to_frame()
    starts = [(0.1, 2), (0.5, 5), (0.9, 2)]
    least = [
        learners.least_deviance(learners.scalar_deviance, *x, starts)
        for x in zip(*three_people, strict=True)
    ]
    assert found["deviance"].tolist() == pytest.approx(least, abs=0.01)


def test_another_unit_or_number_of_cores_changes_nothing(three_people):
    log = log_of(*three_people)
    first, second = (
        cp.fit(
            log.assign(outcome=log["outcome"] * unit), "delta-rule", folds=0, jobs=jobs
        ).to_frame()
        for unit, jobs in ((1, 1), (100, 2))
    )
    own = ["learning_rate", "consistency"]
    assert first[own].to_numpy() == pytest.approx(second[own].to_numpy(), rel=1e-3)


def test_effects_and_checks(quick_chains):
    rng, group = np.random.default_rng(1), np.arange(24) % 2
    chances = np.tile(np.repeat([[0.9, 0.1], [0.1, 0.9]], 8, axis=0), (4, 1))
    log = log_of(*learners.played(np.where(group, 0.7, 0.2), np.full(24, 4), chances, rng))
    fitted = cp.fit(
        log.assign(arm=np.array(["slow", "fast"])[log["participant"] % 2]),
        "delta-rule",
        effects="arm",
        folds=0,
    )
    (effect,) = (x for name, x in fitted.effects["learning_rate"].items() if "arm" in name)
    assert effect.interval[1] < -1
    check = fitted.check()
    assert "repeating" in check.statistic and check.coverage["problem"].outside <= 0.2 * 63


def test_planning_studies_run_on_a_task(tmp_path):
    task = "bandit:trials=30,reversal=6"
    recovered = cp.recover(task, "delta-rule", people=300).parameters["learning_rate"]
    page = cp.report(task, "delta-rule", people=100, difference={"learning_rate": 0.2})
    assert recovered.reliability == pytest.approx(
        page.screening.parameters["learning_rate"].reliability, abs=0.12
    )
    half, whole, exact = page.sample_sizes[0].lengths
    assert half.people > whole.people > exact.people and "30 trials" in page.to_html()
    apart = cp.distinguish(task, ["delta-rule", "win-stay-lose-shift"], people=20)
    assert apart.accuracy > 0.6 and apart.pairs["delta-rule"]["win-stay-lose-shift"].closest > 0


def test_a_designed_task_beats_one_without_reversals():
    designed = cp.design(24, "delta-rule", best=0.9, other=0.1, block=0, options=2)
    plain = cp.screen("bandit:trials=24,best=0.9,other=0.1", "delta-rule").parameters[
        "learning_rate"
    ]
    assert designed.reliability[24]["learning_rate"] > plain.reliability + 0.05
    assert (
        designed.to_frame()["trials"].sum() == len(cp.resolve_problems(designed.set, "tasks")) == 24
    )


@pytest.mark.parametrize(
    "study",
    [
        lambda: cp.prune("bandit", "delta-rule", keep=5),
        lambda: cp.split("bandit", "delta-rule"),
        lambda: cp.shuffle("bandit"),
        lambda: cp.Adaptive("bandit", "delta-rule"),
    ],
)
def test_what_would_drop_or_reorder_trials_is_refused(study):
    with pytest.raises(cp.InputError, match="each trial depends on those before it"):
        study()
