"""The Markov chains of the hierarchical estimator."""

from typing import NamedTuple

import numpy as np

import choicepower as cp
from choicepower_plugins.estimators.bayes import expit
from choicepower_plugins.estimators.search import multistart

MEAN_PRECISION = 1 / 1.7**2
"""A normal with a deviation of 1.7 is close to the standard logistic, which is flat on the box."""
FREEDOM = 6
"""Huang & Wand's nu. At 2, correlations would be uniform; more draws them gently to 0."""
DEVIATION_SCALE = 1.0
"""Of the half-t prior on each deviation, in logits. One logit either side of the middle spans
nearly half of the box."""
REFRESH = 25
"""Warm-up steps between updates of the Laplace approximations, which need derivatives."""


class AdaptiveMetropolis:
    """Random-walk proposals shaped like the path so far. The learning dies down, so the chains
    keep their target (Haario, Saksman & Tamminen, 2001)."""

    def __init__(self, dimensions: int, rng: np.random.Generator) -> None:
        self._rng, self._steps, self._size = rng, 0, 0.5
        self._centre: cp.Floats = np.zeros(dimensions)
        self._covariance = 0.01 * np.eye(dimensions)

    def propose(self, states: cp.Floats) -> cp.Floats:
        self._steps += 1
        if self._steps == 1:
            self._centre = states.mean(axis=0)
        # Weights that grow with time let the start be forgotten.
        offsets, weight = states - self._centre, 3 / (self._steps + 30)
        self._centre = self._centre + weight * offsets.mean(axis=0)
        self._covariance += weight * (offsets.T @ offsets / len(states) - self._covariance)
        shape = np.linalg.cholesky(self._covariance + 1e-12 * np.eye(len(self._centre)))
        return np.asarray(states + self._size * self._rng.standard_normal(states.shape) @ shape.T)

    def learn(self, moves: cp.Flags) -> None:
        # Aims at accepting a quarter of the proposals, the usual target for a random walk.
        self._size *= np.exp((moves.mean() - 0.25) / np.sqrt(self._steps + 10))


class LaplaceApproximation(NamedTuple):
    """A normal approximation to each person's posterior in a given population. It only shapes
    proposals. `root` is the Cholesky factor of its precision."""

    centre: cp.Floats
    root: cp.Floats
    shape: cp.Floats

    def z_scores(self, people: cp.Floats) -> cp.Floats:
        return np.asarray(np.vecmat(people - self.centre, self.root))

    def people(self, z: cp.Floats) -> cp.Floats:
        return np.asarray(self.centre + np.matvec(self.shape, z))


