import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit, logit

import choicepower as cp
from choicepower_plugins.cpt import CPT
from support import equations
from support.builders import SMALL, frame, sets

WEIGHTS = {
    "linear": lambda p, gamma, eta: p,
    "prelec": lambda p, gamma, eta: np.exp(-((-np.log(p)) ** gamma)),
    "prelec2": lambda p, gamma, eta: np.exp(-eta * (-np.log(p)) ** gamma),
    "tversky-kahneman": lambda p, g, eta: p**g / (p**g + (1 - p) ** g) ** (1 / g),
    "goldstein-einhorn": lambda p, g, eta: eta * p**g / (eta * p**g + (1 - p) ** g),
}
PERSON = {"alpha": 0.8, "gamma": 0.6, "lambda": 2, "epsilon": 0.4}


def predict(problems, theta, **option):
    model = CPT(**option)
    columns = {name: np.reshape(values, (-1, 1)).astype(float) for name, values in theta.items()}
    return model.predict(model.prepare(cp.read_problems(frame(problems)).arrays), columns)


@pytest.mark.parametrize("weighting", WEIGHTS)
@given(problems=sets(), separate=st.sampled_from(["none", "value", "weighting", "both"]))
def test_every_form_equals_its_equations(weighting, problems, separate):
    rng = np.random.default_rng(0)
    parameters = CPT(weighting, separate).declared
    theta = {each.name: rng.uniform(*each.prior, 5) for each in parameters}

    def weigh(p, theta, loss):
        shape = [theta.get(f"{k}_loss" if loss else k, theta.get(k)) for k in ("gamma", "eta")]
        return WEIGHTS[weighting](p, *shape)

    found = predict(problems, theta, weighting=weighting, separate=separate)
    assert found == pytest.approx(equations.log_odds(problems, theta, weigh), abs=1e-9)


def test_the_parameters_of_each_form():
    def names(**option):
        return " ".join(each.name for each in CPT(**option).parameters)

    assert names() == "alpha gamma lambda epsilon"
    assert names(weighting="linear", separate="both") == "alpha alpha_loss lambda epsilon"
    assert names(separate="weighting", lapse=True) == "alpha gamma gamma_loss lambda epsilon lapse"
    assert len(names(weighting="prelec2", separate="both").split()) == 8


def test_prelecs_function_passes_through_one_over_e():
    problem = ([(1, np.exp(-1)), (0, 1 - np.exp(-1))], [(0, 1)])
    found = predict([problem], {**PERSON, "gamma": [0, 0.1, 1, 3], "epsilon": 1})
    assert found == pytest.approx(np.exp(-1))


def test_tversky_kahneman_weights_rise_over_their_default_prior():
    problems = [([(1, p / 200), (0, 1 - p / 200)], [(0, 1)]) for p in range(201)]
    lowest = CPT("tversky-kahneman").parameters[1].prior.support[0]
    at_lowest, below = predict(
        problems, {**PERSON, "gamma": [lowest, 0.25]}, weighting="tversky-kahneman"
    )
    assert (np.diff(at_lowest) > 0).all()
    assert not (np.diff(below) > 0).all()


@pytest.mark.parametrize("chances", [[0.1] * 10, [0.7, 0.2, 0.1], [0.3333333] * 3])
def test_a_sum_that_should_be_one_is_weighted_as_one(chances):
    assert np.cumsum(chances)[-1] != 1
    split = ([(100, chance) for chance in chances], [(100, 1)])
    assert predict([split], {**PERSON, "gamma": 0.02}) == 0


def test_a_tiny_chance_of_missing_out_keeps_its_digits():
    found = predict([([(1, 1 - 1e-12), (0, 1e-12)], [(0, 1)])], {**PERSON, "gamma": 0.1})
    assert found == pytest.approx(0.4 * np.exp(-(1e-12**0.1)), rel=1e-10)


def test_probit_and_lapses():
    difference = predict(SMALL, PERSON)
    assert predict(SMALL, PERSON, choice="probit") == pytest.approx(
        logit(stats.norm.cdf(difference))
    )
    lapsing = predict(SMALL, {**PERSON, "lapse": 0.2}, lapse=True)
    assert expit(lapsing) == pytest.approx(0.1 + 0.8 * expit(difference))


def test_probit_and_lapses_where_probabilities_round_to_one():
    sure = [([(1e4, 1)], [(0, 1)])]
    theta = {**PERSON, "alpha": 1, "epsilon": 1}
    assert predict(sure, theta, choice="probit") == pytest.approx(1e8 / 2, rel=1e-6)
    found = predict(sure, {**theta, "lapse": [0, 0.02, 1]}, lapse=True)
    assert found[:, 0] == pytest.approx([1e4, np.log(99), 0])


@pytest.mark.parametrize("weighting", WEIGHTS)
@given(
    problems=sets(-30, 30),
    separate=st.sampled_from(["none", "both"]),
    choice=st.sampled_from(["logit", "probit"]),
    lapse=st.booleans(),
    noise=st.sampled_from(["absolute", "relative"]),
)
def test_derivatives_equal_differences(weighting, problems, separate, choice, lapse, noise):
    model, rng = CPT(weighting, separate, choice, lapse, noise=noise), np.random.default_rng(1)
    prepared = model.prepare(cp.read_problems(frame(problems)).arrays)
    theta = {each.name: rng.uniform(*each.prior, (4, 1)) for each in model.declared}
    table, slopes = model.predict_with_slopes(prepared, theta, list(theta))
    assert (table == model.predict(prepared, theta)).all()
    for name, slope in zip(theta, slopes, strict=True):
        up, down = (
            model.predict(prepared, {**theta, name: theta[name] + h}) for h in (1e-6, -1e-6)
        )
        assert np.broadcast_to(slope, table.shape) == pytest.approx(
            (up - down) / 2e-6, rel=1e-4, abs=1e-5
        )
