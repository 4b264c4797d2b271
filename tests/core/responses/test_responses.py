"""Three options, and numeric answers, through every measure, estimator and criterion."""

import math

import numpy as np
import pandas as pd
import pandera.pandas as pa
import pytest
from scipy import stats
from scipy.special import log_softmax

import choicepower as cp
from choicepower.registry.discovery import installed
from support.builders import frame
from support.functions import power, predictions

POINTS = pa.DataFrameSchema({"x": pa.Column(float, pa.Check.in_range(-5, 5))})
XS = pd.DataFrame({"x": np.linspace(-3, 5, 17)})
THREE = cp.datasets.load("random-mixed", size=30, largest=12, options=3)
LADDER = frame(
    ([(40, 0.5), (0, 0.5)], [(30, 0.6), (0, 0.4)], [(sure, 1)]) for sure in np.geomspace(1, 20, 20)
)
QUICK = {"hierarchical": ":draws=100", "genetic": ":generations=15"}


@cp.model(slope=(-2, 2), level=(-2, 2), sigma=(0.2, 2), kind=POINTS, returns="gaussian")
def line(x, slope, level, sigma, offset=0):
    return slope * x + level + offset, sigma


class PowerOfK(power):
    response = cp.Categorical(2)


def test_two_options_as_one_of_k_equal_the_binary_result():
    problems = cp.datasets.load("random-mixed", size=20, largest=30)
    binary, of_k = (cp.screen(problems, model, resolution=1) for model in (power, PowerOfK))
    columns = ["upd", "prd", "effect_bits"]
    assert of_k.to_frame()[columns].values == pytest.approx(binary.to_frame()[columns], rel=1e-5)
    assert of_k.floor_share == pytest.approx(binary.floor_share) and binary.floor_share > 0.05
    choices = cp.simulate(problems, power, people=3)
    fits = [
        cp.fit(choices, model).to_frame().select_dtypes("number") for model in (power, PowerOfK)
    ]
    assert fits[1].values == pytest.approx(fits[0].values, rel=0.01, abs=1e-3, nan_ok=True)
    kept = [cp.prune(problems, model, keep=5, people=0).kept for model in (power, PowerOfK)]
    assert kept[0] == kept[1]


def test_a_gaussian_answer_gives_equation_9():
    held = {"level": 0, "sigma": 2}
    found = cp.screen(XS[-1:], line, fix=held, delta={"slope": 1.2}).parameters["slope"]
    assert (found.effect_bits, found.d_prime) == pytest.approx((3**2 / (2 * math.log(2)), 3))
    true = {"slope": 0, "level": 0, "sigma": 1}
    bits = cp.kl_divergence(XS[:1], true, {"level": 1, "sigma": 2}, line).bits
    assert bits == pytest.approx((math.log(2) + (1 + 1) / 8 - 0.5) / math.log(2))


def test_a_screen_of_numbers_is_the_same_far_from_zero():
    near, far = (cp.screen(XS[:6], line(offset=x), resolution=1) for x in (0, 3000))
    columns = ["upd", "effect_bits", "spread"]
    assert far.to_frame()[columns].values == pytest.approx(near.to_frame()[columns], rel=1e-3)
    assert (far.rank, far.confounded) == (3, near.confounded)


def test_the_fit_of_a_line_is_least_squares():
    table = cp.simulate(XS, line, people=1, fix={"slope": 1, "level": 0.5, "sigma": 0.1}).to_frame()
    table.loc[0, "answer"] = np.nan
    fit, wanted = (
        cp.fit(table, line, bounds={"sigma": (0.01, 9)}, estimator="mle"),
        stats.linregress(table.dropna()["x"], table.dropna()["answer"]),
    )
    residuals = (table["answer"] - wanted.slope * table["x"] - wanted.intercept).dropna()
    sigma, unit = residuals.std(ddof=0), fit.participants[0]
    assert list(unit.estimates.values()) == pytest.approx(
        [wanted.slope, wanted.intercept, sigma], abs=1e-3
    )
    assert unit.standard_errors["slope"] == pytest.approx(
        wanted.stderr * math.sqrt(14 / 16), rel=0.01
    )
    assert fit.deviance == pytest.approx(
        -2 * stats.norm.logpdf(residuals, 0, sigma).sum(), abs=1e-3
    )
    assert fit.deviance < 0 and (fit.missed, fit.accuracy) == (1, None)
    assert fit.cv_rmse > fit.rmse == pytest.approx(sigma, rel=1e-3) == fit.to_frame()["rmse"][0]
    group = cp.calibrate(table, line, bounds={"sigma": (0.01, 9)}).groups["all"]
    assert (-2 * group.log_likelihood, group.rmse) == pytest.approx(
        (fit.deviance, fit.rmse), abs=1e-3
    )


