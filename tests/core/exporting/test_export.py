"""What an export holds. tests/browser runs it."""

import json

import numpy as np
import pandas as pd
import pytest

import choicepower as cp
from support import equations
from support.adaptive_table import Chooser, read_script
from support.builders import frame


@pytest.mark.parametrize(
    ("amounts", "currency", "written"),
    [
        ((1200, -5), "$", ("$1,200", "\N{MINUS SIGN}$5")),
        ((3.5, 2), "{} €", ("3.50 €", "2.00 €")),
        ((3.5, 2), "", ("3.5", "2.0")),
        ((0.125, 2), "points", ("0.125 points", "2.000 points")),
        ((3, 2), "R$", ("R$3", "R$2")),
    ],
)
def test_amounts_are_written_in_full(amounts, currency, written):
    problems = frame([([(amounts[0], 1)], [(amounts[1], 1)])])
    assert cp.export(problems, currency=currency).example == tuple(f"{x} for sure" for x in written)


def test_a_chance_never_looks_certain_and_a_delay_has_the_models_unit():
    nearly = frame([([(5, 0.99999), (0, 0.00001)], [(4, 1)])])
    assert cp.export(nearly).example[0] == "5 with 99.999% chance, 0 with 0.001% chance"
    weeks = cp.export("kirby-1999", model="hyperbolic", option={"delay_unit": "weeks"})
    assert weeks.example[1] == "55 in 117 weeks"
    assert weeks.fit_command.endswith("--model hyperbolic --option delay_unit=weeks")


@pytest.mark.parametrize(
    "name", ["holt-laury-2002", "random-delays:size=9", "random-social:size=9"]
)
def test_catch_trials_have_a_better_option_within_the_sets_amounts(name):
    own = cp.resolve_problems(name, None)
    both = cp.read_problems(cp.export(name, catch=3).to_frame(), None)
    assert both.ids[: len(own)] == own.ids and both.extras["catch"].sum() == 3
    assert (both.kind.dominant_option(both.arrays)[-3:] >= 0).all()
    assert both.largest_outcome == own.largest_outcome


def test_a_survey_made_from_the_conditions_is_read_back(run, tmp_path):
    command = json.loads(
        run("export kirby-1999 --to qualtrics --currency '<b>' --out . --json")[1]
    )["fit_command"]
    rows = pd.read_csv("conditions.csv")
    assert rows["a_text"].str.startswith("&lt;b&gt;").all() and set(rows["sides"]) == {"AB", "BA"}
    takes_now = {
        f"{k}_Q2": 1 if text.endswith("now") else 2 for k, text in enumerate(rows["a_text"], 1)
    }
    pd.DataFrame([{"ResponseId": "R_1", **takes_now}]).to_csv("survey.csv", index=False)
    read = cp.convert(cp.Data(["survey.csv", "conditions.csv"], codes="1=A,2=B")).to_frame()
    assert (read["a_delay"].where(read["choice"] == "A", read["b_delay"]) == 0).all()
    assert run(command.removeprefix("choicepower"))[0] == 0


def test_the_table_holds_the_models_predictions(tmp_path):
    problems = [([(x, 0.4), (-10, 0.6)], [(2, 1)]) for x in (10, 30, 60)]
    held = {"gamma": 0.7, "lambda": 1.8, "epsilon": 0.3}
    cp.export(frame(problems), adaptive=True, trials=2, fix=held, prior={"alpha": (0.3, 1)}).save(
        tmp_path
    )
    table = Chooser(read_script(tmp_path / "predictions.js"))
    expected = equations.chance_of_a(problems, {**held, "alpha": table.values[0]}, 1e-9)
    assert np.abs(table.chances[:, 0] - expected.T).max() < 1 / 128 + 1e-6


def test_an_edited_file_is_never_replaced(tmp_path):
    (made := cp.export("holt-laury-2002")).save(tmp_path)
    made.save(tmp_path)
    (tmp_path / "settings.js").write_text("mine")
    with pytest.raises(cp.InputError, match=r"another version of settings.js"):
        made.save(tmp_path)
    assert (tmp_path / "settings.js").read_text() == "mine"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"to": "otree", "bonus": True}, "--bonus needs --to jspsych"),
        ({"trials": 5}, "--trials needs --adaptive"),
        ({"adaptive": True}, "too few for 30 trials"),
        ({"save_to": "jato"}, "download, jatos, or an address"),
        ({"completion_url": "javascript:alert(1)"}, "whole address"),
        ({"jspsych_from": "nowhere"}, "npm install jspsych@"),
        ({"blocks": 11}, "from 1 to 10"),
        ({"time_limit": 0}, "time_limit must be"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(cp.InputError, match=message):
        cp.export("holt-laury-2002", **settings)
