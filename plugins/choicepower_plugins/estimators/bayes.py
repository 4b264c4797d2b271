"""Each person's own posterior, by tempered sequential Monte Carlo, batched over people.

The particles are logits of the uniform numbers behind the prior's draws. Any prior is then a
standard logistic, and needs no density of its own.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import choicepower as cp
from choicepower_plugins.estimators.random_search import improve
from choicepower_plugins.estimators.samples import accepted, expit, logit, summarise

SHARED_DRAWS = 8192
CHAINS = 128
EFFECTIVE_DRAWS = 256
STEPS_BETWEEN, STEPS_AT_END = 10, 32
MOST_STAGES = 100
TAILS = 5
STUCK = 0.7
"""Chains have not mixed if their means hold more than this share of the variance."""
ROUNDING = 0.1
"""The most that single precision may have changed a typical draw's log-likelihood."""


class Cloud(NamedTuple):
    """Equally weighted particles (units, chains, dimensions), with their mean and shape."""

    particles: cp.Floats
    mean: cp.Floats
    shape: cp.Floats


@dataclass(frozen=True)
class Bayes(cp.Estimator):
    name = "bayes"
    batch = 32
    uses_prior = True

    def estimate(
        self, likelihood: cp.Likelihood, level: float, rng: np.random.Generator
    ) -> cp.Estimates:
        units = np.arange(likelihood.units)
        cloud, arrived = _temper(likelihood, rng)
        path, fits = _walk(likelihood, units, cloud, np.ones(len(units)), STEPS_AT_END, rng)
        between = path.reshape(len(units), STEPS_AT_END, CHAINS, -1).mean(axis=1).var(axis=1)
        mixed = (between <= STUCK * path.var(axis=1)).all(axis=1)
        box, values = likelihood.box, _values(likelihood, path)
        mean, errors, intervals = summarise(values, level)
        # Under a prior that is flat over many decades, the plain mean would be all tail.
        mean = np.where(likelihood.flat_priors, box.values(box.points(values).mean(axis=1)), mean)
        modes = _modes(likelihood, path, fits, cloud.shape, rng)
        rounding = np.abs(
            _fits(likelihood, units, path[:, -CHAINS:], rough=False) - fits[:, -CHAINS:]
        )
        precise = np.median(rounding, axis=1) < ROUNDING
        return cp.Estimates(mean, errors, intervals, arrived & mixed & precise, modes)


def _temper(likelihood: cp.Likelihood, rng: np.random.Generator) -> tuple[Cloud, cp.Flags]:
    """Raises each unit's likelihood from power 0 to 1, as fast as its particles can follow."""
    uniform = rng.uniform(1e-12, 1, (SHARED_DRAWS, likelihood.prior_dimensions))
    points, inside = likelihood.prior_points(uniform)
    if inside.sum() < CHAINS:
        raise cp.InputError("Almost all of the prior lies outside the bounds. Widen the bounds.")
    fits = likelihood.crossed(points[inside])
    pool = np.broadcast_to(logit(uniform[inside]), (*fits.shape, uniform.shape[1]))
    active, power = np.arange(likelihood.units), np.zeros(likelihood.units)
    for stage in range(MOST_STAGES):
        rise, weights = _next_power(fits, 1 - power[active])
        fresh = _resample(pool, weights, rng)
        if stage == 0:
            cloud = fresh
        for old, new in zip(cloud, fresh, strict=True):
            old[active] = new
        power[active] += rise
        active = active[power[active] < 1 - 1e-9]
        if not len(active):
            break
        own = Cloud(*(part[active] for part in cloud))
        pool, fits = _walk(likelihood, active, own, power[active], STEPS_BETWEEN, rng)
    return cloud, power >= 1 - 1e-9


def _next_power(fits: cp.Floats, room: cp.Floats) -> tuple[cp.Floats, cp.Floats]:
    """The largest rise, halving from the whole, that leaves enough effective draws."""
    relative = fits - fits.max(axis=1, keepdims=True)
    rise, weights, rows = room.copy(), np.empty_like(fits), np.arange(len(fits))
    while len(rows):
        weights[rows] = own = np.exp(np.maximum(rise[rows, None] * relative[rows], -80))
        effective = own.sum(axis=1) ** 2 / np.square(own).sum(axis=1)
        rows = rows[effective < min(EFFECTIVE_DRAWS, fits.shape[1] / 2)]
        rise[rows] /= 2
    return rise, weights / weights.sum(axis=1, keepdims=True)


