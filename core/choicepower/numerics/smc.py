"""Tempered sequential Monte Carlo, batched over people.

The likelihood is raised from power 0 to 1 as fast as the particles can follow. After each stage
they are resampled and moved, and the states of all chains become the next particles (waste-free
SMC; Dau & Chopin, 2022). Particles are logits of the uniform numbers behind the prior's draws. Any
prior is then a standard logistic, and needs no density of its own.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from choicepower.arrays import Flags, Floats, Indices

EFFECTIVE_DRAWS = 256
"""The effective sample size that a stage keeps: enough to estimate the proposals' covariance."""
MOST_STAGES = 100
"""Only a posterior that the particles cannot follow needs more, and it has not converged."""
T_FREEDOM = 5
"""Degrees of freedom of the independent proposals, whose tails must be heavier than the
posterior's. It is a convention: fewer would waste more proposals far out."""
FULL_POWER = 1 - 1e-9
"""A power of 1, up to the rounding of its increments."""


class Particles(NamedTuple):
    """Equally weighted draws from each unit's posterior: every chain's first state, then every
    chain's second, and so on. `logits` has shape (units, draws, dimensions), and `cholesky` is the
    factor of their covariance. A unit has `arrived` if its power reached 1."""

    logits: Floats
    log_likelihoods: Floats
    cholesky: Floats
    arrived: Flags

    @property
    def uniform(self) -> Floats:
        return _expit(self.logits)


class _Resampled(NamedTuple):
    """The starts of the chains, with the mean and Cholesky factor of the weighted particles."""

    logits: Floats
    mean: Floats
    cholesky: Floats


