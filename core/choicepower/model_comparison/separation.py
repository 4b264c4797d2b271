"""How far apart models are: in expected divergence, and in fits to each other's people."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from immutabledict import immutabledict

from choicepower.arrays import Arrays, Floats, Indices
from choicepower.fitting import DEFAULT_LEVEL
from choicepower.fitting.job import MAXIMUM_LIKELIHOOD, FitJob
from choicepower.fitting.space import ParameterSpace
from choicepower.interfaces.problems import Problems
from choicepower.modelling.experiment import Experiment
from choicepower.modelling.setup import Setup
from choicepower.numerics import figures
from choicepower.numerics.playing import Played, along
from choicepower.numerics.predictor import Predictor, natural_table, problem_chunks
from choicepower.output.result import scalars
from choicepower.parallel.workers import Workers
from choicepower.randomness import spread_points, stream
from choicepower.recovery.answers import simulate_choices
from choicepower.recovery.truths import Truths
from choicepower.registry.discovery import installed

EXPECTED_EXPERIENCES = 400
"""Sampled problems behind the best imitation, which takes a fit for each person."""
PEOPLE_A_TASK = 100
TIE = 0.01
"""A search finds a deviance to about this."""
REPLICATES, POINTS = 8, 4096
"""Randomly shifted sets of so many points from each prior. Their scatter gives the error."""
EXPERIENCES = 1000
"""Sampled problems in each replicate, unless fewer make the expectation exact."""


class ModelRecoveryFits(NamedTuple):
    """One true model's people. Each array has shape (fitted models, people)."""

    aic: Floats
    bic: Floats
    closest: Floats
    """The least divergence, in bits, that any parameters within the bounds reach."""


def model_recovery_fits(
    spaces: Sequence[ParameterSpace],
    true: int,
    truths: Truths,
    experiment: Experiment,
    workers: Workers,
    with_closest: bool,
) -> ModelRecoveryFits:
    estimator, seed = installed().estimators.create(MAXIMUM_LIKELIHOOD), experiment.setup.seed

    def fitted(space: ParameterSpace, problems: Problems, met: Indices, *answers: Floats) -> Floats:
        unit, (totals, counts) = np.arange(len(met)).repeat(met.shape[1]), answers
        rows = unit, met.ravel(), totals.reshape(met.size, -1), counts.ravel()
        job = FitJob(space, problems, *rows, DEFAULT_LEVEL, seed, PEOPLE_A_TASK)
        _, goodness = job.run(estimator, workers)
        return np.array([goodness.deviance, goodness.parameters])

    model, rng = experiment.setup.model, stream(seed, "model recovery", true)
    problems, met, answers = simulate_choices(experiment, truths, rng)
    counts = Played(problems, met).counts()
    fits = [fitted(space, problems, met, answers * counts[..., None], counts) for space in spaces]
    deviance, rank = np.swapaxes(fits, 0, 1)
    closest = np.full(deviance.shape, 0.0 if with_closest else np.nan)
    if with_closest:
        # Fitted to someone's expected answers, a model comes as close to them as it can.
        if model.learns:
            natural = Predictor.of(model, problems, met).natural(truths.vectors, 0)
        else:
            problems, _, weights = experiment.expected(EXPECTED_EXPERIENCES, rng)
            natural = natural_table(model, problems, truths.vectors)
            met = np.tile(np.arange(len(problems)), (len(truths), 1))
            counts = np.broadcast_to(weights, met.shape)
        mean = model.response.mean(natural, exact=True)
        own = (mean * natural).sum(axis=-1) - model.response.log_normaliser(natural, exact=True)
        for other in set(range(len(spaces))) - {true}:
            least, _ = fitted(spaces[other], problems, met, mean * counts[..., None], counts)
            nats = np.vecdot(own, counts) + least / 2
            closest[other] = np.round(np.maximum(nats, 0) / math.log(2), 3)
    return ModelRecoveryFits(
        deviance + 2 * rank, deviance + math.log(experiment.answers) * rank, closest
    )


def wins(criteria: Floats) -> Floats:
    """1 for the model, on the first axis, with the lowest criterion. Ties share it."""
    best = criteria <= criteria.min(axis=0) + TIE
    return np.asarray(best / best.sum(axis=0))


