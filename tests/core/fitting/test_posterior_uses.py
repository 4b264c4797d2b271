"""Leave-one-out cross-validation, draws for ArviZ, predictive checks and each trial's figures."""

import re
from functools import cache
from pathlib import Path

import arviz_stats
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import xarray
from bs4 import BeautifulSoup
from scipy import stats
from scipy.special import expit, log_expit, logsumexp

import choicepower as cp
from choicepower.fitting.posterior.pointwise import LeaveOneOut
from support import equations, people

ARRAYS = people.random_problems(24, np.random.default_rng(0))
HELD = {"gamma": 0.7, "lambda": 1.5, "epsilon": 0.2}


@cache
def choices(count=6):
    rng = np.random.default_rng(1)
    chances = people.chances(people.realistic(count, ARRAYS, rng), ARRAYS)
    return people.as_table(ARRAYS, rng.random(chances.shape) < chances).reset_index(drop=True)


def test_leaving_out_by_importance_sampling_gives_the_exact_predictions():
    table, grid = choices(3), np.linspace(0.01, 3, 3000)
    models = {
        "one": {"model": "cpt", "fix": HELD},
        "two": {"model": "cpt", "fix": HELD | {"lambda": 4}},
    }
    found = cp.compare_models(table, models, folds=0)
    by_person = found.to_frame("participant").pivot_table("elpd", "participant", "model")
    median, deviation = map(float, re.findall(r"[\d.]+", found.fits["one"].method.prior["alpha"]))
    log_prior = stats.lognorm(deviation, scale=median).logpdf(grid)
    signs = np.where(table["choice"] == "A", 1, -1).reshape(3, 1, -1)
    for label, aversion in (("one", 1.5), ("two", 4)):
        theta = np.column_stack([grid, *np.outer([0.7, aversion, 0.2], 1 + 0 * grid)])
        each = log_expit(signs * people.log_odds(theta, *people.ranked(ARRAYS)))
        whole = each.sum(axis=2, keepdims=True) + log_prior[:, None]
        exact = logsumexp(whole, axis=1) - logsumexp(whole - each, axis=1)
        assert by_person[label].to_numpy() == pytest.approx(exact.sum(axis=1), abs=0.15)
    assert sum(x.high_pareto_k for x in found.models.values()) > 0
    assert found.best == by_person.sum().idxmax() and f"{found.best} predicts" in repr(found)
    differences = by_person["two"] - by_person["one"]
    *_, worst = found.models.values()
    assert worst.elpd_difference_error >= np.sqrt(3) * differences.std() - 1e-9
    assert found.to_latex().count("\\\\") == 3 and "SE of difference" in found.to_latex()


def test_a_tally_is_left_out_one_answer_at_a_time():
    rows = choices().drop(columns="participant")
    tally = rows.assign(a_count=rows["choice"] == "A", b_count=rows["choice"] == "B").drop(
        columns="choice"
    )
    tally = tally.groupby(list(tally.columns[:-2]), as_index=False).sum()
    one, other = (
        cp.compare_models(x, ["eu", "dft"], pooled=True, folds=0).models["eu"]
        for x in (rows, tally)
    )
    assert (other.elpd, other.elpd_error) == pytest.approx((one.elpd, one.elpd_error), abs=0.01)


def test_saved_draws_give_arviz_the_same_figures(run, quick_chains):
    choices().eval("arm = participant % 2").replace({"arm": {0: "<b>x", 1: "=1+1"}}).to_csv(
        "a.csv", index=False
    )
    files = "--save-draws d.nc --save-effects e.csv --save-trials t.csv"
    files += " --save-checks c.csv --report r.html"
    assert run(f"fit a.csv --model eu --effects arm --folds 0 {files}")[0] == 0
    with xarray.open_datatree("d.nc") as tree:
        effects = pd.read_csv("e.csv").set_index("parameter")
        assert tree.posterior["alpha_effect"].mean().item() == pytest.approx(
            effects.loc["alpha", "estimate"]
        )
        theirs = arviz_stats.loo(tree, pointwise=True, reff=1)
        varies = np.ptp(tree.log_likelihood["answer"].to_numpy(), axis=(0, 1)) > 0.1
    ours = LeaveOneOut.of(cp.fit("a.csv", "eu", effects="arm", folds=0)._posterior)
    assert ours.elpd == pytest.approx(theirs.elpd_i.to_numpy(), abs=0.003)
    assert ours.pareto_k[varies] == pytest.approx(theirs.pareto_k.to_numpy()[varies], abs=0.01)
    page = BeautifulSoup(Path("r.html").read_text(encoding="utf-8"), "html.parser")
    assert len(page.find_all("img")) == 4 and "arm <b>x" in [x.text for x in page.find_all("td")]
    for words in (
        f"{effects.loc['alpha', 'estimate']:.3g}",
        "largest R-hat",
        "u(x) = sign(x)",
        "Bayesian Analysis, 8",
    ):
        assert words in page.text
    assert (
        "'=1+1" in pd.read_csv("t.csv")["arm"].tolist() and len(pd.read_csv("c.csv")) == 24 + 6 + 2
    )


