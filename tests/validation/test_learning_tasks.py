"""What the manual states of learning tasks, against independently simulated learners."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import choicepower as cp
from support import learners

RATE = stats.truncnorm(-0.623 / 0.222, 0.377 / 0.222, 0.623, 0.222)
POPULATIONS = {
    "default": (RATE, stats.lognorm(0.285, scale=3.71)),
    "varied": (stats.beta(2, 2.5), stats.lognorm(0.7, scale=4.5)),
    "slow": (stats.beta(1.5, 5), stats.lognorm(0.6, scale=6)),
    "noisy": (stats.beta(2, 2), stats.lognorm(0.6, scale=2)),
}
REVERSING = "bandit:trials=60,reversal=15"


def blocks_of(task):
    """Each block's chances of winning, of the shape (trials, options)."""
    table = cp.resolve_problems(task, "tasks").to_frame()
    table = table.loc[table.index.repeat(table["trials"])]
    parts = table.groupby("block") if "block" in table else [(1, table)]
    return [own.filter(regex="_p1$").to_numpy() for _, own in parts]


def answers(rate, sensitivity, task, rng):
    (chances,) = blocks_of(task)
    choices, outcomes = learners.played(rate, sensitivity, chances, rng)
    person, trial = np.indices(choices.shape).reshape(2, -1)
    return pd.DataFrame(
        {
            "participant": person + 1,
            "trial": trial + 1,
            "choice": choices.ravel(),
            "outcome": outcomes.ravel(),
        }
    )


def reliability(task, population, rng, count=6000):
    """Of the posterior mean of the learning rate, on a grid of the population's quantiles."""
    rate, sensitivity = (x.rvs(count, rng) for x in population)
    grid = [x.ppf((np.arange(n) + 0.5) / n) for x, n in zip(population, (40, 15), strict=True)]
    grid, logs = [x.ravel() for x in np.meshgrid(*grid)], 0
    for chances in blocks_of(task):
        played = zip(*learners.played(rate, sensitivity, chances, rng), strict=True)
        logs += np.array(
            [learners.log_likelihoods(*x, chances.shape[1], *grid).sum(axis=0) for x in played]
        )
    return 1 - np.mean((special.softmax(logs, axis=1) @ grid[0] - rate) ** 2) / rate.var()


@pytest.fixture(scope="module")
def designed():
    return cp.design(100, "delta-rule")


@pytest.mark.parametrize("name", POPULATIONS)
def test_a_designed_task_needs_half_the_trials(name, designed, measured):
    rng = np.random.default_rng(19)
    standard = measured("standard", reliability("bandit", POPULATIONS[name], rng))
    own = measured("designed", reliability(designed, POPULATIONS[name], rng))
    assert own >= standard
    if name == "default":
        assert own == pytest.approx(designed.reliability[100]["learning_rate"], abs=0.02)


@pytest.mark.parametrize("name", POPULATIONS)
@pytest.mark.parametrize("task", [REVERSING, "bandit"])
def test_each_persons_intervals(name, task, measured):
    rng = np.random.default_rng(19)
    truths = [x.rvs(1000, rng) for x in POPULATIONS[name]]
    found = cp.fit(answers(*truths, task, rng), "delta-rule", folds=0).to_frame()
    for each, true in zip(["learning_rate", "epsilon"], truths, strict=True):
        held = (found[f"{each}_low"] <= true) & (true <= found[f"{each}_high"])
        assert measured(each, held[found[each].notna()].mean()) >= 0.85


def test_power_and_coverage(measured, run, short_chains):
    """The second group's rates are higher by the same amount in logits, and it is noisier."""
    planned = cp.power(
        REVERSING,
        "delta-rule",
        difference={"learning_rate": 0.15},
        group_ratio={"consistency": 0.7},
        keep=60,
        people=25,
        significance=0.1,
    )
    median, second = RATE.median(), np.arange(50) >= 25
    shifts = {
        "learning_rate": special.logit(median + 0.15) - special.logit(median),
        "consistency": np.log(0.7),
    }
    detected, covered = [], []
    for number in range(300):
        rng = np.random.default_rng([19, number])
        rate, sensitivity = (x.rvs(50, rng) for x in POPULATIONS["default"])
        rate = special.expit(special.logit(rate) + shifts["learning_rate"] * second)
        log = answers(rate, sensitivity * 0.7**second, REVERSING, rng)
        log.assign(group=np.where(log["participant"] > 25, "b", "a")).to_csv(
            "answers.csv", index=False
        )
        _, printed = run(planned.command.removeprefix("choicepower") + " --folds 0 --jobs 1 --json")
        effects = json.loads(printed)["effects"]
        ends = {k: next(iter(x.values()))["interval"] for k, x in effects.items()}
        detected.append(ends["learning_rate"][0] > 0 or ends["learning_rate"][1] < 0)
        covered.append([ends[k][0] <= x <= ends[k][1] for k, x in shifts.items()])
    for each, rate in zip(shifts, np.mean(covered, axis=0), strict=True):
        measured(each, rate)
    stated = measured("stated power", planned.lengths[0].power[25])
    assert abs(stated - measured("found", np.mean(detected))) <= 0.06
    assert 0.87 <= np.mean(covered) <= 0.93
