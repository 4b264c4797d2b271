"""Simulated people click through an export, and `fit` finds their answers and parameters."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import qmc

import choicepower as cp
from support import equations
from support.participant import gamble, take_and_download

PEOPLE, NAMES = 16, ["alpha", "gamma", "lambda"]
CONSISTENCY, STAKE = 10, 80


@pytest.mark.parametrize(
    ("problems", "settings", "trials"),
    [
        ("random-mixed:size=100", {"blocks": 3}, 100),
        ("random-mixed:size=1000", {"adaptive": True}, 30),
    ],
    ids=["fixed", "adaptive"],
)
def test_answers_and_parameters_come_back(exported, visit, tmp_path, problems, settings, trials):
    address = exported(problems, currency="£", catch=2, bonus=True, **settings)
    spread = qmc.LatinHypercube(3, rng=0).random(PEOPLE)
    truths = np.exp(qmc.scale(spread, np.log([0.45, 0.35, 0.7]), np.log([1.2, 1.4, 3])))
    rng, intended = np.random.default_rng(0), {}
    for k, truth in enumerate(truths):
        person = dict(zip(NAMES, truth, strict=True)) | {"epsilon": CONSISTENCY / STAKE ** truth[0]}
        # The noise belongs to the problem and not to its side or place, so the test is repeatable.
        seed = int(rng.integers(2**32))

        def choose(cards, person=person, seed=seed):
            options = sorted(shown := list(map(gamble, cards)))
            noise = np.random.default_rng([seed, abs(hash(tuple(map(tuple, options))))]).logistic()
            return shown.index(options[int(noise > equations.log_odds([options], person)[0])])

        page = visit(f"{address}?PROLIFIC_PID=p{k:02}&STUDY_ID=s&SESSION_ID=t")
        intended[f"p{k:02}"] = take_and_download(page, choose, tmp_path / "answers")
        page.close()

    read = cp.convert(tmp_path / "answers").to_frame()
    assert (
        set(read["input_device"]) == {"mouse", "keyboard"} and (read["response_time"] != "").all()
    )
    for name, own in read.groupby("participant"):
        assert len(own) == trials + 2 and (own["bonus_paid"] != "").sum() == 1
        assert abs((own["shown_order"] == "BA").sum() - len(own) / 2) <= 0.5
        for (cards, place), row in zip(intended[name], own.to_dict("records"), strict=True):
            x = row["choice"].lower()
            saved = [(row[f"{x}_x{k}"], row[f"{x}_p{k}"]) for k in (1, 2) if row[f"{x}_p{k}"] > 0]
            assert np.allclose(saved, gamble(cards[place]))
    assert read.groupby("participant")["problem"].agg(tuple).nunique() == PEOPLE

    fitted = cp.fit(tmp_path / "answers", folds=0)
    assert fitted.choices == PEOPLE * trials
    found = pd.DataFrame([dict(each.estimates) for each in fitted.participants])[NAMES]
    correlations = np.log(found).corrwith(pd.DataFrame(np.log(truths), columns=NAMES))
    bias = np.log(found / truths).mean()
    print(correlations.round(2).to_dict(), bias.round(2).to_dict())
    assert correlations.min() > 0.7 and bias.abs().max() < 0.15
