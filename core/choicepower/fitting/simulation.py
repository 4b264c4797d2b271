"""Simulated people's answers."""

import numpy as np

from choicepower.fitting.designs import Block
from choicepower.inputs.truths import Truths
from choicepower.interfaces.model import Model
from choicepower.interfaces.problems import Problems
from choicepower.measures.predictor import predictors


def simulate_block(
    model: Model, problems: Problems, truths: Truths, people: slice, rng: np.random.Generator
) -> Block:
    """Each of these people answers every problem once."""
    units = np.arange(people.start, people.stop)
    vectors, own = np.unique(units // truths.repeats, return_inverse=True)
    values = {name: column[vectors] for name, column in truths.vectors.items()}
    answers = [
        chunk.response.simulate(chunk.natural(values, 0)[own], rng)
        for chunk in predictors(model, problems, len(vectors))
    ]
    totals = np.concatenate(answers, axis=1)
    return Block(units, np.arange(len(problems)), totals, np.ones(totals.shape[:2]))
