"""Problems chosen from an exported table measure people as well as those of `Adaptive`."""

import numpy as np
import pytest
from scipy.special import expit, log_expit, softmax

import choicepower as cp
from support import reliability
from support.adaptive_table import Chooser, read_script

PEOPLE, TRIALS = 500, 30


@pytest.mark.parametrize("study", reliability.STUDIES)
def test_thirty_steps_are_as_reliable(study, tmp_path):
    pool, rng = cp.resolve_problems("random-mixed:size=1000,seed=4"), np.random.default_rng(0)
    truths, draws = (reliability.drawn(study, count, rng) for count in (PEOPLE, 30_000))
    chose_b = rng.random((PEOPLE, len(pool))) > expit(
        reliability.gamble_log_odds(truths, pool.arrays)
    )
    at_draws = np.vstack(
        [reliability.gamble_log_odds(x, pool.arrays) for x in np.split(draws, 30)]
    ).T
    (made := cp.export(pool, adaptive=True)).save(tmp_path)
    table = Chooser(read_script(tmp_path / "predictions.js"))
    rows = [pool.ids.index(x) for x in made.to_frame()["problem"]]

    def from_the_table(own):
        history = []
        for _ in range(TRIALS):
            history.append((problem := table.next(history), int(own[rows[problem]])))
        return [rows[problem] for problem, _ in history]

    def in_python(own):
        session, asked = cp.Adaptive(pool), []
        for _ in range(TRIALS):
            asked.append(pool.ids.index(session.next_problem()["problem"]))
            session.record("AB"[int(own[asked[-1]])])
        return asked

    def errors(choose):
        means = []
        for own in chose_b:
            asked = choose(own)
            signs = np.where(own[asked], -1, 1)[:, None]
            means.append(softmax(log_expit(signs * at_draws[asked]).sum(axis=0)) @ np.log(draws))
        return (np.square(means - np.log(truths)) / np.log(truths).var(axis=0))[:, :3].mean(axis=1)

    page, python = errors(from_the_table), errors(in_python)
    error = (page - python).std() / np.sqrt(PEOPLE)
    print(f"{study}: page {1 - page.mean():.3f}, Python {1 - python.mean():.3f} ± {error:.3f}")
    assert page.mean() - python.mean() < 0.02
