"""`power` against the rate at which its printed command detects the effect, in independently
simulated studies. The same fits give the coverage of the effects' 90% intervals."""

import json

import numpy as np
import pytest

import choicepower as cp
from support import people, studies

STUDIES, RETEST = 400, 0.7
ARRAYS = people.random_problems(45, np.random.default_rng(17))
PROBLEMS = people.as_table(ARRAYS, np.ones((1, 45), bool)).drop(columns=["participant", "choice"])
POPULATION = {
    name: f"log-normal({median}, {deviation})"
    for name, median, deviation in zip(
        studies.FITTED, people.MEDIANS, people.DEVIATIONS, strict=True
    )
}
GAMMA, LAMBDA = people.MEDIANS[1:3]
SHIFTS = {
    "difference": np.log([1, 1, 1 + 0.5 / LAMBDA, 0.5]),
    "change": np.log([1, 1 + 0.2 / GAMMA, 1, 1]),
    "correlation": np.array([0, 0.5 * people.DEVIATIONS[1] / 10, 0, 0]),
}
CASES = {
    "difference": (
        {"difference": {"lambda": 0.5}, "group_ratio": {"consistency": 0.5}, "people": 25},
        lambda rng: studies.two_groups(25, SHIFTS["difference"], ARRAYS, rng),
    ),
    "change": (
        {"change": {"gamma": 0.2}, "retest": RETEST, "people": 24},
        lambda rng: studies.two_sessions(24, SHIFTS["change"], RETEST, ARRAYS, rng),
    ),
    "correlation": (
        {"correlation": {"gamma": 0.5}, "people": 50},
        lambda rng: studies.with_a_score(50, 1, 0.5, ARRAYS, rng),
    ),
}


@pytest.mark.parametrize("design", CASES)
def test_power_and_coverage(design, measured, run, short_chains):
    settings, simulate = CASES[design]
    planned = cp.power(PROBLEMS, prior=POPULATION, keep=45, significance=0.1, **settings)
    (name,), detected, covered = settings[design], [], []
    for number in range(STUDIES):
        simulate(np.random.default_rng([17, number])).to_csv("answers.csv", index=False)
        _, printed = run(planned.command.removeprefix("choicepower") + " --folds 0 --jobs 1 --json")
        effects = json.loads(printed)["effects"]
        ends = {k: next(iter(x.values()))["interval"] for k, x in effects.items()}
        detected.append(ends[name][0] > 0 or ends[name][1] < 0)
        low, high = np.transpose([ends[k] for k in studies.FITTED])
        covered.append((low <= SHIFTS[design]) & (SHIFTS[design] <= high))
    for each, rate in zip(studies.FITTED, np.mean(covered, axis=0), strict=True):
        measured(each, rate)
    stated = measured("stated power", planned.lengths[0].power[settings["people"]])
    found, coverage = measured("found", np.mean(detected)), measured("coverage", np.mean(covered))
    assert abs(stated - found) <= 0.05
    assert 0.87 <= coverage <= 0.93
