"""One person's posterior as weighted points, updated answer by answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from choicepower.inputs.population import Population
from choicepower.interfaces.arrays import Floats
from choicepower.interfaces.model import Model
from choicepower.interfaces.problems import Problems
from choicepower.measures.predictor import Predictor, problem_chunks

MOVES = 12


@dataclass(frozen=True, eq=False)
class Particles:
    """`unit` holds the uniform numbers behind each point, on which scale any prior is flat."""

    model: Model
    population: Population
    problems: Problems
    unit: Floats

    def values(self) -> Floats:
        """Of shape (varying parameters, points)."""
        drawn = self.population.draw(self.unit)
        return np.array([drawn[name] for name in self.population.varying])

    def log_chances(self, rows: Sequence[int], dtype: Any = np.float64) -> Floats:
        """Of shape (points, rows, options)."""
        response, drawn = self.model.response, self.population.draw(self.unit)
        table = np.empty((len(self.unit), len(rows), len(response.option_statistics)), dtype)
        options = response.option_statistics.T.astype(dtype)
        for chunk in problem_chunks(len(rows), len(self.unit)):
            predictor = Predictor.of(self.model, self.problems, np.asarray(rows[chunk]))
            natural = predictor.natural(drawn, 1e-300).astype(dtype, copy=False)
            table[:, chunk] = np.einsum("pnc,co->pno", natural, options)
            table[:, chunk] -= response.log_normaliser(natural, exact=dtype is np.float64)[
                ..., None
            ]
        return table

    def log_likelihoods(self, rows: Sequence[int], options: Sequence[int]) -> Floats:
        return np.asarray(self.log_chances(rows)[:, np.arange(len(rows)), options].sum(axis=1))

    def at(self, unit: Floats) -> "Particles":
        return Particles(self.model, self.population, self.problems, unit)

    def refreshed(
        self, weights: Floats, rows: Sequence[int], options: Sequence[int], rng: np.random.Generator
    ) -> "Particles":
        """Equally weighted again: resampled, then spread by Metropolis steps along differences
        between points, which follow the posterior's ridges."""
        count = len(weights)
        marks = (np.arange(count) + rng.random()) / count
        unit = start = self.unit[rng.permutation(np.searchsorted(np.cumsum(weights)[:-1], marks))]
        heights = self.at(unit).log_likelihoods(rows, options)
        for _ in range(MOVES):
            step = start[rng.permutation(count)] - start[rng.permutation(count)]
            step += 0.1 * (start.std(axis=0) + 1e-4) * rng.standard_normal(step.shape)
            tried = unit + np.exp(rng.uniform(-2.5, 0, (count, 1))) * step
            inside = (np.abs(tried - 0.5) < 0.5).all(axis=1)
            found = self.at(np.where(inside[:, None], tried, unit)).log_likelihoods(rows, options)
            moves = inside & (-rng.exponential(size=count) < found - heights)
            unit, heights = np.where(moves[:, None], tried, unit), np.where(moves, found, heights)
        return self.at(unit)


class Outlook:
    """What each problem's answer would reveal, from a table of predictions that is made once."""

    def __init__(self, particles: Particles, weights: Floats, information: bool) -> None:
        logs = particles.log_chances(range(len(particles.problems)), np.float32)
        # Lower chances count for nothing, and would make slow denormal numbers.
        chances = np.exp(np.maximum(logs, -30, out=logs))
        self._entropies = -np.einsum("pno,pno->pn", chances, logs) if information else None
        # The last option's chance follows from the others'.
        self._chances = np.ascontiguousarray(chances[..., :-1]).reshape(len(logs), -1)
        self._values, self._weights, self._problems = particles.values(), weights, logs.shape[1]

    def gains(self, posterior: Floats) -> Floats:
        """The information in nats; or the expected fall in the parameters' weighted spreads."""
        posterior = posterior[: len(self._chances)]
        posterior = np.maximum(posterior / posterior.sum(), 1e-15)
        if self._entropies is not None:
            weights = posterior.astype(np.float32)
            chances = np.maximum(self._completed(weights[None], 1)[0], 1e-9)
            return np.asarray(-(chances * np.log(chances)).sum(axis=-1) - weights @ self._entropies)
        centred = self._values - self._values @ posterior[:, None]
        rows = np.vstack([posterior, centred * posterior]).astype(np.float32)
        chances, *covariances = self._completed(rows, np.eye(len(rows))[:, :1])
        removed = (np.square(covariances) / np.maximum(chances, 1e-4)).sum(axis=-1)
        variances = (np.square(centred) @ posterior)[:, None]
        return np.asarray(
            self._weights @ (np.sqrt(variances) - np.sqrt(np.maximum(variances - removed, 0)))
        )

    def _completed(self, rows: Floats, sums: Floats | float) -> Floats:
        table = (rows @ self._chances).reshape(len(rows), self._problems, -1).astype(float)
        return np.concatenate([table, (sums - table.sum(axis=-1))[..., None]], axis=-1)
