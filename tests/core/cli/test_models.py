import json
from pathlib import Path

import pytest

FILE = """
import choicepower as cp
from helper import lead

@cp.model(k=(0.001, 0.2), beta=(0, 1), kind="delays")
def mine(amount, delay, k, beta, power=1):
    return beta * lead(amount / (1 + k * delay) ** power)

@cp.model(k=(0, 1), kind="delays")
def mixing(a_amount, k):
    return k * a_amount / a_amount.max()

def plain(): ...
"""


@pytest.fixture(autouse=True)
def model_file(tmp_path):
    (tmp_path / "models.py").write_text(FILE)
    (tmp_path / "helper.py").write_text("def lead(values): return values[0] - values[1]")
    (tmp_path / "broken.py").write_text("x = 1\nimport no_such_module\n")


def test_a_model_in_a_file_takes_options_and_jobs(run):
    prior = "--prior k=0.001:0.2 --resolution 1 --json"
    mine, built_in, steeper = (
        json.loads(run(f"screen kirby-1999 --model {model} {prior}")[1])["mpd"]
        for model in (
            "models.py:mine --jobs 2",
            "hyperbolic --prior epsilon=0:1",
            "models.py:mine:power=1.5",
        )
    )
    assert mine == pytest.approx(built_in) != steeper


def test_checking_and_listing(run):
    assert run("check models.py:mine --examples 5")[0] == 0
    code, out = run("check models.py:mixing --problems kirby-1999 --examples 9 --json")
    assert (code, json.loads(out)["passed"]) == (1, False)
    assert run("check 0:1 --sort prior --examples 5")[0] == 0
    assert "fehr-schmidt" in run("plugins")[1]


def test_designing_for_and_comparing_models(run):
    design = "design --size 6 --model hyperbolic --rival 'models.py:mine; k=0.1:0.2' --effort 0.01"
    assert (
        run(f"{design} --outcomes=1:50 --constraint delay=0:28:7 --people 5 --out set.csv")[0] == 0
    )
    assert Path("set.csv").read_text().startswith("problem,a_amount,a_delay,b_amount,b_delay\n")
    _, out = run("distinguish set.csv --model exponential --model hyperbolic --people 4 --json")
    assert list(json.loads(out)["pairs"]) == ["exponential", "hyperbolic"]
    run("simulate kirby-1999 --model hyperbolic --people 3 --out choices.csv")
    line = "compare-models choices.csv --model 'hyperbolic; k=0.1; epsilon=0:2' --model hyperbolic"
    found = json.loads(run(f"{line} --folds 0 --json")[1])
    assert found["best"] == "hyperbolic"
    assert found["methods"]["hyperbolic; k=0.1"]["bounds"] == {"epsilon": [0, 2]}


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("models.py", "Name the model, as models.py:NAME. The file has: mine, mixing"),
        ("models.py:min", "Did you mean 'mine'"),
        ("models.py:plain", "Decorate a function with @cp.model"),
        ("broken.py:x", "No module named 'no_such_module' (line 2 of broken.py)"),
        ("absent.py:x", "Cannot read absent.py"),
    ],
)
def test_a_file_that_gives_no_model(run, model, message):
    assert message in run(f"screen kirby-1999 --model {model}")[0]
