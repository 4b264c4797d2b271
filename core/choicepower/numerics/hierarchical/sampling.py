"""Running chains, in rounds that cores, clusters and checkpoints can share, until they converge."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from choicepower.arrays import Floats, even_chunks
from choicepower.errors import InputError
from choicepower.interfaces.estimator import Likelihood
from choicepower.interfaces.hierarchy import (
    LEAST_EFFECTIVE,
    MOST_R_HAT,
    Convergence,
    HierarchicalDraws,
)
from choicepower.numerics.hierarchical.approximation import (
    ScoreLikelihood,
    approximate,
)
from choicepower.numerics.hierarchical.chains import Chains, ChainState
from choicepower.numerics.hierarchical.convergence import convergence_of, population_quantities
from choicepower.numerics.hierarchical.mixed_model import Approximation
from choicepower.parallel.checkpoint import serialisable
from choicepower.randomness import stream

FEWEST_PEOPLE, MOST_UNITS = 3, 20_000
"""Fewer people say next to nothing about a spread; the upper limit bounds time and memory."""
CHAINS, WARM_UP, ROUND = 4, 60, 250
"""The chains start close to the posterior, so a short warm-up will do. The last is the most steps
in one task."""
UNITS_A_TASK = 500
"""Units times chains below which a batch of chains is too small to be worth splitting."""
MOST_STEPS, MOST_WORK = 16_000, 8_000_000
"""Unasked, chains grow no longer than the first, nor than the second over the number of units."""
MOST_KEPT, FEWEST_KEPT, MOST_NUMBERS = 2000, 500, 40_000_000
"""Draws of a chain, and numbers in all, past which every other draw is dropped."""
UNITS_A_CHECK = 64
SLOW_SECONDS = 1.0
"""A round that takes longer is worth a process for each of its tasks."""

serialisable(Convergence)


def sample_hierarchy(
    likelihood: Likelihood, steps: int, rng: np.random.Generator
) -> HierarchicalDraws:
    """Draw from the posterior of all units together, as members of one population.

    Args:
        likelihood: What an estimator is given. Its `hierarchy` is the model of the population.
        steps: The least length of each of the four chains. If the likelihood is `thorough`, they go
            on until R-hat is at most 1.01 and every effective sample size is at least 400.
        rng: The source of all random numbers.

    Returns:
        The draws, which an estimator can pass on as `Estimates.hierarchical`.

    Examples:
        >>> import choicepower as cp
        >>> choices, held = cp.simulate("random-gains", "eu", people=8), {"alpha": 0.8}
        >>> fit = cp.fit(choices, "eu", fix=held, estimator="hierarchical", folds=0)
        >>> fit.diagnostics.converged
        True
    """
    target = ScoreLikelihood.of(likelihood)
    units, people = likelihood.units, len(target.hierarchy.levels[0].design)
    if people < FEWEST_PEOPLE or units > MOST_UNITS:
        raise InputError(
            f"A population is estimated from {FEWEST_PEOPLE} to {MOST_UNITS:,} people, or people's "
            f"conditions, not {people if units <= MOST_UNITS else units:,}. Fit each on their own."
        )
    run = _Run(target, rng)
    run.advance(steps)
    if not likelihood.thorough:
        return run.draws
    most, suspects = min(MOST_STEPS, max(MOST_WORK // units, 2000)), np.zeros(0, np.intp)
    while True:
        draws = run.draws
        of_population = {name: convergence_of(x) for name, x in population_quantities(draws)}
        found = [*of_population.values(), convergence_of(draws.units[:, :, suspects])]
        # Checking every unit is slow, so it waits until all else has passed.
        if (exhausted := draws.steps >= most) or all(x.reached.all() for x in found):
            found = [of_units := run.convergence_of_units()]
            suspects = np.flatnonzero(~of_units.reached.all(axis=1))
            if exhausted or not len(suspects):
                return replace(draws, of_population=of_population, of_units=of_units)
        run.advance(min(round(draws.steps * _growth(found)), most - draws.steps))


def _growth(found: Sequence[Convergence]) -> float:
    """The share by which chains must grow. Both figures improve about in step with the length."""
    r_hat, bulk, tail = (np.concatenate(x, axis=None) for x in zip(*found, strict=True))
    least = max(min(bulk.min(), tail.min()), 1)
    factor = max((r_hat.max() - 1) / (MOST_R_HAT - 1), LEAST_EFFECTIVE / least)
    return float(np.clip(1.15 * factor - 1, 0.3, 1.5))


class _Run:
    """Chains are split over tasks by the size of the job alone, so any workers agree."""

    def __init__(self, target: ScoreLikelihood, rng: np.random.Generator) -> None:
        self._target, self._seed = target, int(rng.integers(2**63))
        units, self._seconds = len(target.places), 0.0
        (self._approximation,) = self._run("Approximating", [partial(approximate, target)])
        tasks = 1 if CHAINS * units < UNITS_A_TASK else 2 if units < 8 * UNITS_A_TASK else CHAINS
        self._states: list[ChainState | int] = [CHAINS // tasks] * tasks
        affordable = MOST_NUMBERS // (CHAINS * units * len(target.hierarchy.scales))
        self._most_kept = max(min(affordable, MOST_KEPT), FEWEST_KEPT)
        self._kept: list[Floats] = []
        self._steps, self._every = 0, 1

    @property
    def draws(self) -> HierarchicalDraws:
        units, *rest = self._kept
        hierarchy = self._target.hierarchy
        return HierarchicalDraws(hierarchy, units, (*rest[::2],), (*rest[1::2],), self._steps)

    def advance(self, steps: int) -> None:
        start = self._steps
        while (start + steps) / self._every > self._most_kept:
            self._kept, self._every = [x[:, ::2] for x in self._kept], 2 * self._every
        parts = [self._kept] if self._kept else []
        for some in even_chunks(steps, max(ROUND, self._every)):
            numbers = range(start + some.start, start + some.stop)
            shared = self._target, self._approximation, numbers, self._every
            tasks = [
                partial(_advanced, *shared, state, stream(self._seed, "chains", k, numbers.start))
                for k, state in enumerate(self._states)
            ]
            outcomes = self._run(f"Sampling, from step {numbers.start:,}", tasks)
            self._states = [state for state, _ in outcomes]
            parts.append(list(map(np.concatenate, zip(*(x for _, x in outcomes), strict=True))))
        self._kept = [np.concatenate(x, axis=1) for x in zip(*parts, strict=True)]
        self._steps += steps

    def convergence_of_units(self) -> Convergence:
        units = self._kept[0]
        parts = even_chunks(units.shape[2], UNITS_A_CHECK)
        found = self._run("Checking", [partial(convergence_of, units[:, :, x]) for x in parts])
        return Convergence(*map(np.concatenate, zip(*found, strict=True)))

    def _run(self, label: str, tasks: Sequence[Callable[[], Any]]) -> list[Any]:
        start, slow = time.monotonic(), len(tasks) > 1 and self._seconds > SLOW_SECONDS
        outcomes = self._target.likelihood.run(label, tasks, slow)
        self._seconds = time.monotonic() - start
        return outcomes


def _advanced(
    target: ScoreLikelihood,
    approximation: Approximation,
    numbers: range,
    every: int,
    state: ChainState | int,
    rng: np.random.Generator,
) -> tuple[ChainState, list[Floats]]:
    """The state after these steps, and the draws of the units and then of each level."""
    chains, kept = Chains(target, approximation, state, rng), []
    warm_up = WARM_UP if target.likelihood.thorough else WARM_UP // 3
    for step in target.likelihood.track("Warming up", warm_up * isinstance(state, int)):
        chains.advance(tuning=2 / (step + 4) ** 0.6)
    for step in target.likelihood.track("Sampling", len(numbers)):
        chains.advance()
        if numbers[step] % every == 0:
            of_levels = (
                x for each in chains.model.states for x in (each.coefficients, each.covariance)
            )
            kept.append([chains.scores.astype(np.float32), *of_levels])
    return chains.state, [np.stack(x, axis=1) for x in zip(*kept, strict=True)]
