"""The measures know only the interfaces: other models and responses go through unchanged."""

import numpy as np
import pytest

import choicepower as cp
from support.builders import frame
from support.models import Line, PowerUtility, PowerUtilityOfK

GAINS = cp.datasets.load("random-gains", size=8, largest=20)
COLUMNS = ["upd", "prd", "effect_bits"]


def test_a_plain_model_equals_the_same_form_of_cpt():
    plain = cp.screen(GAINS, PowerUtility)
    prior = {"alpha": (0.2, 1), "epsilon": (0, 2)}
    form = {"option": {"weighting": "linear"}, "fix": {"lambda": 1}}
    cpt = cp.screen(GAINS, prior=prior, delta={"alpha": 0.08, "epsilon": 0.2}, **form)
    columns = [*COLUMNS, "spread", "delta"]
    assert plain.to_frame()[columns].to_numpy() == pytest.approx(cpt.to_frame()[columns], rel=1e-5)


@pytest.mark.parametrize("alt_prior", [None, {"rho": (0.5, 1.2)}, {"beta": "poisson(1)"}])
def test_two_options_as_one_of_k_equal_the_binary_result(alt_prior):
    binary, of_k = (
        cp.screen(GAINS, model, floor=0, alt_prior=alt_prior, resolution=1)
        for model in (PowerUtility, PowerUtilityOfK)
    )
    assert of_k.to_frame()[COLUMNS].to_numpy() == pytest.approx(binary.to_frame()[COLUMNS], 1e-4)
    assert of_k.information.bits == pytest.approx(binary.information.bits, abs=0.15)


def test_a_gaussian_response_gives_equation_9():
    one = frame([([(1, 1)], [(0, 1)])])
    found = cp.screen(one, Line, fix={"intercept": 0}, delta={"slope": 4}).parameters["slope"]
    assert found.effect_bits == pytest.approx(4**2 / (2 * np.log(2)))
    assert found.d_prime == pytest.approx(4)
    assert (found.hit_rate, found.false_alarm_rate) == pytest.approx((0.97725, 0.02275), abs=1e-5)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda table: table * np.nan, "power predicted NaN"),
        (lambda table: table.T, "power returned shape"),
        (lambda table: table[:, :1], "power returned shape"),
        (lambda table: table[:1], "power returned shape"),
    ],
)
def test_a_broken_model_is_named(damage, message):
    class Broken(PowerUtility):
        def predict(self, problems, theta):
            return damage(super().predict(problems, theta))

    with pytest.raises(cp.PluginError, match=message):
        cp.screen(GAINS, Broken)
