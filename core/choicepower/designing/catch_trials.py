"""Catch trials for a new set, within its constraints."""

from dataclasses import replace

import numpy as np

from choicepower.arrays import distinct_rows
from choicepower.designing.candidates import SetConstraints
from choicepower.errors import InputError
from choicepower.interfaces.problems import Problems
from choicepower.modelling.catch_trials import CATCH
from choicepower.randomness import stream

SURPLUS = 50
"""So many times the catch trials are made, since some will fail a constraint."""


def new_catch_trials(rules: SetConstraints, count: int, seed: int) -> Problems:
    made = rules.joined(rules.space.catch_trials(SURPLUS * count, stream(seed, "catch trials")))
    checks = [x for name, x in rules.checks(made).items() if "dominated" not in name]
    good = np.all([*checks, rules.kind.dominant_option(made.arrays) >= 0], axis=0)
    rows = np.intersect1d(np.flatnonzero(good), distinct_rows(made.arrays.values())[0])
    if len(rows) < count:
        raise InputError(
            f"The constraints allow only {len(rows)} catch trials. Relax one, or ask for fewer."
        )
    return made.take(rows[:count])


def with_catch_trials(problems: Problems, rules: SetConstraints, count: int, seed: int) -> Problems:
    if not count:
        return problems
    whole = rules.joined(problems.arrays, new_catch_trials(rules, count, seed).arrays)
    ids, marks = (
        tuple(str(k + 1) for k in range(len(whole))),
        np.arange(len(whole)) >= len(problems),
    )
    return replace(whole, ids=ids, extras={CATCH: marks.astype(int)})
