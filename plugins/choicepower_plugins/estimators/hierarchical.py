"""Partial pooling: people are draws from one population, which is estimated with them.

The logits of people's coordinates in the box are multivariate normal. Their mean has a normal
prior that is about flat on the box, and their covariance Huang & Wand's (2013) prior, which makes
deviations half-t and draws correlations gently to 0. Several Metropolis-within-Gibbs chains run as
one batch.
"""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

import choicepower as cp
from choicepower_plugins.estimators.bayes import expit
from choicepower_plugins.estimators.intervals import correlations, summarise
from choicepower_plugins.estimators.population_chains import PopulationChains

MIN_UNITS, MAX_UNITS = 3, 20_000
"""Fewer people say next to nothing about a spread; the upper limit bounds time and memory."""
KEPT, MOST_KEPT = 500, 1e7
"""States kept of each chain, and the numbers that they may hold in all, which bounds memory."""
DOUBLINGS = 4
"""Of the chains' length while they disagree: up to 16 times `draws`."""
MOST_WORK = 1e6
"""Unasked, never add more steps than this over the number of people."""
POPULATIONS = PEOPLE = 256
"""Posterior draws of the population, and people drawn from each, from which the population is
summarised. More would lower the Monte Carlo error, and enlarge the result."""
MOST_R_HAT = 1.1
"""A conventional limit on split R-hat, and a lenient one: Stan's manual asks for 1.05. A stricter
limit takes longer chains."""


class Trace(NamedTuple):
    """Arrays of (draws, chains, ...)."""

    people: cp.Floats
    means: cp.Floats
    covariances: cp.Floats

    def converged(self) -> cp.Flags:
        spreads = np.sqrt(np.diagonal(self.covariances, axis1=2, axis2=3))
        population = max(_r_hat(self.means).max(), _r_hat(spreads).max())
        return np.asarray(np.maximum(_r_hat(self.people).max(axis=-1), population) < MOST_R_HAT)


@dataclass(frozen=True)
class Hierarchical(cp.Estimator):
    name = "hierarchical"
    batch = None

    draws: Annotated[int, Field(ge=100, le=1_000_000)] = 1000
    """Per chain, after half as many to warm up. Doubled a few times while chains disagree."""

    def estimate(
        self, likelihood: cp.Likelihood, level: float, rng: np.random.Generator
    ) -> cp.Estimates:
        units, box = likelihood.units, likelihood.box
        if not MIN_UNITS <= units <= MAX_UNITS:
            raise cp.InputError(
                f"A population is estimated from {MIN_UNITS} to {MAX_UNITS:,} people, "
                f"not {units:,}. Use another estimator."
            )
        # R-hat needs two chains. Four show disagreement better, where they are affordable.
        chains = PopulationChains(likelihood, 4 if units <= 250 else 2, rng)
        for step in likelihood.track("Warming up", self.draws // 2):
            chains.advance(step, adapting=True)
        trace = _sample(chains, likelihood, self.draws)
        for doubling in range(DOUBLINGS if likelihood.thorough else 0):
            more = self.draws << doubling
            if trace.converged().all() or more * units > MOST_WORK:
                break
            later = _sample(chains, likelihood, more)
            trace = Trace(*(np.concatenate(both)[::2] for both in zip(trace, later, strict=True)))
        samples = box.values(expit(trace.people.reshape(-1, units, len(box)).astype(float)))
        values, errors, intervals = summarise(samples.swapaxes(0, 1), level)
        population = box.values(expit(_population(trace, rng)))
        related = correlations(box.points(samples).swapaxes(0, 1))
        return cp.Estimates(
            values, errors, intervals, trace.converged(), None, population, None, related
        )


def _sample(chains: PopulationChains, likelihood: cp.Likelihood, steps: int) -> Trace:
    """An equal number of evenly spaced states, however many steps are taken."""
    every = steps / np.clip(MOST_KEPT // chains.people.size, 50, KEPT)
    states: list[tuple[cp.Floats, ...]] = []
    for step in likelihood.track("Sampling", steps):
        chains.advance(step, adapting=False)
        if step >= every * len(states):
            covariance = np.linalg.inv(chains.precision)
            states.append((chains.people.astype(np.float32), chains.mean.copy(), covariance))
    return Trace(*map(np.array, zip(*states, strict=True)))


def _r_hat(draws: cp.Floats) -> cp.Floats:
    """Split R-hat, for an array of (draws, chains, ...)."""
    halves = np.concatenate(np.split(draws[: len(draws) // 2 * 2], 2), axis=1)
    within = np.maximum(halves.var(axis=0).mean(axis=0), 1e-30)
    return np.asarray(np.sqrt(1 + halves.mean(axis=0).var(axis=0, ddof=1) / within))


def _population(trace: Trace, rng: np.random.Generator) -> cp.Floats:
    means, covariances = (x.reshape(-1, *x.shape[2:]) for x in (trace.means, trace.covariances))
    chosen = np.linspace(0, len(means) - 1, POPULATIONS).astype(int)
    # Mirrored pairs put each population's median exactly at its mean.
    normal = rng.standard_normal((POPULATIONS, PEOPLE // 2, 1, means.shape[1])) * [[1], [-1]]
    offsets = normal.reshape(POPULATIONS, PEOPLE, -1) @ np.linalg.cholesky(covariances[chosen]).mT
    return np.asarray(means[chosen, None] + offsets)
