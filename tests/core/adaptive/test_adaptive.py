import json
import pickle
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import entr, softmax

import choicepower as cp
from support import equations, fits
from support.builders import frame
from support.models import PowerUtility

PROBLEMS = fits.mixed_problems(120)
POOL = frame(PROBLEMS)
HELD = {"gamma": 0.7, "lambda": 1.8}
ALPHA, EPSILON = ((np.indices((150, 150)) + 0.5) / 150).reshape(2, -1)
CHANCES = equations.chance_of_a(PROBLEMS, {**HELD, "alpha": ALPHA, "epsilon": EPSILON}, 1e-15)


def play(session, trials, seed=0):
    answer = fits.answering(fits.PERSON, np.random.default_rng(seed))
    for _ in range(trials):
        session.record(answer(session.next_problem()))
    return session


def on_the_grid(session):
    answers = session.posterior().to_frame("answer")
    own = CHANCES[:, answers["problem"].astype(int) - 1]
    return softmax(np.log(np.where(answers["choice"] == "A", own, 1 - own)).sum(axis=1))


@pytest.mark.parametrize("trials", [3, 100])
def test_the_posterior_against_a_fine_grid(trials):
    session = play(cp.Adaptive(POOL, fix=HELD, **fits.PAPER), trials)
    weights = on_the_grid(session)
    for name, values in (
        ("alpha", ALPHA),
        ("epsilon", EPSILON),
    ):
        found = session.posterior().parameters[name]
        deviation = np.sqrt(np.cov(values, aweights=weights, bias=True))
        assert found.mean == pytest.approx(weights @ values, abs=0.1 * deviation)
        assert found.deviation == pytest.approx(deviation, rel=0.06)


@pytest.mark.parametrize("criterion", ["information", "spread"])
def test_the_next_problem_is_the_best_by_direct_calculation(criterion):
    weight = {"epsilon": 1} if criterion == "spread" else None
    session = play(cp.Adaptive(POOL, fix=HELD, criterion=criterion, weight=weight, **fits.PAPER), 4)
    weights = on_the_grid(session)
    chance, gains = weights @ CHANCES, 0
    if criterion == "information":
        gains = entr(chance) + entr(1 - chance) - weights @ (entr(CHANCES) + entr(1 - CHANCES))
    for values in (ALPHA, np.log(EPSILON)) * (criterion == "spread"):
        means = [(weights * values) @ x / (weights @ x) for x in (CHANCES, 1 - CHANCES)]
        left = weights @ values**2 - chance * means[0] ** 2 - (1 - chance) * means[1] ** 2
        gains += (
            np.sqrt(np.cov(values, aweights=weights, bias=True)) - np.sqrt(left)
        ) / values.std()
    gains[session.posterior().to_frame("answer")["problem"].astype(int) - 1] = 0
    assert gains[int(session.next_problem()["problem"]) - 1] > 0.98 * gains.max()


def test_no_problem_is_asked_twice_even_if_the_pool_repeats_it():
    session = play(cp.Adaptive(pd.concat([POOL[:4]] * 2), points=500), 4)
    assert session.stop_reason == "no problems left"
    assert (
        not session.posterior()
        .to_frame("answer")
        .drop(columns=["problem", "choice"])
        .duplicated()
        .any()
    )
    with pytest.raises(cp.InputError, match="Every problem has been asked"):
        session.next_problem()


def test_stopping_rules():
    session = cp.Adaptive(POOL, fix=HELD, target_error={"alpha": 0.15}, points=1000)
    deviations = []
    while not session.done:
        deviations.append(
            play(session, 1, len(deviations)).posterior().parameters["alpha"].deviation
        )
    assert session.stop_reason == "target reached" and deviations[-1] <= 0.15 < min(deviations[:-1])
    assert play(cp.Adaptive(POOL, max_trials=2, points=500), 2).stop_reason == "trial limit"


def test_a_parameter_that_no_answer_touches_is_flagged_as_the_prior():
    found = play(cp.Adaptive("random-gains", points=2000), 5).posterior()
    assert found.parameters["lambda"].flag == "prior" and "still the prior" in repr(found)
    assert len(found.plot().axes) == len(found.to_frame()) == 5
    plt.close("all")


def test_a_resumed_session_goes_on_exactly_as_it_would_have(tmp_path):
    table = pd.DataFrame({"gamma": [0.5, 0.7, 0.9], "epsilon": [0.5, 0.2, 0.4]})
    prior = [table, {"alpha": stats.beta(6, 2), "lambda": stats.uniform(1, 3)}]
    settings = {
        "prior": prior,
        "option": {"choice": "probit"},
        "scale": 0.9,
        "points": 1000,
        "seed": 3,
    }
    session = play(cp.Adaptive(POOL.assign(note="é"), **settings), 40)
    session.save(tmp_path / "session.json")
    resumed = cp.Adaptive.load(tmp_path / "session.json")
    assert resumed.next_problem() == session.next_problem()
    assert play(resumed, 20).posterior().parameters == play(session, 20).posterior().parameters