@dataclass(frozen=True)
class SequentialMonteCarlo:
    """A sampler of each unit's posterior, which `bayes` and `Adaptive` share.

    Args:
        log_likelihood: Given the numbers of some units, and for each of them uniform numbers of
            shape (points, dimensions), it returns an array of shape (terms, units, points). The
            last term is tempered. Any others are answers that the starting points already hold.
        chains: How many particles are resampled at each stage.
        steps_between: The Metropolis steps of each chain between two stages.
        steps_at_end: Its steps once the power is 1.
        thinning: Every so many of a chain's states are kept.

    Examples:
        Nine heads in ten tosses, under a flat prior, have a posterior mean of 10/12.

        >>> import numpy as np
        >>> import choicepower as cp
        >>> def tosses(units, uniform):
        ...     return (9 * np.log(uniform) + np.log1p(-uniform)).transpose(2, 0, 1)
        >>> rng = np.random.default_rng(0)
        >>> start = rng.random((4000, 1))
        >>> sampler = cp.SequentialMonteCarlo(tosses, 500, steps_between=10, steps_at_end=20)
        >>> particles = sampler.sample(start, tosses([0], start[None])[0], rng)
        >>> print(particles.uniform.mean().round(2))
        0.83
    """

    log_likelihood: Callable[[Indices, Floats], Floats]
    chains: int
    steps_between: int
    steps_at_end: int
    thinning: int = 1

    def sample(
        self,
        uniform: Floats,
        log_likelihoods: Floats,
        rng: np.random.Generator,
        log_weights: Floats | float = 0.0,
    ) -> Particles:
        """Move from starting points to the posterior.

        Args:
            uniform: The starting points, of shape (points, dimensions), which all units share.
            log_likelihoods: The tempered term at those points, of shape (units, points).
            rng: The source of all random numbers.
            log_weights: Of the starting points, unless they are equally weighted.

        Returns:
            The particles, with `uniform`, `logits`, `log_likelihoods`, `cholesky` and `arrived`.
        """
        # Exactly 0 and 1 have infinite logits.
        inside = uniform.clip(2.0**-53, 1 - 2.0**-53)
        shape = (*log_likelihoods.shape, uniform.shape[1])
        logits = np.broadcast_to(np.log(inside) - np.log1p(-inside), shape)
        active = units = np.arange(len(logits))
        power = np.zeros(len(units))
        for stage in range(MOST_STAGES):
            increment, weights = _next_increment(log_weights, log_likelihoods, 1 - power[active])
            fresh, log_weights = self._resample(logits, weights, rng), 0.0
            if stage == 0:
                starts = fresh
            for old, new in zip(starts, fresh, strict=True):
                old[active] = new
            power[active] += increment
            if not len(active := active[power[active] < FULL_POWER]):
                break
            own = _Resampled(*(part[active] for part in starts))
            logits, log_likelihoods = self._move(
                active, own, power[active], self.steps_between, rng
            )
        moved = self._move(units, starts, np.ones(len(units)), self.steps_at_end, rng)
        return Particles(*moved, starts.cholesky, power >= FULL_POWER)

    def _resample(self, logits: Floats, weights: Floats, rng: np.random.Generator) -> _Resampled:
        """Systematic resampling."""
        mean = weights[:, None] @ logits
        covariance = (weights[..., None] * (logits - mean)).mT @ (logits - mean)
        positions = (np.arange(self.chains) + rng.random()) / self.chains
        chosen = [np.searchsorted(row[:-1], positions) for row in np.cumsum(weights, axis=1)]
        # The jitter keeps the factor defined where all particles agree.
        cholesky = np.linalg.cholesky(covariance + 1e-12 * np.eye(logits.shape[2]))
        starts = np.take_along_axis(logits, np.array(chosen)[..., None], 1)
        return _Resampled(starts, mean, cholesky)

    def _move(
        self, units: Indices, start: _Resampled, power: Floats, steps: int, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """The chains' states and their tempered term. Proposals alternate between a t distribution
        fitted to the particles, and differences of two particles, which follow ridges."""
        whiten, dimensions = np.linalg.inv(start.cholesky).mT, start.mean.shape[-1]

        def log_t(logits: Floats) -> Floats:
            distance = np.square((logits - start.mean) @ whiten).sum(axis=-1)
            return np.asarray(-(T_FREEDOM + dimensions) / 2 * np.log1p(distance / T_FREEDOM))

        current, terms = start.logits, self.log_likelihood(units, _expit(start.logits))
        states, log_likelihoods, each = [], [], (*current.shape[:2], 1)
        for step in range(steps):
            if step % 2:
                first, second = (start.logits[:, rng.permutation(self.chains)] for _ in range(2))
                # Differential evolution, with scales from 0.08 to 1 so that some suit any width.
                proposed = current + np.exp(rng.uniform(-2.5, 0, each)) * (first - second)
                log_ratio: Floats = np.zeros(current.shape[:2])
            else:
                stretch = np.sqrt(T_FREEDOM / rng.chisquare(T_FREEDOM, each))
                normal = rng.standard_normal(current.shape)
                proposed = start.mean + stretch * normal @ start.cholesky.mT
                log_ratio = log_t(current) - log_t(proposed)
            new_terms = self.log_likelihood(units, _expit(proposed))
            *earlier, last = new_terms - terms
            tempered = power[:, None] * last
            log_ratio += tempered + _log_prior(proposed) - _log_prior(current) + sum(earlier)
            accepted = -rng.exponential(size=log_ratio.shape) < log_ratio
            current = np.where(accepted[..., None], proposed, current)
            terms = np.where(accepted, new_terms, terms)
            if (step + 1) % self.thinning == 0:
                states.append(current)
                log_likelihoods.append(terms[-1])
        return np.hstack(states), np.hstack(log_likelihoods)


def normalised_weights(log_weights: Floats) -> Floats:
    """They sum to 1 along the last axis."""
    # Lower weights count for nothing, and would be slow denormal numbers.
    weights = np.exp(np.maximum(log_weights - log_weights.max(axis=-1, keepdims=True), -80))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def effective_sample_size(weights: Floats) -> Floats:
    """Kish's, of normalised weights."""
    return np.asarray(1 / np.square(weights).sum(axis=-1))


def _next_increment(
    log_weights: Floats | float, log_likelihoods: Floats, room: Floats
) -> tuple[Floats, Floats]:
    """The largest rise in power, halving from `room`, that leaves enough effective draws."""
    relative = log_likelihoods - log_likelihoods.max(axis=1, keepdims=True)
    before = normalised_weights(log_weights + np.zeros(relative.shape[1]))
    # Weights that start uneven may halve their effective sample size instead.
    least = min(EFFECTIVE_DRAWS, float(effective_sample_size(before)) / 2)
    increment, weights, rows = room.copy(), np.empty_like(relative), np.arange(len(relative))
    while len(rows):
        weights[rows] = normalised_weights(log_weights + increment[rows, None] * relative[rows])
        rows = rows[effective_sample_size(weights[rows]) < least]
        increment[rows] /= 2
    return increment, weights


def _expit(logits: Floats) -> Floats:
    # In double precision, exp overflows just above 709.
    return np.asarray(1 / (1 + np.exp(-np.clip(logits, -700, 700))))


def _log_prior(logits: Floats) -> Floats:
    size = np.abs(logits)
    return np.asarray(-(size + 2 * np.log1p(np.exp(-size))).sum(axis=-1))
