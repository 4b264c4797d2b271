"""Each model against published values, or against a calculation that shares no code with it."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq, minimize
from scipy.special import expit

import choicepower as cp
from support.builders import frame, gambles
from support.functions import predictions


def equivalent(model, gamble, **values):
    form = f"{model}{',' if ':' in model else ':'}answer=equivalent"
    return predictions(form, frame([[gamble]]), sigma=1, **values)[0, 0]


def test_power_utility_switches_where_holt_and_laury_say():
    def lead(r, row):
        return predictions("eu", "holt-laury-2002", alpha=1 - r, epsilon=1)[row]

    # Their Table 3. It rounds 0.146 and -0.143 to a symmetric pair.
    printed = [-0.95, -0.49, -0.15, 0.15, 0.41, 0.68, 0.97]
    assert [brentq(lead, -2, 0.999, row) for row in range(1, 8)] == pytest.approx(
        printed, abs=0.008
    )


@given(gambles(st.integers(-100, 100)), st.floats(-0.1, 0.1).filter(lambda a: abs(a) > 1e-4))
def test_exponential_utility_is_its_equation(gamble, a):
    moment = sum(p * math.exp(-a * x) for x, p in gamble)
    found = predictions(
        "eu:utility=exponential", frame([(gamble, [(0, 1)])]), aversion=a, epsilon=2
    )
    assert found[0] == pytest.approx(2 * (1 - moment) / a, abs=1e-8)
    wanted = -math.log(moment) / a
    assert equivalent("eu:utility=exponential", gamble, aversion=a) == pytest.approx(
        wanted, abs=1e-8
    )


def test_exponential_utility_survives_huge_stakes_and_no_aversion():
    problem = frame([([(-50_000, 0.1), (9, 0.9)], [(-40_000, 1)])])
    assert predictions("eu:utility=exponential", problem, aversion=[0.03, 0], epsilon=1)[:, 0] == (
        pytest.approx([-math.exp(30) / 0.03, 35_008.1])
    )


@pytest.mark.parametrize(
    ("gamble", "printed"),
    [
        # Birnbaum's violation of dominance, and a mixed gamble, under his prior parameters.
        ([(96, 0.9), (14, 0.05), (12, 0.05)], 45.77),
        ([(96, 0.85), (90, 0.05), (12, 0.1)], 63.10),
        ([(100, 0.25), (0, 0.25), (-50, 0.5)], -15.51),
        ([(100, 0.5), (0, 0.5)], 33.33),
        ([(-100, 0.5), (0, 0.5)], -33.33),
    ],
)
def test_tax_gives_birnbaums_values(gamble, printed):
    assert round(equivalent("tax", gamble, beta=1, gamma=0.7, delta=1), 2) == printed


@given(gambles(st.integers(1, 9)), st.floats(-1, 1))
def test_tax_is_its_transfers_branch_by_branch(gamble, delta):
    branches = sorted((x**0.8, p**0.6) for x, p in gamble if p)
    weights = [t for _, t in branches]
    for better in range(len(branches)):
        for worse in range(better):
            moved = delta * branches[better if delta > 0 else worse][1] / (len(branches) + 1)
            weights[better] -= moved
            weights[worse] += moved
    wanted = np.average([u for u, _ in branches], weights=weights) ** 1.25
    assert equivalent("tax", gamble, beta=0.8, gamma=0.6, delta=delta) == pytest.approx(wanted)


def test_dft_is_the_chance_that_its_random_walk_ends_at_a():
    a, b, rng = [(10, 0.5), (1, 0.5)], [(6, 0.6), (3, 0.4)], np.random.default_rng(0)
    steps = np.subtract.outer(*([x**0.8 for x, _ in g] for g in (a, b))).ravel()
    chances = np.outer(*([p for _, p in g] for g in (a, b))).ravel()
    deviation, theta = math.sqrt(np.cov(steps, aweights=chances, bias=True)), 8
    paths = rng.choice(steps, (4000, 600), p=chances).cumsum(axis=1)
    ends = paths[np.arange(len(paths)), (np.abs(paths) >= theta * deviation).argmax(axis=1)]
    found = expit(predictions("dft", frame([(a, b)]), alpha=0.8, theta=theta)[0])
    # The closed form ignores that the last step overshoots the threshold.
    assert 0.7 < found == pytest.approx((ends > 0).mean(), abs=0.025)
    assert predictions("dft", frame([([(2, 1)], [(2, 0.3), (2, 0.7)])]), alpha=0.7, theta=1) == 0


KIRBY_ORDER = [
    13,
    1,
    9,
    20,
    6,
    17,
    26,
    24,
    12,
    22,
    16,
    15,
    3,
    10,
    2,
    18,
    21,
    25,
    5,
    14,
    23,
    7,
    8,
    19,
    11,
    27,
    4,
]
KIRBY_RATES = [0.00016, 0.0004, 0.001, 0.0025, 0.006, 0.016, 0.041, 0.1, 0.25]


def test_kirbys_items_are_indifferent_at_their_published_rates():
    for item, rate in zip(KIRBY_ORDER, np.repeat(KIRBY_RATES, 3), strict=True):
        leads = predictions("hyperbolic", "kirby-1999", k=[0.97 * rate, 1.03 * rate], epsilon=1)
        assert leads[0, item - 1] < 0 < leads[1, item - 1]


def test_exponential_and_quasi_hyperbolic_values():
    problems = pd.DataFrame(
        {"a_amount": 100, "a_delay": [0, 30], "b_amount": 110, "b_delay": [1, 31]}
    )
    plain = predictions("exponential", problems, k=-math.log(0.99), epsilon=1)
    assert plain == pytest.approx([100 - 108.9, 0.99**30 * (100 - 108.9)])
    biased = predictions(
        "quasi-hyperbolic:log_k=true",
        problems,
        log_k=math.log(-math.log(0.99)),
        beta=0.7,
        epsilon=1,
    )
    assert biased == pytest.approx([100 - 0.7 * 108.9, 0.7 * plain[1]])


def test_the_kirby_participants_fit(shared):
    columns = {"a_amount": "A", "a_delay": "DA", "b_amount": "B", "b_delay": "DB", "choice": "R"}
    layout, files = (
        cp.Layout(columns, codes={"0": "A", "1": "B"}),
        sorted(shared("kirby1999").iterdir()),
    )
    table = pd.concat(layout.read(file).assign(participant=file.stem) for file in files)
    fit, items = cp.fit(table, "hyperbolic", folds=0), cp.datasets.load("kirby-1999")
    assert (len(fit.participants), fit.problems) == (15, 27)
    assert set(map(tuple, table[list(columns)[:4]].astype(float).values)) == set(
        map(tuple, items.to_frame().values[:, 1:])
    )
    for unit, (_, rows) in zip(fit.participants, table.groupby("participant"), strict=True):
        now, _, later, delay = rows[list(columns)[:4]].astype(float).values.T
        signs = np.where(rows["choice"] == "A", -1, 1)

        def deviance(logs, now=now, later=later, delay=delay, signs=signs):
            k, epsilon = np.exp(logs)
            return 2 * np.logaddexp(0, signs * epsilon * (now - later / (1 + k * delay))).sum()

        best = min(minimize(deviance, [x, 0], bounds=[(-13, 4), (-11, 9)]).fun for x in (-7, -4))
        assert unit.converged and unit.deviance <= best + 0.01


def test_bruhin_fehr_and_schunks_table_1(shared):
    columns = {"a_self": "self_x", "a_other": "other_x", "b_self": "self_y", "b_other": "other_y"}
    columns |= {"after_kind": "q", "after_unkind": "v", "choice": "choice_x", "participant": "sid"}
    table = cp.Layout(columns, codes={"1": "A", "0": "B"}).read(
        shared("bruhin2019/choices_exp1.csv")
    )
    dropped = shared("bruhin2019/dropped_subjects_section4paragraph2.csv").read_text().split()
    kept = table[~table["participant"].astype(str).isin(dropped)]
    fit = cp.fit(kept, "fehr-schmidt:reciprocity=true", pooled=True, folds=0)
    assert (kept["participant"].nunique(), round(-fit.deviance / 2, 2)) == (160, -5472.31)
    estimates = [round(x, 3) for x in fit.participants[0].estimates.values()]
    assert estimates[:5] == [0.083, 0.261, 0.072, -0.042, 0.016]


def test_designs_of_delays_and_payoffs_keep_their_constraints():
    settings = {"effort": 0.05, "people": 0, "outcomes": (5, 50)}
    table = cp.design(
        8, "quasi-hyperbolic", delay="0:180:7", quota={"delayed": 3}, **settings
    ).to_frame()
    assert (table[["a_delay", "b_delay"]] % 7 == 0).all().all() and table["b_delay"].max() <= 180
    assert (
        (table["a_amount"] - table["b_amount"]) * (table["a_delay"] - table["b_delay"]) > 0
    ).all()
    assert (table[["a_delay", "b_delay"]].min(axis=1) > 0).sum() == 3
    assert "after_kind" not in cp.design(3, "fehr-schmidt", **settings).to_frame()
    table = cp.design(10, "fehr-schmidt:reciprocity=true", options=3, **settings).to_frame()
    assert "c_self" in table and table[["after_kind", "after_unkind"]].sum().min() >= 1
    assert not (table["after_kind"] * table["after_unkind"]).any()


def test_a_set_of_another_kind_names_the_models_for_it(saved):
    for source in ("kirby-1999", saved("a_amount,a_delay,b_amount,b_delay,problem\n1,0,2,3,x\n")):
        with pytest.raises(cp.InputError, match=r"holds delays.*--model exponential or hyperbolic"):
            cp.screen(source)
    assert set(cp.shuffle("kirby-1999")["sides"]) == {"AB", "BA"}
