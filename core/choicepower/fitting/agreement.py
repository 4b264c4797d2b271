"""How a model at given parameter values accounts for each choice (Sharma & Dutt, Equations 5-6)."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from choicepower.inputs.choices import Choices
from choicepower.interfaces.arrays import Flags, Floats, Indices
from choicepower.interfaces.model import Model
from choicepower.interfaces.score import LOG_SCORE, CorrectChoices
from choicepower.measures.predictor import natural_table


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
    logs = model.response.log_chances(_natural(model, values, data, answers.rows), exact=True).T
    own = logs[np.arange(len(logs)), answers.human]
    agrees = own == logs.max(axis=1)
    tied = agrees & ((logs == own[:, None]).sum(axis=1) > 1)
    predicted = np.where(agrees, answers.human, logs.argmax(axis=1))
    return Agreement(float(answers.counts @ own), predicted, tied)


def residuals(
    model: Model, values: Mapping[str, float], data: Choices, rows: Indices
) -> tuple[float, float]:
    """For numeric answers: the log-likelihood, and the root of the mean squared error."""
    response, natural = model.response, _natural(model, values, data, rows)
    totals, counts = data.totals(response)[rows], data.counts[rows]
    log_likelihood, closeness = (
        float(np.sum(totals * reward) - counts @ cost)
        for reward, cost in (
            x.terms(response, natural, True) for x in (LOG_SCORE, CorrectChoices())
        )
    )
    rmse = math.sqrt(max(-closeness, 0) / counts.sum()) if counts.any() else math.nan
    return log_likelihood, rmse


def _natural(model: Model, values: Mapping[str, float], data: Choices, rows: Indices) -> Floats:
    point = {name: np.asarray(float(value)) for name, value in values.items()}
    return natural_table(model, data.problems.take(data.problem[rows]), point)