def test_checks_pass_a_true_model_and_catch_a_wrong_one():
    table = choices(60).eval("half = participant % 2")
    right, wrong = (
        cp.fit(table, x, folds=0).check("half") for x in ("cpt", "cpt:weighting=linear")
    )
    assert right.coverage["problem"].outside <= 3 < wrong.coverage["problem"].outside
    assert right.coverage["participant"].outside <= 6
    observed = (table["choice"] == "A").groupby(table["half"]).mean()
    assert right.to_frame("group")["observed"].tolist() == pytest.approx(observed.tolist())
    assert " against " in right.to_frame("problem")["label"][0] and "largest misses" in repr(wrong)


def test_each_trial_has_the_values_and_probabilities_of_its_persons_estimates():
    table = choices(2).assign(onset=np.arange(48).astype(str))
    # Each person's own stake must not leak into the values.
    table.loc[table["participant"] == 1, table.filter(like="_x").columns] *= 10
    fit = cp.fit(table, folds=0)
    trials = fit.trials()
    assert trials["onset"].tolist() == list(range(48))
    for row in trials.to_dict("records"):
        theta = fit.participants[int(row["participant"])].estimates
        a, b = (
            equations.value([(row[f"{x}_x{k}"], round(row[f"{x}_p{k}"], 2)) for k in "12"], theta)
            for x in "ab"
        )
        assert (row["subjective_value_a"], row["subjective_value_b"]) == pytest.approx((a, b))
        assert row["probability_a"] == pytest.approx(expit(theta["epsilon"] * (a - b)))
        assert row["probability_of_choice"] == pytest.approx(
            row[f"probability_{row['choice'].lower()}"]
        )
    value, weight = fit.plot_functions().axes
    x, y = weight.lines[1].get_data()
    assert y[1:-1] == pytest.approx(equations.prelec(x[1:-1], fit.participants[0].estimates, False))
    assert value.lines[1].get_ydata()[-1] == pytest.approx(1)
    plt.close("all")


@pytest.mark.parametrize(
    ("problems", "model", "settings"),
    [
        ("random-gains:size=12", "eu:utility=exponential", {}),
        ("random-mixed:size=12", "tax", {}),
        ("kirby-1999", "quasi-hyperbolic", {}),
        ("random-social:size=12", "fehr-schmidt", {}),
        ("random-gains:size=12,options=3", "cpt", {}),
        ("random-gains:size=12,options=1", "eu:answer=equivalent", {}),
        ("hertwig-2004", "natural-mean", {"samples": 3}),
    ],
)
def test_every_sort_of_model_has_trials_checks_and_methods(problems, model, settings):
    fit = cp.fit(cp.simulate(problems, model, people=2, **settings), model, folds=0)
    trials, page = fit.trials(), cp.fit_report(fit)
    assert len(trials) == fit.choices and page.check.coverage["participant"].checked == 2
    if "probability_b" in trials:
        sensitivity = fit.to_frame().filter(regex="^(epsilon|sigma|sensitivity)$").to_numpy()
        gaps = trials.eval("subjective_value_a - subjective_value_b").to_numpy().reshape(2, -1)
        odds = trials.eval("log(probability_a / probability_b)")
        assert (sensitivity * gaps).ravel() == pytest.approx(odds.to_numpy(), abs=1e-6)
    assert "V" in page.methods and "noise=" not in page.methods
    assert all(
        len(x.lines) > 2
        for x in (fit.plot_functions().axes if "functions" in page._plots() else ())
    )
    plt.close("all")


def test_several_columns_of_by_stay_several_columns(run):
    choices(2).eval("wave = index % 2").to_csv("a.csv", index=False)
    line = "compare-models a.csv --model eu --model dft --by participant,wave --folds 0 --out"
    assert run(f"{line} o.csv")[0] == run(f"{line} o.tex")[0] == 0
    keys = pd.read_csv("o.csv")[["participant", "wave"]].drop_duplicates()
    assert keys.to_numpy().tolist() == [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert Path("o.tex").read_text().count("\\\\") == 3


def test_the_subjective_values_of_ibl_are_its_blended_values():
    """PyIBL and SpeedyIBL agree on these, at a temperature of 1."""
    log = pd.DataFrame({"trial": range(1, 5), "option": list("AABA"), "outcome": [4, 0, 3, 4]})
    log = log.assign(participant=1, problem=1, choice="B")
    (row,) = (
        cp.fit(log, "ibl", fix={"d": 0.5, "sigma": 0.5**0.5}, option={"sensitivity": True}, folds=0)
        .trials()
        .to_dict("records")
    )
    assert (row["subjective_value_a"], row["subjective_value_b"]) == pytest.approx((2.8882948, 3))