class PopulationChains:
    """`people` is (chains, units, parameters); `mean` and `precision` are the population's."""

    def __init__(self, likelihood: cp.Likelihood, chains: int, rng: np.random.Generator) -> None:
        self._likelihood, self._rng = likelihood, rng
        # An estimate on a bound would have an infinite logit.
        points = multistart(likelihood, cp.LOG_SCORE)[0].points[:, 0].clip(0.03, 0.97)
        alone = np.log(points) - np.log1p(-points)
        middle, count = np.median(alone, axis=0), alone.shape[1]
        # Chains start from no pooling to nearly complete pooling, so that disagreement can show.
        self.people = middle + np.linspace(1, 0.1, chains)[:, None, None] * (alone - middle)
        self.people += rng.normal(0, 0.01, self.people.shape)
        self.mean = self.people.mean(axis=1)
        self.precision = np.tile(np.eye(count), (chains, 1, 1))
        self._log_likelihoods = self._log_likelihoods_at(self.people)
        self._recent = [self.people]
        self._proposals = AdaptiveMetropolis(count * (count + 3) // 2, rng)

    def advance(self, step: int, adapting: bool) -> None:
        if adapting and step % REFRESH == 0:
            self._adapt(np.mean(self._recent, axis=(0, 1)))
            self._recent = []
        self._draw_population()
        laplace = self._laplace(self.mean, self.precision)
        # Independence proposals mix fast; every third is a random walk, in case they fit poorly.
        self._move_people(laplace, independently=step % 3 > 0)
        self._move_everyone(laplace)
        if adapting:
            self._recent.append(self.people)

    def _log_likelihoods_at(self, logits: cp.Floats) -> cp.Floats:
        chains, units, count = logits.shape
        points, owners = expit(logits.reshape(-1, count)), np.tile(np.arange(units), chains)
        return self._likelihood.paired(points, owners, rough=True).reshape(chains, units)

    def _adapt(self, centres: cp.Floats) -> None:
        points, identity = expit(centres), np.eye(centres.shape[1])
        at = self._likelihood.local(points, np.arange(len(points)))
        derivative = points * (1 - points)
        # A little extra keeps factorisations safe when the curvature is huge and singular.
        self._curvature = (
            at.curvature * derivative[:, :, None] * derivative[:, None] * (1 + 1e-9 * identity)
        )
        self._weighted_mean = np.matvec(self._curvature, centres) + at.gradient * derivative

    def _laplace(self, mean: cp.Floats, precision: cp.Floats) -> LaplaceApproximation:
        root = np.linalg.cholesky(self._curvature + precision[:, None])
        shape = np.linalg.inv(root).mT
        weighted_mean = self._weighted_mean + np.matvec(precision, mean)[:, None]
        return LaplaceApproximation(np.matvec(shape, np.vecmat(weighted_mean, shape)), root, shape)

    def _draw_population(self) -> None:
        rng, (chains, units, count) = self._rng, self.people.shape
        deviations, identity = self.people - self.mean[:, None], np.eye(count)
        gammas = rng.gamma((FREEDOM + count) / 2, size=(chains, count))
        scales = _scale_rates(self.precision) / gammas
        scatter = deviations.mT @ deviations + 2 * FREEDOM * identity / scales[:, None]
        normal = rng.standard_normal((chains, count, units + FREEDOM + count - 1))
        factor = np.linalg.cholesky(np.linalg.inv(scatter)) @ normal
        self.precision = factor @ factor.mT
        covariance = np.linalg.inv(units * self.precision + MEAN_PRECISION * identity)
        centre = np.matvec(covariance @ self.precision, self.people.sum(axis=1))
        noise = rng.normal(size=centre.shape)
        self.mean = centre + np.matvec(np.linalg.cholesky(covariance), noise)

    def _move_people(self, laplace: LaplaceApproximation, independently: bool) -> None:
        rng, z = self._rng, laplace.z_scores(self.people)
        noise = rng.standard_normal(z.shape)
        if independently:
            tried, log_ratio = laplace.people(noise), (noise**2 - z**2).sum(axis=-1) / 2
        else:
            size = np.exp(rng.uniform(-1.5, 0.5, (*z.shape[:2], 1)))  # 0.2 to 1.6 deviations.
            tried = laplace.people(z + size * noise)
            log_ratio = np.zeros_like(self._log_likelihoods)
        log_likelihoods, population = self._log_likelihoods_at(tried), (self.mean, self.precision)
        log_ratio += _energy(self.people, *population) - _energy(tried, *population)
        moves = accepted(log_ratio + log_likelihoods - self._log_likelihoods, rng)
        self.people = np.where(moves[..., None], tried, self.people)
        self._log_likelihoods = np.where(moves, log_likelihoods, self._log_likelihoods)

    def _move_everyone(self, laplace: LaplaceApproximation) -> None:
        """Moves the mean and the covariance's Cholesky factor, held side by side as columns, and
        carries each person along as far as their answers allow. Moving population and people in
        turn takes very long where those answers say little."""
        factor = np.linalg.cholesky(np.linalg.inv(self.precision))
        before = np.concatenate([self.mean[..., None], factor], axis=2)
        entries, after = np.tril(np.ones(before.shape[1:], bool), 1), before.copy()
        after[:, entries] = self._proposals.propose(before[:, entries])
        undo = np.linalg.inv(after[..., 1:])
        mean, precision = after[..., 0], undo.mT @ undo
        new_laplace = self._laplace(mean, precision)
        tried = new_laplace.people(laplace.z_scores(self.people))
        log_likelihoods = self._log_likelihoods_at(tried)
        log_ratio = _log_joint(after, precision, tried, new_laplace) + log_likelihoods.sum(axis=1)
        current = _log_joint(before, self.precision, self.people, laplace)
        log_ratio -= current + self._log_likelihoods.sum(axis=1)
        moves = accepted(log_ratio, self._rng) & (np.diagonal(after, 1, 1, 2) > 0).all(axis=1)
        self._proposals.learn(moves)
        self.people = np.where(moves[:, None, None], tried, self.people)
        self._log_likelihoods[moves], self.mean[moves] = log_likelihoods[moves], mean[moves]
        self.precision[moves] = precision[moves]


def _energy(people: cp.Floats, mean: cp.Floats, precision: cp.Floats) -> cp.Floats:
    """Minus the log density of people in a population, without its normalising constant."""
    offsets = people - mean[:, None]
    return np.asarray(np.vecdot(offsets, offsets @ precision) / 2)


def _scale_rates(precision: cp.Floats) -> cp.Floats:
    return np.asarray(FREEDOM * np.diagonal(precision, axis1=1, axis2=2) + DEVIATION_SCALE**-2)


def _log_joint(
    columns: cp.Floats, precision: cp.Floats, people: cp.Floats, laplace: LaplaceApproximation
) -> cp.Floats:
    """The prior density of a mean beside a Cholesky factor, and of people's z-scores under the
    Laplace approximation. The scales of the covariance's prior are integrated out."""
    mean, (_, units, count) = columns[..., 0], people.shape
    powers = units + FREEDOM + count + np.arange(count)
    terms = powers * np.log(np.abs(np.diagonal(columns[..., 1:], axis1=1, axis2=2)))
    terms += (FREEDOM + count) / 2 * np.log(_scale_rates(precision)) + MEAN_PRECISION * mean**2 / 2
    terms += np.log(np.diagonal(laplace.root, axis1=2, axis2=3)).sum(axis=1)
    return np.asarray(-terms.sum(axis=1) - _energy(people, mean, precision).sum(axis=1))


def accepted(log_ratio: cp.Floats, rng: np.random.Generator) -> cp.Flags:
    """The Metropolis-Hastings decision."""
    return np.asarray(-rng.exponential(size=log_ratio.shape) < log_ratio)
