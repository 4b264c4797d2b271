"""Two-parameter discount functions, the area under each curve, and the ITCH heuristic."""

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import quad
from scipy.special import softmax

import choicepower as cp
from choicepower.registry.discovery import installed
from support.functions import predictions
from support.logistic import logistic_regression

FACTORS = {
    "exponential": lambda t, k, s: np.exp(-k * t),
    "hyperbolic": lambda t, k, s: 1 / (1 + k * t),
    "quasi-hyperbolic": lambda t, k, s: np.where(t > 0, s * np.exp(-k * t), 1),
    "generalised-hyperbolic": lambda t, k, s: (1 + k * t) ** -s,
    "constant-sensitivity": lambda t, k, s: np.exp(-((k * t) ** s)),
}
KIRBY = cp.datasets.load("kirby-1999").to_frame()
NOW, LATER, DELAY = KIRBY[["a_amount", "b_amount", "b_delay"]].to_numpy(float).T
CHOSE_NOW = np.random.default_rng(0).logistic(size=27) < 0.15 * (NOW - LATER / (1 + 0.02 * DELAY))
ANSWERS = KIRBY.assign(choice=np.where(CHOSE_NOW, "A", "B"))
ITCH = {"beta_i": -1, "beta_xa": 0.01, "beta_xr": 3, "beta_ta": -0.1, "beta_tr": -0.5}


@pytest.mark.parametrize("model", ["generalised-hyperbolic", "constant-sensitivity"])
def test_it_is_its_equation(model):
    found = predictions(model, KIRBY, k=0.02, s=0.4, epsilon=2)
    assert found == pytest.approx(2 * (NOW - LATER * FACTORS[model](DELAY, 0.02, 0.4)))


@pytest.mark.parametrize("model", FACTORS)
def test_the_area_is_the_integral_anywhere_within_the_bounds(model):
    k, s = (x.ravel() for x in np.meshgrid([0, 1e-6, 0.02, 100], [0.01, 0.4, 1, 2, 20]))
    arrays = cp.datasets.load("kirby-1999").arrays
    (area,) = installed().models.create(model).derived(arrays, {"k": k, "s": s, "beta": s})

    def integral(k, s):
        # In the logarithm of the delay, even the steepest function is smooth.
        return quad(lambda u: np.exp(u) * FACTORS[model](186 * np.exp(u), k, s), -40, 0, limit=99)

    assert area.values == pytest.approx([integral(*x)[0] for x in zip(k, s, strict=True)], rel=2e-3)


def test_the_areas_posterior_against_plain_importance_sampling():
    priors = {"k": "log:0.001:1", "s": (0.2, 2)}
    how = {"prior": priors, "fix": {"epsilon": 0.15}, "folds": 0}
    fit = cp.fit(ANSWERS, "generalised-hyperbolic", **how)
    k, s = (
        x.reshape(-1, 1) for x in np.meshgrid(np.geomspace(0.001, 1, 200), np.linspace(0.2, 2, 90))
    )
    factor = FACTORS["generalised-hyperbolic"]
    log_odds = 0.15 * (NOW - LATER * factor(DELAY, k, s)) * (2 * CHOSE_NOW - 1)
    weights = softmax(-np.logaddexp(0, -log_odds).sum(axis=1))
    areas = factor(np.arange(186) + 0.5, k, s).mean(axis=1)
    ends = np.quantile(areas, [0.05, 0.95], weights=weights, method="inverted_cdf")
    (row,) = fit.to_frame().to_dict("records")
    wanted = [weights @ areas, np.cov(areas, aweights=weights) ** 0.5, *ends]
    assert [row[f"auc{x}"] for x in ("", "_se", "_low", "_high")] == pytest.approx(wanted, abs=0.01)
    assert fit.to_dict()["participants"][0]["derived"]["auc"]["estimate"] == row["auc"]
    assert "delay of 186 days" in " ".join(repr(fit).split())


def test_the_area_of_a_maximum_follows_from_the_rate():
    weeks = ANSWERS.assign(b_delay=DELAY / 7)
    (unit,) = cp.fit(weeks, "hyperbolic:delay_unit=weeks", estimator="mle", folds=0).participants
    k = np.array([unit.estimates["k"], *unit.intervals["k"][::-1]]) * 186 / 7
    found = unit.derived["auc"]
    assert [found.estimate, *found.interval] == pytest.approx(np.log1p(k) / k)
    slope = (np.log1p(k[0]) / k[0] - 1 / (1 + k[0])) / unit.estimates["k"]
    assert found.standard_error == pytest.approx(slope * unit.standard_errors["k"], rel=1e-4)


def test_an_area_that_the_answers_hide_gets_no_number():
    # With both options delayed, beta only scales the sensitivity.
    delayed = ANSWERS.assign(a_delay=1)
    found = cp.fit(delayed, "quasi-hyperbolic", estimator="mle", folds=0).participants[0].derived
    assert found["auc"].estimate is None and "confounded" in found["auc"].flags


def test_itch_favours_the_same_option_on_either_side():
    rows = [[10, 1, 30, 3], [30, 3, 10, 1], [-10, 1, -30, 3], [10, 0, 30, 0], [0, 0, 0, 0]]
    table = pd.DataFrame(rows, columns=["a_amount", "a_delay", "b_amount", "b_delay"])
    waiting = -1 + 0.2 + 3 - 0.2 - 0.5
    wanted = [-waiting, waiting, 1 + 0.2 + 3 + 0.2 + 0.5, -3.2, 0]
    assert predictions("itch", table, **ITCH) == pytest.approx(wanted)


def test_itchs_population_follows_the_unit_of_delay():
    day, week = (
        installed().models.create(f"itch:delay_unit={x}").populations["default"].priors["beta_ta"]
        for x in ("days", "weeks")
    )
    for each, other in ((day, week), (day.widened(), week.widened())):
        assert 7 * np.array(each.usual_range) == pytest.approx(other.usual_range, rel=0.01)


def test_itch_is_the_logistic_regression_of_its_paper(shared):
    table = pd.read_csv(shared("ericson2015/Ericson_et_al_2015.csv"))[:2500].dropna()
    x1, t1, x2, t2 = table[["X1", "T1", "X2", "T2"]].to_numpy().T
    terms = [x1**0, x2 - x1, 2 * (x2 - x1) / (x1 + x2), t2 - t1, 2 * (t2 - t1) / (t1 + t2)]
    weights, deviance = logistic_regression(np.transpose(terms), table["LaterOptionChosen"])
    data = cp.Data(table, codes="0=A,1=B")
    fit = cp.fit(data, "itch:delay_unit=weeks", pooled=True, folds=0)
    assert [fit.participants[0].estimates[name] for name in ITCH] == pytest.approx(weights, 0.01)
    assert fit.deviance == pytest.approx(deviance, abs=0.01)
