"""The power to detect a difference between two groups."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import stats

import choicepower as cp
from support.builders import frame
from support.models import Line, PowerUtility

GAINS = "random-gains:size=24,largest=20"


def test_power_is_that_of_the_t_test_where_estimates_are_normal():
    problems = frame([([(1, 1)], [(0, 1)])] * 4)
    settings = {"fix": {"slope": 0}, "keep": [1, 4], "people": [10, 40], "simulated": 8000}
    result = cp.power(
        problems, Line, difference={"intercept": 0.7}, bounds={"intercept": (-9, 9)}, **settings
    )

    def exact(people, variance):
        freedom = 2 * people - 2
        return stats.nct.sf(
            stats.t.isf(0.025, freedom), freedom, 0.7 * np.sqrt(people / 2 / variance)
        )

    for each, variance in zip(result.lengths, (2, 1.25, 1), strict=True):
        assert dict(each.power) == pytest.approx(
            {n: exact(n, variance) for n in (10, 40)}, abs=0.03
        )
        low, high = each.people_range
        assert low <= 2 + np.argmax(exact(np.arange(2, 200), variance) >= 0.8) <= high < 1.2 * low
    assert "intercept known" in repr(result) and len(result.plot().axes[0].lines) == 4
    plt.close("all")


def test_without_a_difference_the_power_is_the_significance():
    result = cp.power(GAINS, PowerUtility, difference={"rho": 0}, keep=24, people=50, simulated=300)
    assert [each.people for each in result.lengths] == [None, None]
    assert result.lengths[0].power[50] == pytest.approx(0.05, abs=0.012)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cp.power(GAINS, difference={"lambda": 1}, simulated=100), "lambda is unseen"),
        (lambda: cp.power(GAINS, difference={"alpha": -0.9}), "leaves its domain"),
    ],
)
def test_bad_settings(call, message):
    with pytest.raises(cp.InputError, match=message):
        call()