def test_a_file_of_version_1_opens():
    session = cp.Adaptive.load(Path(__file__).parents[2] / "data" / "adaptive-session-1.json")
    answers = session.posterior().to_frame("answer")
    assert answers[["problem", "choice"]].values.tolist() == [["1", "A"], ["4", "B"]]
    assert session.posterior().settings.prior["lambda"] == "uniform(1, 3)"


def test_a_model_of_ones_own_must_be_passed_again(tmp_path):
    path = tmp_path / "session.json"
    play(cp.Adaptive("random-gains:size=5", PowerUtility, points=200), 2).save(path)
    assert cp.Adaptive.load(path, PowerUtility).posterior().trials == 2
    with pytest.raises(cp.InputError, match="Pass it as model"):
        cp.Adaptive.load(path)
    with pytest.raises(cp.InputError, match="same model and prior"):
        cp.Adaptive.load(path, PowerUtility, prior={"rho": (0.5, 1)})
    for content, message in (
        (json.dumps(json.loads(path.read_text()) | {"version": 3}), "later choicepower"),
        (json.dumps(json.loads(path.read_text()) | {"answers": [[9, "A"]]}), "damaged"),
        (path.read_text()[:50], "not a saved adaptive session"),
    ):
        (tmp_path / "bad.json").write_text(content)
        with pytest.raises(cp.InputError, match=message):
            cp.Adaptive.load(tmp_path / "bad.json", PowerUtility)


def test_answers_out_of_turn():
    session = cp.Adaptive(POOL, points=200)
    with pytest.raises(cp.InputError, match="next_problem"):
        session.record("A")
    with pytest.raises(cp.InputError, match="letter, A or B"):
        session.record(1, problem=3)
    session.record("b", problem=3)
    with pytest.raises(cp.InputError, match="answered already"):
        session.record("A", problem=3)


def test_a_timeout_uses_up_a_trial_and_tells_nothing(tmp_path):
    session = play(cp.Adaptive(POOL, points=200, max_trials=4), 2)
    before, missed = session.posterior(), session.next_problem()
    session.record(None)
    session.save(tmp_path / "session.json")
    resumed = cp.Adaptive.load(tmp_path / "session.json")
    assert resumed.posterior().parameters == before.parameters
    assert resumed.next_problem() == session.next_problem() != missed
    found = play(resumed, 1).posterior()
    assert (found.stop_reason, found.trials, found.missed) == ("trial limit", 4, 1)
    assert cp.fit(found.to_frame("answer"), "eu", folds=0).missed == 1


def test_a_session_replaces_only_an_earlier_state_of_itself(tmp_path):
    path, pool = tmp_path / "session.json", tmp_path / "pool.csv"
    POOL.to_csv(pool, index=False)
    own, other = (cp.Adaptive(pool, points=200) for _ in range(2))
    play(own, 1).save(path)
    stale = cp.Adaptive.load(path)
    play(own, 1).save(path)
    own.save(path)
    for session, target, reason in (
        (play(other, 3), path, "another session"),
        (stale, path, "answers that this copy of the session lacks"),
        (own, pool, "something other than a saved session"),
    ):
        before = target.read_bytes()
        with pytest.raises(cp.InputError, match=reason):
            session.save(target)
        assert target.read_bytes() == before


@pytest.mark.parametrize(("version", "choices"), [(1, "AB"), (2, "A-B")])
def test_a_file_of_each_version_can_be_resumed_in_place(saved, version, choices):
    fixture = Path(__file__).parents[2] / "data" / f"adaptive-session-{version}.json"
    path = saved(fixture.read_bytes(), "session.json")
    session = cp.Adaptive.load(path)
    for _ in range(2):
        session.next_problem(), session.record("A"), session.save(path)
    answers = cp.Adaptive.load(path).posterior().to_frame("answer")["choice"]
    assert "".join(answers.fillna("-")) == choices + "AA"


def test_a_subclass_is_an_ordinary_class():
    class Paid(cp.Adaptive):
        def __init__(self, points):
            self.points = points
            super().__init__(POOL, points=500)

    class Timed(Paid):
        room: str

    session = play(Timed(points=3), 2)
    copy = pickle.loads(pickle.dumps(play(cp.Adaptive(POOL, points=500), 2)))
    assert session.points == 3 and session.next_problem() == copy.next_problem()


def test_an_unknown_keyword_is_named():
    with pytest.raises(cp.InputError, match="Did you mean 'max_trials'"):
        cp.Adaptive(POOL, max_trial=5)