@pytest.mark.parametrize("name", installed().estimators.names())
def test_every_estimator_takes_both(name, quick_chains):
    settings = {"estimator": name + QUICK.get(name, ""), "people": 6}
    assert cp.recover(XS, line, **settings).parameters["slope"].rmse < 0.25
    assert (
        cp.recover(LADDER, power, cohort=20, fix={"beta": 1}, **settings).parameters["rho"].rmse
        < 0.2
    )


@pytest.mark.parametrize("name", installed().criteria.names())
def test_every_criterion_takes_both(name):
    held = {"level": 0, "sigma": 1}
    flat = {"model": line, "prior": {"slope": (0, 0.01)}, "fix": held}
    rivals = (flat, {"model": power, "fix": {"rho": 1}}) if name == "models" else ((), ())
    pool, blank = pd.DataFrame({"x": [0, 0.1, 5]}), [[(1, 1)]] * 3
    kept = cp.prune(pool, line, keep=1, criterion=name, rival=rivals[0], fix=held, people=0).kept
    assert kept in [("3",), *[("2",)] * (name == "interaction")]
    pool = frame([blank, [[(9, 0.5), (0, 0.5)], [(3, 1)], [(5, 0.7), (0, 0.3)]]])
    assert cp.prune(pool, power, keep=1, criterion=name, rival=rivals[1], people=0).kept == ("2",)


@pytest.mark.parametrize("criterion", ["spread", "information"])
def test_a_session_of_precise_numbers_has_the_exact_posterior(criterion, tmp_path):
    session = cp.Adaptive(
        XS, line, fix={"sigma": 0.02}, criterion=criterion, points=4000, max_trials=4
    )
    while not session.done:
        session.record(0.7 * session.next_problem()["x"] - 1)
    found = session.posterior()
    x = found.to_frame("answer")["x"]
    # An answer at 0 settles one parameter; one at 5 is the hardest to foresee.
    assert x[0] == {"spread": 0, "information": 5}[criterion]
    design = np.column_stack([x, np.ones(4)])
    exact = 0.02 * np.sqrt(np.linalg.inv(design.T @ design).diagonal())
    assert found.to_frame()["deviation"].tolist() == pytest.approx(exact, rel=0.15)
    assert found.to_frame()["mean"].tolist() == pytest.approx([0.7, -1], abs=0.003)
    session.save(tmp_path / "session.json")
    assert (
        cp.Adaptive.load(tmp_path / "session.json", line).posterior().to_dict() == found.to_dict()
    )


CPT = {"alpha": 0.7, "gamma": 0.6, "lambda": 2}


def test_cpt_among_three_options_agrees_with_its_pairs_and_its_equivalents():
    table = THREE.to_frame()
    values = predictions("cpt", table, epsilon=1, **CPT)
    assert values[:, 0] - values[:, 1] == pytest.approx(
        predictions("cpt", table.iloc[:, :9], epsilon=1, **CPT)
    )
    sure = predictions("cpt:answer=equivalent", table.iloc[:, :5], sigma=1, **CPT)[:, 0]
    assert np.where(sure < 0, -2, 1) * np.abs(sure) ** 0.7 == pytest.approx(values[:, 0])
    lapsing = predictions("cpt:lapse=true", table, epsilon=1, lapse=0.3, **CPT)
    assert np.exp(lapsing) == pytest.approx(0.7 * np.exp(log_softmax(values, axis=1)) + 0.1)


def test_letters_counts_and_rates_of_three_options_fit_alike():
    table = cp.simulate(THREE, power, people=20).to_frame()
    counts = pd.crosstab(table["problem"], table["choice"]).reindex(THREE.ids).values
    tables = [
        table,
        THREE.to_frame().assign(**{f"{x}_count": counts[:, k] for k, x in enumerate("abc")}),
        THREE.to_frame().assign(n=20, a_rate=counts[:, 0] / 20, c_rate=counts[:, 2] / 20),
    ]
    first, *others = (cp.fit(each, power, pooled=True, folds=0).deviance for each in tables)
    assert others == pytest.approx([first] * 2)
    with pytest.raises(cp.InputError, match="write A, B or C"):
        cp.fit(table.replace("C", "D"), power)


@pytest.mark.parametrize(
    ("problems", "model", "message"),
    [
        (THREE, "dft", "chooses among 2 options"),
        (THREE, "cpt:choice=probit", "takes two options"),
        (THREE, "cpt:answer=equivalent", "Keep only the a_ columns"),
        ("random-gains:options=1", "eu", "Add the b_ columns"),
    ],
)
def test_options_are_never_ignored(problems, model, message):
    with pytest.raises(cp.InputError, match=message):
        cp.screen(problems, model)
