"""The Markov chains of the hierarchical estimator."""

import numpy as np

import choicepower as cp
from choicepower_plugins.estimators.samples import accepted, expit, logit
from choicepower_plugins.estimators.search import maximise

MEAN_PRECISION = 1 / 1.7**2
FREEDOM = 2
DEVIATION_SCALE = 1.0
REFRESH = 25


class PopulationChains:
    """`people` is (chains, units, parameters); `mean` and `precision` are the population's."""

    def __init__(self, likelihood: cp.Likelihood, chains: int, rng: np.random.Generator) -> None:
        self._likelihood, self._rng = likelihood, rng
        alone = logit(maximise(likelihood, cp.LOG_SCORE).points.clip(0.03, 0.97))
        middle, count = np.median(alone, axis=0), alone.shape[1]
        # Chains start from no pooling to nearly complete pooling, so that disagreement can show.
        self.people = middle + np.linspace(1, 0.1, chains)[:, None, None] * (alone - middle)
        self.people += rng.normal(0, 0.01, self.people.shape)
        self.mean = self.people.mean(axis=1)
        self.precision = np.tile(np.eye(count), (chains, 1, 1))
        self._scales = np.ones((chains, count))
        self._log_steps = np.full((2, count), -2.0)
        self._fits = self._fits_at(self.people)
        self._recent = [self.people]

    def advance(self, step: int, adapting: bool) -> None:
        if adapting and step % REFRESH == 0:
            self._approximate_likelihoods(np.mean(self._recent, axis=(0, 1)))
            self._recent = []
        self._draw_population()
        self._move_people(independently=step % 2 == 0)
        stretching, parameter = divmod(step % self._log_steps.size, self.mean.shape[1])
        self._move_everyone(stretching, parameter, adapting)
        if adapting:
            self._recent.append(self.people)

    def _fits_at(self, logits: cp.Floats) -> cp.Floats:
        chains, units, count = logits.shape
        points, owners = expit(logits.reshape(-1, count)), np.tile(np.arange(units), chains)
        return self._likelihood.paired(points, owners, rough=True).reshape(chains, units)

    def _approximate_likelihoods(self, centres: cp.Floats) -> None:
        """A normal approximation for each person. It only shapes proposals."""
        points = expit(centres)
        at = self._likelihood.local(points, np.arange(len(points)))
        slope = points * (1 - points)
        self._curvature = at.curvature * slope[:, :, None] * slope[:, None, :]
        self._pull = np.matvec(self._curvature, centres) + at.gradient * slope

    def _draw_population(self) -> None:
        rng, (chains, units, count) = self._rng, self.people.shape
        deviations, identity = self.people - self.mean[:, None], np.eye(count)
        scatter = deviations.mT @ deviations + 2 * FREEDOM * identity / self._scales[:, None]
        normal = rng.standard_normal((chains, count, units + FREEDOM + count - 1))
        factor = np.linalg.cholesky(np.linalg.inv(scatter)) @ normal
        self.precision = factor @ factor.mT
        rate = FREEDOM * np.diagonal(self.precision, axis1=1, axis2=2) + DEVIATION_SCALE**-2
        self._scales = rate / rng.gamma((FREEDOM + count) / 2, size=rate.shape)
        covariance = np.linalg.inv(units * self.precision + MEAN_PRECISION * identity)
        centre = np.matvec(covariance @ self.precision, self.people.sum(axis=1))
        self.mean = centre + np.matvec(
            np.linalg.cholesky(covariance), rng.normal(size=centre.shape)
        )

    def _move_people(self, independently: bool) -> None:
        rng, precision, mean = self._rng, self.precision[:, None], self.mean[:, None]
        # A little extra keeps the factorisation safe when the curvature is huge and singular.
        own_precision = (self._curvature + precision) * (1 + 1e-9 * np.eye(mean.shape[-1]))
        covariance = np.linalg.inv(own_precision)
        noise = np.matvec(np.linalg.cholesky(covariance), rng.normal(size=self.people.shape))
        if independently:
            centre = np.matvec(covariance, self._pull + np.matvec(precision, mean))
            tried = centre + noise
            log_ratio = _energy(noise, own_precision) - _energy(self.people - centre, own_precision)
        else:
            tried = self.people + noise * np.exp(rng.uniform(-1.5, 0.5, (*self._fits.shape, 1)))
            log_ratio = np.zeros_like(self._fits)
        fits = self._fits_at(tried)
        log_ratio += _energy(self.people - mean, precision) - _energy(tried - mean, precision)
        moves = accepted(log_ratio + fits - self._fits, rng)
        self.people = np.where(moves[..., None], tried, self.people)
        self._fits = np.where(moves, fits, self._fits)

    def _move_everyone(self, stretching: int, parameter: int, adapting: bool) -> None:
        """Shifts or stretches the population and its people together. Where each person's answers
        say little, moving them in turn would take very long."""
        change = np.zeros_like(self.mean)
        size = np.exp(self._log_steps[stretching, parameter])
        change[:, parameter] = size * self._rng.standard_normal(len(change))
        factor, mean = np.exp(change * stretching), self.mean + change * (1 - stretching)
        tried = mean[:, None] + factor[:, None] * (self.people - self.mean[:, None])
        scales, fits = self._scales / factor**2, self._fits_at(tried)
        log_ratio = _log_hyperprior(mean, scales) - _log_hyperprior(self.mean, self._scales)
        moves = accepted(log_ratio + (fits - self._fits).sum(axis=1), self._rng)
        self.people = np.where(moves[:, None, None], tried, self.people)
        self._fits[moves], self.mean[moves] = fits[moves], mean[moves]
        self._scales[moves] = scales[moves]
        self.precision[moves] /= (factor[:, :, None] * factor[:, None, :])[moves]
        if adapting:
            self._log_steps[stretching, parameter] += 0.5 * (moves.mean() - 0.4)


def _energy(offsets: cp.Floats, precision: cp.Floats) -> cp.Floats:
    return np.asarray(np.vecdot(offsets, np.matvec(precision, offsets)) / 2)


def _log_hyperprior(mean: cp.Floats, scales: cp.Floats) -> cp.Floats:
    """Of the mean, and of the logs of the covariance's inverse-gamma scales."""
    terms = MEAN_PRECISION * mean**2 / 2 + np.log(scales) / 2 + DEVIATION_SCALE**-2 / scales
    return np.asarray(-terms.sum(axis=1))
