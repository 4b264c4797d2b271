"""The search for the learning task that recovers a model's parameters best."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from choicepower.arrays import Floats
from choicepower.data.problems import load_set
from choicepower.interfaces.problems import DecisionSet, Problems
from choicepower.modelling.setup import Setup, weights_of
from choicepower.numerics.playing import crossed_scores, play
from choicepower.numerics.predictor import Predictor
from choicepower.parallel.workers import Workers
from choicepower.randomness import spread_points, stream

CANDIDATES, FIRST_PEOPLE, KEPT_SHARE = 128, 32, 1 / 4
"""Successive halving: each round keeps this share of the tasks, and has more people play them."""
DRAWS_A_PARAMETER = 64
"""From the population, over which each person's posterior is taken."""


def best_task(
    setups: Sequence[Setup],
    candidates: Sequence[DecisionSet],
    weights: Mapping[str, float],
    effort: float,
    workers: Workers,
) -> DecisionSet:
    """By the weighted mean reliability, averaged over the `setups`."""
    order = stream(setups[0].seed, "tasks").permutation(len(candidates))
    left = [candidates[k] for k in order[: math.ceil(CANDIDATES * effort)].tolist()]
    people = FIRST_PEOPLE
    while len(left) > 1:
        tasks = [partial(_score, setups, each, weights, people) for each in left]
        ranks = np.argsort(-np.array(list(workers.run("Playing tasks", tasks))), kind="stable")
        left, people = [left[k] for k in ranks[: math.ceil(KEPT_SHARE * len(left))]], 3 * people
    return left[0]


def _score(
    setups: Sequence[Setup], task: DecisionSet, weights: Mapping[str, float], people: int
) -> float:
    problems = load_set(task, {})
    return sum(
        float(
            np.average(
                _reliabilities(x.suited_to(problems), problems.rescaled(x.scale), people),
                weights=weights_of(x, weights),
            )
        )
        for x in setups
    )


def _reliabilities(setup: Setup, task: Problems, count: int) -> Floats:
    """Every task meets the same people and the same luck, so that few suffice to rank them."""
    population, model, rng = (
        setup.true.smoothed(),
        setup.model,
        stream(setup.seed, "players", count),
    )
    sizes = count, DRAWS_A_PARAMETER * 2 ** (len(population.varying) - 1)
    people, draws = (
        population.draw(
            spread_points(min(n, 4096), population.dimensions, rng.random(population.dimensions))
        )
        for n in sizes
    )
    played = play(model, task, people, rng)
    totals = played.statistics(model) * (counts := played.counts())[..., None]
    logs = crossed_scores(Predictor.of(model, *played), totals, counts, draws, rough=True)
    posterior = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -60), dtype=float)
    posterior /= posterior.sum(axis=1, keepdims=True)
    values = setup.scales.of(draws).T
    left = (posterior @ values**2 - (posterior @ values) ** 2).mean(axis=0)
    return np.asarray(1 - left / values.var(axis=0))