def expected_divergences(
    setups: Sequence[Setup], experiment: Experiment, workers: Workers
) -> Floats:
    """Bits of shape (replicates, true models, other models, problems)."""
    seed, found = setups[0].seed, []
    points = POINTS // 4 if experiment.is_sampled or setups[0].model.learns else POINTS
    for replicate in range(REPLICATES):
        rng = stream(seed, "between models", replicate)
        met = experiment.expected(EXPERIENCES, rng)
        people = [
            x.true.draw(spread_points(points, x.true.dimensions, rng.random(x.true.dimensions)))
            for x in setups
        ]
        if setups[0].model.learns:
            found.append(_along_own_trials(setups, met.problems, people, rng))
            continue
        chunks = problem_chunks(len(met.problems), points)
        predictors = ([Predictor.of(x.model, met.problems, own) for x in setups] for own in chunks)
        tasks = [partial(_on_chunk, each, people, setups[0].floor) for each in predictors]
        found.append(met.by_origin(np.concatenate(list(workers.run("Divergence", tasks)), axis=-1)))
    return np.asarray(np.maximum(found, 0) / math.log(2))


def _along_own_trials(
    setups: Sequence[Setup], task: Problems, people: Sequence[Arrays], rng: np.random.Generator
) -> Floats:
    """Each true person plays the task, and is set against a random person of each model."""
    table, floor = np.empty((len(setups), len(setups), len(task))), setups[0].floor
    for true, (setup, own) in enumerate(zip(setups, people, strict=True)):
        played = along(Predictor.of(setup.model, task, slice(None)), own, rng)
        divergence = played.response.divergence_from(played.natural(own, floor), exact=True)
        for other, (rival, theirs) in enumerate(zip(setups, people, strict=True)):
            order = rng.permutation(len(next(iter(theirs.values()))))
            natural = replace(played, model=rival.model).natural(
                {k: x[order] for k, x in theirs.items()}, floor
            )
            table[true, other] = divergence(natural).mean(axis=0)
    return table


def _on_chunk(predictors: Sequence[Predictor], people: Sequence[Arrays], floor: float) -> Floats:
    means = []
    for predictor, values in zip(predictors, people, strict=True):
        natural = predictor.natural(values, floor)
        mean = predictor.response.mean(natural, exact=True)
        normaliser = predictor.response.log_normaliser(natural, exact=True)
        own_fit = np.einsum("pnc,pnc->pn", mean, natural) - normaliser
        means.append([table.mean(axis=0) for table in (own_fit, mean, natural, normaliser)])
    own_fit, mean, natural, normaliser = map(np.array, zip(*means, strict=True))
    return np.asarray(own_fit[:, None] - np.einsum("tnc,mnc->tmn", mean, natural) + normaliser)


@dataclass(frozen=True)
class ModelPair:
    """A true model and another. Divergences are in bits, and each `_error` is a standard error.

    `expected` is to a random person of the other model; for the model itself that is its MPD.
    `closest` is to the other model's best imitation. `chosen` is the share of the true model's
    people for whom the other wins, and `inversion` their share among all for whom it wins.
    """

    expected: float
    expected_error: float
    closest: float | None = None
    closest_error: float | None = None
    chosen: float | None = None
    chosen_error: float | None = None
    inversion: float | None = None


def _mean_with_error(name: str, table: Floats) -> dict[str, Floats]:
    """Over the people, on the last axis."""
    if table.shape[-1] == 1:
        return {name: table[..., 0], f"{name}_error": np.full(table.shape[:-1], np.nan)}
    return figures.estimate(name, np.moveaxis(table, -1, 0))


def pair_figures(
    labels: Sequence[str], bits: Floats, recoveries: Sequence[ModelRecoveryFits], select: str
) -> dict[str, Any]:
    tables = figures.estimate("expected", bits.sum(axis=-1))
    accuracy = error = np.nan
    if recoveries:
        won = np.array([wins(getattr(each, select)) for each in recoveries])
        with np.errstate(invalid="ignore"):
            tables |= _mean_with_error("closest", np.array([each.closest for each in recoveries]))
            tables |= _mean_with_error("chosen", won)
            tables["inversion"] = tables["chosen"] / tables["chosen"].sum(axis=0)
        accuracy = float(np.diagonal(tables["chosen"]).mean())
        error = float(np.linalg.norm(np.diagonal(tables["chosen_error"]))) / len(labels)
    pairs = {
        true: immutabledict(
            (other, ModelPair(**scalars({name: x[j, k] for name, x in tables.items()})))
            for k, other in enumerate(labels)
        )
        for j, true in enumerate(labels)
    }
    overall = scalars({"accuracy": accuracy, "accuracy_error": error})
    return {**overall, "pairs": immutabledict(pairs)}
