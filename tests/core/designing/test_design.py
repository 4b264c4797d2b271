from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import choicepower as cp
from choicepower_plugins.gambles.space import GambleSpace
from support import reliability
from support.builders import frame
from support.models import PowerUtility

QUICK = {"effort": 0.05, "people": 0}


def gambles(result):
    arrays = result.as_problems().arrays
    rows = zip(arrays["outcomes"].tolist(), arrays["probabilities"].tolist(), strict=True)
    return [
        [sorted((x, p) for x, p in zip(*each, strict=True) if p) for each in zip(*row, strict=True)]
        for row in rows
    ]


def dominated(a, b):
    leads = [sum(p for x, p in a if x >= t) - sum(p for x, p in b if x >= t) for t, _ in a + b]
    return min(leads) > -1e-9 or max(leads) < 1e-9


def nearly_equal(first, second):
    largest = max(abs(x) for gamble in first + second for x, _ in gamble)
    return any(
        list(map(len, first)) == list(map(len, other))
        and (np.abs(np.vstack(first) - np.vstack(other)) <= [0.1 * largest, 0.05]).all()
        for other in (second, second[::-1])
    )


def test_thirty_problems_are_reliable_and_fit_to_be_run():
    result = cp.design(30, outcomes=(-1000, 1000), effort=0.3, people=0)
    arrays, listing = result.as_problems().arrays, result.to_frame("listing")
    # The published set of 138 reaches 0.70 with these people.
    found, unanimous = reliability.of_gambles(arrays, "rieskamp-2008", people=1000)
    assert found > 0.69 and unanimous <= 0.15
    amounts = Counter(x for own in np.abs(arrays["outcomes"]) for x in np.unique(own) if x)
    assert max(amounts.values()) <= 10 and min(result.categories.values()) >= 1
    assert (arrays["probabilities"] * 20).round(9).tolist() == (
        arrays["probabilities"] * 20
    ).round().tolist()
    assert listing["a_share"].between(0.1, 0.9).all()
    problems = gambles(result)
    assert not any(dominated(*problem) for problem in problems)
    assert not any(nearly_equal(*pair) for pair in combinations(problems, 2))


@settings(max_examples=8)
@given(
    low=st.sampled_from([-40, 0, 12]),
    step=st.sampled_from([0.1, 1, 5]),
    chance_step=st.sampled_from([0.01, 0.1, 0.25]),
    branches=st.integers(2, 3),
    sure=st.booleans(),
)
def test_constraints_hold(low, step, chance_step, branches, sure):
    space = {"outcome_step": step, "probability_step": chance_step, "branches": branches}
    result = cp.design(6, outcomes=(low, 63), sure=sure, max_payout=40, **space, **QUICK)
    for a, b in gambles(result):
        assert (len({x for x, _ in a}), len({x for x, _ in b})) == (
            branches,
            1 if sure else branches,
        )
        assert not dominated(a, b)
        for gamble in (a, b):
            x, p = np.transpose(gamble)
            assert low <= x.min() and x.max() <= 63 and x @ p <= 40
            assert p.sum() == pytest.approx(1)
            for counted in (x / step, p / chance_step):
                assert counted == pytest.approx(counted.round())


@pytest.mark.parametrize(
    "quota", [{"gain": 2, "loss": 5}, {"gain": 0.2, "loss": 0.5, "mixed": 0.3}]
)
def test_quotas(quota):
    result = cp.design(10, outcomes=(-50, 50), quota=quota, **QUICK)
    signs = [{np.sign(x) for x, _ in a + b} - {0} for a, b in gambles(result)]
    assert [signs.count(each) for each in ({1}, {-1}, {1, -1})] == [2, 5, 3]
    assert dict(result.categories) == {"gain": 2, "loss": 5, "mixed": 3}


def test_a_pool_with_a_filter_keeps_its_columns_and_drops_repeats_and_dominance():
    useful, twin = ([(9, 0.5), (1, 0.5)], [(4, 1)]), ([(4, 1)], [(1, 0.52), (9.2, 0.48)])
    others = [
        ([(9, 1)], [(1, 1)]),
        ([(3, 0.1), (0, 0.9)], [(1, 1)]),
        ([(7, 0.8), (0, 0.2)], [(5, 1)]),
    ]
    pool = frame([useful, twin, *others]).assign(wave=["1", "1", "1", "1", "2"])
    result = cp.design(2, PowerUtility, pool=pool, filter="wave == 1", require=[2], people=0)
    assert result.to_frame().sort_values("problem")[["problem", "wave"]].values.tolist() == [
        ["2", "1"],
        ["4", "1"],
    ]
    with pytest.raises(cp.InputError, match=r"only 3 of 4 problems.*80.0% meet no dominated"):
        cp.design(4, PowerUtility, pool=pool)


def test_a_filter_applies_to_new_problems_too():
    result = cp.design(
        5, PowerUtility, outcomes=(0, 20), filter=lambda x: x["a_p1"] == 0.5, **QUICK
    )
    assert (result.to_frame()["a_p1"] == 0.5).all()


def test_balancing_protects_against_a_wrong_prior():
    noisy, sharp = ({"prior": {"beta": ends}} for ends in ((0.005, 0.02), (2, 5)))
    settings = {"outcomes": (0, 1000), "effort": 0.1, "people": 0, "fix": {"rho": 1}}

    def spread(result):
        return cp.screen(result, PowerUtility, fix={"rho": 1}, **noisy).parameters["beta"].spread

    alone, balanced = (
        cp.design(20, PowerUtility, balance=x, **sharp, **settings) for x in ((), noisy)
    )
    assert spread(balanced) < 0.9 * spread(alone)


def test_the_seed_alone_decides_the_result():
    one, two, other = (
        cp.design(4, outcomes="-9:9", seed=seed, jobs=jobs, **QUICK).to_dict()
        for seed, jobs in ((0, 1), (0, 2), (1, 2))
    )
    assert one == two != other


@given(st.integers(0, 100))
def test_neighbours_stay_on_the_grid(seed):
    space, rng = GambleSpace((-7, 9), 2, 0.2, 3, allow_dominated=True), np.random.default_rng(seed)
    moved = space.neighbours(space.random(50, rng), rng)
    assert all(flags.all() for flags in space.checks(moved).values())
    assert space.alike(moved, moved).diagonal().all()


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        ({}, "Give the range of outcomes"),
        ({"outcomes": (5, 1)}, "the low one first"),
        ({"outcomes": (0, 9), "outcome_step": 10}, "at most 1 outcomes, not 2"),
        ({"outcomes": (0, 9), "probability_step": 0.3}, "must divide 1"),
        ({"outcomes": (5, 9), "max_payout": 5}, "must be above that"),
        ({"outcomes": (0, 9), "quota": {"loss": 2}}, "only 0 of 2 loss problems"),
        ({"outcomes": (0, 9), "quota": {"gain": 4, "loss": 4}}, "come to 8 problems"),
        ({"outcomes": (0, 3), "outcome_step": 1, "probability_step": 0.5}, "only 1 of 6 problems"),
        ({"outcomes": (0, 9), "filter": "a_x1 > 9"}, "0.0% meet the filter"),
        ({"outcomes": (0, 9), "filter": "gain > 9"}, "The columns are problem, a_x1"),
        ({"outcomes": (0, 9), "shure": True}, "Did you mean 'sure'"),
        ({"outcomes": (0, 9), "model": "ibl"}, "add --samples"),
    ],
)
def test_contradictions_say_what_can_be_reached(constraints, message):
    with pytest.raises(cp.InputError, match=message):
        cp.design(6, **constraints, **QUICK)
