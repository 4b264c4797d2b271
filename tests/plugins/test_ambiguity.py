import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

import choicepower as cp
from support.functions import predictions

COLUMNS = [f"{x}_{name}" for x in "ab" for name in ("amount", "probability", "ambiguity")]
TASK = pd.DataFrame({"prob": [0.5, 0.25], "ambig": [0.5, 0], "reward_var": 18, "reward_fix": 5})


def problems(*rows):
    return cp.read_problems(pd.DataFrame(rows, columns=COLUMNS), "ambiguous-gambles")


def test_a_beta_of_1_takes_the_lowest_chance_and_0_the_middle():
    urn = problems([16, 0.5, 0.5, 4, 0.5, 0], [-16, 0.5, 0.5, -4, 1, 0])
    found = predictions("levy", urn, alpha=0.5, beta=[1, 0, -1], epsilon=1)
    assert found.T.tolist() == [pytest.approx([0, 1, 2]), pytest.approx([1, 0, -1])]


def test_the_example_file_against_a_separate_fit(shared):
    file = shared("ambiguity/cra_exampleData.txt")
    data = cp.Data(file, map="b_probability=0.5", codes="1=A,0=B")
    fit = cp.fit(data, "levy", estimator="mle:intervals=wald", folds=0)
    people = pd.read_csv(file, sep="\t").groupby("subjID")
    for unit, (_, rows) in zip(fit.participants, people, strict=True):
        p, hidden, x, chose = rows[["prob", "ambig", "reward_var", "choice"]].to_numpy().T

        def deviance(point, p=p, hidden=hidden, x=x, chose=chose):
            alpha, beta, log_slope = point
            lead = (p - beta * hidden / 2) * (x / 50) ** alpha - 0.5
            return 2 * np.logaddexp(0, (1 - 2 * chose) * np.exp(log_slope) * lead).sum()

        best = minimize(deviance, [0.5, 0.5, 2])
        assert unit.deviance == pytest.approx(best.fun, abs=0.01)
        assert [unit.estimates[k] for k in ("alpha", "beta")] == pytest.approx(best.x[:2], abs=0.01)


def test_the_chance_of_the_fixed_option_is_never_guessed():
    with pytest.raises(cp.InputError, match=r"b_probability=0\.5.*b_probability=1"):
        cp.read_problems(TASK, "ambiguous-gambles")
    found = cp.read_problems(cp.Data(TASK, map="b_probability=1"), "ambiguous-gambles")
    assert found.kind.describe(found.arrays, {}) == [
        ["18 at 25\N{EN DASH}75%, else 0", "5 for sure"],
        ["18 at 25%, else 0", "5 for sure"],
    ]
    # A bonus must not be drawn by the bars of an ambiguous option, which do not add up to 1.
    assert [x.style for x in found.kind.display(found.arrays, {})] == ["list", "lottery"]


def test_amounts_and_chances_alone_stay_gambles():
    table = pd.DataFrame([[18, 0.5, 0.5, 5, 0.5, 0]], columns=COLUMNS)
    assert cp.convert(table).to_frame()["a_ambiguity"].tolist() == [0.5]
    assert "a_x1" in cp.convert(table.filter(regex="amount|probability")).to_frame()
    with pytest.raises(cp.InputError, match="--model levy"):
        cp.screen(table)
    with pytest.raises(cp.InputError, match="beyond 0 or 1"):
        problems([18, 0.2, 0.5, 5, 0.5, 0])


def test_an_option_dominates_only_whatever_one_thinks_of_ambiguity():
    cases = {
        (9, 0.5, 0.5, 5, 0.5, 0.5): 0,
        (9, 0.5, 0.5, 5, 0.25, 0): 0,
        (9, 0.5, 0.5, 5, 0.3, 0): -1,
        (5, 0.5, 0.5, 5, 0.5, 0): -1,
        (5, 0.5, 0.5, 5, 0.75, 0): 1,
        (-5, 0.5, 0.5, -5, 0.75, 0): 0,
        (-5, 0.5, 0.5, -9, 0.5, 0): -1,
        (-5, 0.1, 0, 1, 0.1, 0): 1,
    }
    found = problems(*cases)
    assert found.kind.dominant_option(found.arrays).tolist() == list(cases.values())


def test_a_design_keeps_its_constraints():
    how = {"outcomes": (1, 100), "quota": {"ambiguous": 3}, "catch": 2}
    new = cp.design(6, "levy", effort=0.02, people=0, **how).as_problems()
    assert (new.arrays["ambiguity"] > 0).sum(axis=0).tolist() == [3, 0]
    assert (new.arrays["probability"][new.arrays["ambiguity"] > 0] == 0.5).all()
    assert (new.kind.dominant_option(new.arrays) >= 0).tolist() == [False] * 6 + [True] * 2
