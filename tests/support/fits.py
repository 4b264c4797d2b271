"""Answers and fits made without the package."""

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from support import equations
from support.builders import frame

NAMES = ("alpha", "gamma", "lambda", "epsilon")
PERSON = dict(zip(NAMES, (0.8, 0.7, 1.8, 0.3), strict=True))
STUDY_BOUNDS = dict(zip(NAMES, [(0.1, 1), (0.1, 1), (1, 10), (0.1, 1)], strict=True))


def mixed_problems(count, seed=0):
    rng = np.random.default_rng(seed)

    def gamble():
        percent, (first, second) = int(rng.integers(1, 100)), rng.integers(-50, 51, 2).tolist()
        return [(first, percent / 100), (second, (100 - percent) / 100)]

    return [(gamble(), gamble()) for _ in range(count)]


def answers(problems, people=1, person=PERSON, seed=0):
    chance = equations.chance_of_a(problems, person, floor=0)
    chose_a = np.random.default_rng(seed).random((people, len(problems))) < chance
    return pd.concat(
        frame(problems).assign(participant=f"p{k}", choice=np.where(row, "A", "B"))
        for k, row in enumerate(chose_a)
    ).reset_index(drop=True)


def deviance(problems, choices, theta):
    signs = np.where(np.asarray(choices) == "A", -1, 1)
    return 2 * np.logaddexp(0, signs * equations.log_odds(problems, theta)).sum(axis=-1)


def least(loss, start, bounds):
    found = minimize(loss, start, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-13})
    return found.x, found.fun


def answering(person, rng):
    """A function from a problem of an adaptive session to this person's choice."""

    def answer(problem):
        gambles = [
            [(problem[f"{x}_x{k}"], problem[f"{x}_p{k}"]) for k in (1, 2) if f"{x}_x{k}" in problem]
            for x in "ab"
        ]
        return "A" if rng.logistic() < equations.log_odds([gambles], person)[0] else "B"

    return answer


PAPER = {"prior": "broomell-bhatia"}
BOUNDED_STUDY = {"estimator": "mle:intervals=wald", "bounds": "prior"}
