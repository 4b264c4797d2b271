"""The learning models and tasks, against direct calculations and published values."""

import numpy as np
import pandas as pd
import pytest

import choicepower as cp
from support import learners

RATE = {"learning_rate": 0.3, "epsilon": 0.4}
MODELS = {
    "delta-rule": (learners.delta_rule, RATE),
    "delta-rule:separate_rates=true,perseveration=true,forgetting=true": (
        learners.delta_rule,
        {
            "gain_rate": 0.6,
            "loss_rate": 0.2,
            "forgetting": 0.1,
            "perseveration": 0.5,
            "epsilon": 0.4,
        },
    ),
    "kalman:exploration=true": (
        learners.kalman,
        {"uncertainty": 3, "drift": 0.2, "exploration": 0.7, "epsilon": 0.4},
    ),
    "win-stay-lose-shift": (
        learners.win_stay_lose_shift,
        {"stay_after_win": 0.8, "shift_after_loss": 0.6},
    ),
    "pvl-delta": (learners.pvl_delta, {**RATE, "alpha": 0.6, "lambda": 2.5}),
    "ibl-feedback": (learners.ibl_feedback, {"d": 0.8, "sigma": 0.5, "epsilon": 0.4}),
}


def untidy_log(options, forgone):
    """Blocks of unequal lengths, with missed trials and hidden outcomes."""
    rng, rows, blocks = np.random.default_rng(options), [], []
    for person, block, length in [(1, 1, 14), (1, 2, 5), (2, 1, 9), (2, 2, 11), (2, 3, 1)]:
        blocks.append([])
        for trial in range(length):
            choice = None if rng.random() < 0.1 else int(rng.integers(options))
            shown = [] if choice is None else range(options) if forgone else [choice]
            seen = {k: float(rng.choice([-4, 0, 1, 7])) for k in shown if rng.random() > 0.1}
            blocks[-1].append((choice, seen))
            others = {f"{'abc'[k]}_forgone": seen.get(k) for k in range(options * forgone)}
            letter = "" if choice is None else "ABC"[choice]
            rows.append(
                {
                    "participant": person,
                    "block": block,
                    "trial": trial,
                    "choice": letter,
                    "outcome": seen.get(choice),
                    **others,
                }
            )
    return pd.DataFrame(rows), blocks


@pytest.mark.parametrize(("options", "forgone"), [(2, False), (3, True)])
@pytest.mark.parametrize("model", MODELS)
def test_predictions_follow_the_equations(model, options, forgone):
    direct, values = MODELS[model]
    log, blocks = untidy_log(options, forgone)
    free, *_ = values
    held = {name: x for name, x in values.items() if name != free}
    # The rows come in any order.
    fitted = cp.fit(
        log.sample(frac=1, random_state=0), model, fix=held, estimator="mle:intervals=wald", folds=0
    )
    found = (
        fitted.trials()
        .sort_values(["participant", "block", "trial"])
        .filter(regex="^probability_[abc]$")
    )
    estimates = {x.participant: x.estimates[free] for x in fitted.participants}
    expected = [
        chances
        for person, block in zip("11222", blocks, strict=True)
        for chances in direct(block, options, {**held, free: estimates[person]})
    ]
    assert found.to_numpy() == pytest.approx(np.array(expected), abs=1e-9)
    choices = [choice for block in blocks for choice, _ in block]
    deviance = -2 * sum(
        np.log(x[k]) for x, k in zip(expected, choices, strict=True) if k is not None
    )
    assert fitted.deviance == pytest.approx(deviance) and fitted.missed == choices.count(None)


@pytest.mark.parametrize("model", MODELS)
def test_each_keeps_the_contract(model):
    assert cp.check_model(model, examples=4).passed


def test_gershmans_participants(shared):
    fitted = cp.fit(shared("gershman2018"), "delta-rule", estimator="mle", folds=0)
    assert fitted.deviance == pytest.approx(6462.68, abs=0.05)
    medians = fitted.to_frame()[["learning_rate", "epsilon"]].median()
    assert medians.tolist() == pytest.approx([0.48, 0.43], abs=0.01)


def test_the_iowa_decks():
    cards = cp.resolve_problems("iowa:trials=40", "tasks").arrays["outcomes"][..., 0]
    # Bechara et al.: every ten cards lose 250 from A or B, and gain 250 from C or D.
    assert cards.reshape(4, 10, 4).sum(axis=1).tolist() == [[-250, -250, 250, 250]] * 4
    log = cp.simulate("iowa", "pvl-delta", people=5).to_frame()
    for (_, deck), own in log.groupby(["participant", "choice"]):
        assert own["outcome"].tolist() == np.resize(cards[:, "ABCD".index(deck)], len(own)).tolist()


def test_reversals_blocks_and_repeated_gambles():
    task = cp.resolve_problems("bandit:trials=10,reversal=2,block=6,best=1,other=0", "tasks")
    assert task.to_frame()["a_p1"].tolist() == [1, 1, 0, 0, 1, 1, 0, 0, 1, 1]
    log = cp.simulate(task, "delta-rule", people=9).to_frame()
    assert log["trial"].tolist()[:10] == [1, 2, 3, 4, 5, 6, 1, 2, 3, 4]
    assert (log["outcome"] == 1).equals(
        (log["choice"] == "A") == np.tile(task.to_frame()["a_p1"] == 1, 9)
    )
    log = cp.simulate(
        "repeated:set=hertwig-2004,trials=20,forgone=true", "delta-rule", people=200
    ).to_frame()
    first = log.query("block == 1")
    paid = first["outcome"].where(first["choice"] == "A", first["a_forgone"])
    assert set(paid) == {0, 4} and (paid == 4).mean() == pytest.approx(0.8, abs=0.02)


def test_drifting_payoffs_stay_within_their_ends():
    chances = cp.resolve_problems("drifting-bandit:trials=2000,drift=0.05", "tasks").to_frame()[
        "a_p1"
    ]
    assert chances.between(0.05, 0.95).all() and chances.diff().std() == pytest.approx(
        0.05, rel=0.1
    )
