"""People simulated from one model and fitted by every model."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from choicepower.execution.chunks import stream
from choicepower.execution.workers import Workers
from choicepower.fitting.fits import FitJob
from choicepower.fitting.simulation import simulate_choices
from choicepower.inputs.search import DEFAULT_LEVEL, Search
from choicepower.inputs.truths import Truths
from choicepower.interfaces.arrays import Floats, Indices
from choicepower.interfaces.estimator import Estimator
from choicepower.interfaces.problems import Problems
from choicepower.measures.experiment import Experiment
from choicepower.measures.predictor import natural_table

EXPERIENCES = 400
PEOPLE_A_TASK = 100
TIE = 0.01
"""A search finds a deviance to about this."""


class Contest(NamedTuple):
    """One true model's people. Each array has shape (fitted models, people)."""

    aic: Floats
    bic: Floats
    closest: Floats
    """The least divergence, in bits, that any parameters within the bounds reach."""


def contest(
    searches: Sequence[Search],
    true: int,
    truths: Truths,
    experiment: Experiment,
    estimator: Estimator,
    seed: int,
    workers: Workers,
    *,
    with_closest: bool,
) -> Contest:
    def fitted(search: Search, problems: Problems, met: Indices, *answers: Floats) -> Floats:
        unit, (totals, counts) = np.arange(len(met)).repeat(met.shape[1]), answers
        rows = unit, met.ravel(), totals.reshape(met.size, -1), counts.ravel()
        job = FitJob(search, problems, *rows, DEFAULT_LEVEL, seed, PEOPLE_A_TASK)
        _, goodness = job.run(estimator, workers)
        return np.array([goodness.deviance, goodness.parameters])

    model, rng = searches[true].model, stream(seed, "model recovery", true)
    problems, met, answers = simulate_choices(model, experiment, truths, rng)
    fits = [fitted(search, problems, met, answers, np.ones(met.shape)) for search in searches]
    deviance, rank = np.swapaxes(fits, 0, 1)
    closest = np.full(deviance.shape, 0.0 if with_closest else np.nan)
    if with_closest:
        # Fitted to someone's expected answers, a model comes as close to them as it can.
        problems, _, weights = experiment.expected(EXPERIENCES, rng)
        natural = natural_table(model, problems, truths.vectors)
        mean = model.response.mean(natural, exact=True)
        own = (mean * natural).sum(axis=-1) - model.response.log_normaliser(natural, exact=True)
        met = np.tile(np.arange(len(problems)), (len(truths), 1))
        counts = np.broadcast_to(weights, met.shape)
        for other in set(range(len(searches))) - {true}:
            least, _ = fitted(searches[other], problems, met, mean * weights[:, None], counts)
            closest[other] = np.round(np.maximum(own @ weights + least / 2, 0) / math.log(2), 3)
    return Contest(deviance + 2 * rank, deviance + math.log(experiment.answers) * rank, closest)


def wins(criteria: Floats) -> Floats:
    """1 for the model, on the first axis, with the lowest criterion. Ties share it."""
    best = criteria <= criteria.min(axis=0) + TIE
    return np.asarray(best / best.sum(axis=0))
