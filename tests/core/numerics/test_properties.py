import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import choicepower as cp
from support.builders import TABLE_2, frame, sets

people = st.fixed_dictionaries({name: st.floats(*ends) for name, ends in TABLE_2.items()})
floors = st.sampled_from([0, 0.001])


def figures(problems):
    result = cp.screen(frame(problems), resolution=1)
    each = [(x.upd, x.effect_bits, x.spread) for x in result.parameters.values()]
    return [result.mpd, result.information.bits, *np.ravel(each)]


@given(sets(), people, people, floors)
def test_divergences_are_non_negative_and_zero_for_one_person(problems, true, other, floor):
    table = frame(problems)
    assert (cp.kl_divergence(table, true, other, floor=floor).to_frame()["bits"] >= 0).all()
    assert cp.kl_divergence(table, true, true, floor=floor).bits == 0
    assert (cp.mpd(table, floor=floor, resolution=1).to_frame()["bits"] >= 0).all()


@given(sets(), sets())
def test_mpd_adds_over_problems(first, second):
    one, two, both = (
        cp.mpd(frame(x), resolution=1, prior="broomell-bhatia").bits
        for x in (first, second, first + second)
    )
    assert both == pytest.approx(one + two, rel=1e-9, abs=1e-12)


@given(sets())
def test_swapping_options_reordering_and_splitting_branches_change_nothing(problems):
    def rewritten(gamble):
        (outcome, chance), *rest = gamble
        return [(outcome, chance / 4), *rest[::-1], (outcome, chance * 0.75)]

    changed = [(rewritten(b), rewritten(a)) for a, b in problems]
    assert figures(changed) == pytest.approx(figures(problems), rel=1e-5, abs=1e-9)


@given(sets(low=0))
def test_lambda_scores_zero_on_gains(problems):
    found = cp.screen(frame(problems), resolution=1).parameters["lambda"]
    assert (found.upd, found.effect_bits, found.d_prime, found.prd) == (0, 0, 0, None)
    assert (found.seen, found.verdict, found.expected_error) == (False, "not at all", None)


@pytest.mark.parametrize("floor", [0, 0.001])
def test_lambda_scores_zero_on_the_gains_of_a_mixed_set(floor):
    problems = [([(900, 0.4), (20, 0.6)], [(300, 1)]), ([(900, 0.4), (-200, 0.6)], [(30, 1)])]
    table = cp.screen(frame(problems), floor=floor).to_frame("problem")
    gain, mixed = table[table["parameter"] == "lambda"].itertuples()
    assert (gain.upd, gain.effect_bits, math.isnan(gain.prd)) == (0, 0, True)
    assert mixed.upd > 0.01


@given(sets(), st.sampled_from([1e-3, 1, 1e3]))
def test_mutual_information_never_exceeds_unfloored_mpd(problems, scale):
    result = cp.screen(frame(problems), floor=0, scale=scale, resolution=1)
    assert 0 <= result.information.bits <= result.mpd + 1e-12
    assert result.information.bits <= min(len(problems) + 0.3, result.information.ceiling)


EXTREMES = [
    ([(0, 1)], [(0, 1)]),
    ([(1e6, 1e-9), (0, 1 - 1e-9)], [(1, 1), (1e6, 0)]),
    ([(-1e6, 1 - 1e-9), (1e6, 1e-9)], [(0, 0), (-1e6, 1)]),
    ([(1e6, 1)], [(-1e6, 0.5), (0, 0.5)]),
]


@pytest.mark.parametrize("floor", [0, 0.001])
@pytest.mark.parametrize(
    "option",
    [
        {},
        {"weighting": "tversky-kahneman", "choice": "probit"},
        {"weighting": "goldstein-einhorn"},
        {"weighting": "linear", "lapse": True},
        {"weighting": "prelec2", "separate": "both", "choice": "probit", "lapse": True},
    ],
)
def test_extreme_outcomes_and_probabilities_give_numbers(option, floor):
    result = cp.screen(frame(EXTREMES), option=option, floor=floor, resolution=1)
    columns = ["mpd", "mpd_error", "upd", "upd_error", "effect_bits", "effect_bits_error"]
    assert np.isfinite(result.to_frame("problem")[columns]).all().all()
    assert np.isfinite(result.to_frame()[["spread", "spread_error"]]).all().all()
    assert None not in result.to_dict()["information"].values()
    assert "NaN" not in json.dumps(result.to_dict())
