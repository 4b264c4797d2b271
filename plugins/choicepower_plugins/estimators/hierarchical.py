"""Partial pooling: people are draws from one population, which is estimated with them.

The logits of people's coordinates in the box are multivariate normal. Their mean has a normal
prior that is about flat on the box, and their covariance Huang & Wand's (2013) prior, which makes
deviations half-t and correlations uniform. Several Metropolis-within-Gibbs chains run as one batch.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

import choicepower as cp
from choicepower_plugins.estimators.population_chains import PopulationChains
from choicepower_plugins.estimators.samples import expit, summarise

FEWEST_UNITS, MOST_UNITS = 3, 20_000
MOST_KEPT = 2e7
POPULATIONS = PEOPLE = 256
MIXED = 1.1


@dataclass(frozen=True)
class Hierarchical(cp.Estimator):
    name = "hierarchical"
    batch = None

    draws: Annotated[int, Field(ge=100, le=1_000_000)] = 1000
    """Per chain, after half as many to warm up."""

    def estimate(
        self, likelihood: cp.Likelihood, level: float, rng: np.random.Generator
    ) -> cp.Estimates:
        units, box = likelihood.units, likelihood.box
        if not FEWEST_UNITS <= units <= MOST_UNITS:
            raise cp.InputError(
                f"A population is estimated from {FEWEST_UNITS} to {MOST_UNITS:,} people, "
                f"not {units:,}. Use another estimator."
            )
        count = 4 if units <= 250 else 2
        chains = PopulationChains(likelihood, count, rng)
        for step in likelihood.track("Warming up", self.draws // 2):
            chains.advance(step, adapting=True)
        every = int(np.ceil(self.draws * count * units * len(box) / MOST_KEPT))
        people, means, roots = [], [], []
        for step in likelihood.track("Sampling", self.draws):
            chains.advance(step, adapting=False)
            if step % every == 0:
                people.append(chains.people.astype(np.float32))
                means.append(chains.mean.copy())
                roots.append(np.linalg.cholesky(np.linalg.inv(chains.precision)))
        logits = np.array(people)
        converged = np.maximum(_r_hat(logits).max(axis=-1), _r_hat(np.array(means)).max()) < MIXED
        samples = box.values(expit(logits.reshape(-1, units, len(box)).astype(float)))
        population = _population(np.concatenate(means), np.concatenate(roots), rng)
        values, errors, intervals = summarise(samples.swapaxes(0, 1), level)
        return cp.Estimates(
            values, errors, intervals, converged, None, box.values(expit(population))
        )


def _r_hat(draws: cp.Floats) -> cp.Floats:
    """Split R-hat, for an array of (draws, chains, ...)."""
    halves = np.concatenate(np.split(draws[: len(draws) // 2 * 2], 2), axis=1)
    within = np.maximum(halves.var(axis=0).mean(axis=0), 1e-30)
    return np.asarray(np.sqrt(1 + halves.mean(axis=0).var(axis=0, ddof=1) / within))


def _population(means: cp.Floats, roots: cp.Floats, rng: np.random.Generator) -> cp.Floats:
    chosen = np.linspace(0, len(means) - 1, POPULATIONS).astype(int)
    # Mirrored pairs put each population's median exactly at its mean.
    normal = rng.standard_normal((POPULATIONS, PEOPLE // 2, 1, means.shape[1])) * [[1], [-1]]
    offsets = normal.reshape(POPULATIONS, PEOPLE, -1) @ roots[chosen].mT
    return np.asarray(means[chosen, None] + offsets)