def _resample(pool: cp.Floats, weights: cp.Floats, rng: np.random.Generator) -> Cloud:
    mean = weights[:, None] @ pool
    covariance = (weights[..., None] * (pool - mean)).mT @ (pool - mean)
    marks = (np.arange(CHAINS) + rng.random()) / CHAINS
    chosen = [np.searchsorted(row[:-1], marks) for row in np.cumsum(weights, axis=1)]
    particles = np.take_along_axis(pool, np.array(chosen)[..., None], axis=1)
    return Cloud(particles, mean, np.linalg.cholesky(covariance + 1e-12 * np.eye(pool.shape[2])))


def _walk(
    likelihood: cp.Likelihood,
    units: cp.Indices,
    cloud: Cloud,
    power: cp.Floats,
    steps: int,
    rng: np.random.Generator,
) -> tuple[cp.Floats, cp.Floats]:
    """Every state of every chain, and its log-likelihood. Moves alternate between fresh draws from
    a t distribution fitted to the cloud, and differences of its particles, which follow ridges."""
    whiten = np.linalg.inv(cloud.shape).mT
    dimensions = cloud.mean.shape[-1]

    def log_t(logits: cp.Floats) -> cp.Floats:
        distance = np.square((logits - cloud.mean) @ whiten).sum(axis=-1)
        return np.asarray(-(TAILS + dimensions) / 2 * np.log1p(distance / TAILS))

    here, fit = cloud.particles, _fits(likelihood, units, cloud.particles)
    path, fits = [], []
    for step in range(steps):
        if step % 2:
            first, second = (cloud.particles[:, rng.permutation(CHAINS)] for _ in range(2))
            tried = here + np.exp(rng.uniform(-2.5, 0, (*fit.shape, 1))) * (first - second)
            log_ratio = np.zeros_like(fit)
        else:
            stretch = np.sqrt(TAILS / rng.chisquare(TAILS, (*fit.shape, 1)))
            tried = cloud.mean + stretch * rng.standard_normal(here.shape) @ cloud.shape.mT
            log_ratio = log_t(here) - log_t(tried)
        tried_fit = _fits(likelihood, units, tried)
        log_ratio += power[:, None] * (tried_fit - fit) + _log_prior(tried) - _log_prior(here)
        moves = accepted(log_ratio, rng)
        here, fit = np.where(moves[..., None], tried, here), np.where(moves, tried_fit, fit)
        path.append(here)
        fits.append(fit)
    return np.hstack(path), np.hstack(fits)


def _modes(
    likelihood: cp.Likelihood,
    path: cp.Floats,
    fits: cp.Floats,
    shapes: cp.Floats,
    rng: np.random.Generator,
) -> cp.Floats | None:
    units = np.arange(len(path))

    def density(logits: cp.Floats) -> cp.Floats:
        uniform = expit(logits.reshape(-1, logits.shape[-1]))
        return likelihood.prior_log_density(uniform).reshape(logits.shape[:2])

    some = slice(None, None, 8)
    heights = fits[:, some] + density(path[:, some])
    if not np.isfinite(heights).all():
        return None
    starts = path[:, some][units, heights.argmax(axis=1)]
    best = improve(
        lambda x: _fits(likelihood, units, x, rough=False) + density(x), starts, shapes / 2, rng
    )
    return _values(likelihood, best[:, None])[:, 0]


def _fits(
    likelihood: cp.Likelihood, units: cp.Indices, logits: cp.Floats, rough: bool = True
) -> cp.Floats:
    points, inside = likelihood.prior_points(expit(logits.reshape(-1, logits.shape[-1])))
    fits = likelihood.paired(points, units.repeat(logits.shape[1]), rough=rough)
    return np.where(inside, fits, -np.inf).reshape(logits.shape[:2])


def _values(likelihood: cp.Likelihood, logits: cp.Floats) -> cp.Floats:
    points, _ = likelihood.prior_points(expit(logits.reshape(-1, logits.shape[-1])))
    return likelihood.box.values(points).reshape(*logits.shape[:2], -1)


def _log_prior(logits: cp.Floats) -> cp.Floats:
    size = np.abs(logits)
    return np.asarray(-(size + 2 * np.log1p(np.exp(-size))).sum(axis=-1))
