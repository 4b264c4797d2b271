"""How a model at given parameter values accounts for each choice (Sharma & Dutt, Equations 5-6)."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from choicepower.inputs.choices import Choices
from choicepower.interfaces.arrays import Flags, Floats, Indices
from choicepower.interfaces.model import Model
from choicepower.measures.predictor import Predictor, problem_chunks


class Answers(NamedTuple):
    """For each row and option with any choices: the row, the option, and how many."""

    rows: Indices
    human: Indices
    counts: Floats

    @classmethod
    def of(cls, data: Choices, rows: Indices) -> "Answers":
        place, human = np.nonzero(data.chosen[rows])
        return cls(rows[place], human, data.chosen[rows[place], human])


class Agreement(NamedTuple):
    log_likelihood: float
    predicted: Indices
    tied: Flags


def agreement(
    model: Model, values: Mapping[str, float], data: Choices, answers: Answers
) -> Agreement:
    """The paper's rule: where the person's option is among the likeliest, the model agrees."""
    logs = _log_chances(model, values, data, answers.rows)
    own = logs[np.arange(len(logs)), answers.human]
    agrees = own == logs.max(axis=1)
    tied = agrees & ((logs == own[:, None]).sum(axis=1) > 1)
    predicted = np.where(agrees, answers.human, logs.argmax(axis=1))
    return Agreement(float(answers.counts @ own), predicted, tied)


def _log_chances(model: Model, values: Mapping[str, float], data: Choices, rows: Indices) -> Floats:
    """Of shape (rows, options)."""
    response, tables = model.response, []
    point = {name: np.asarray(float(value)) for name, value in values.items()}
    for chunk in problem_chunks(len(rows), 1):
        natural = Predictor.of(model, data.problems, data.problem[rows[chunk]]).natural(point, 0)
        normaliser = response.log_normaliser(natural, exact=True)[..., None]
        tables.append(natural @ response.option_statistics.T - normaliser)
    return np.concatenate([np.empty((0, data.chosen.shape[1])), *tables])
