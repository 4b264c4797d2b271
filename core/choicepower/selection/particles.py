"""One person's posterior as weighted points, updated answer by answer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from choicepower.execution.chunks import even_chunks
from choicepower.inputs.population import Population
from choicepower.interfaces.arrays import Floats
from choicepower.interfaces.model import Model
from choicepower.interfaces.problems import Problems
from choicepower.measures.predictor import Predictor

KEPT_A_CHAIN, MOVES_BETWEEN = 4, 4
MOST_PROBLEMS, CELLS = 2048, 100_000
FLOOR = 1e-30
"""Keeps huge log-odds from cancelling in single precision."""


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

    def log_chances(self, rows: Sequence[int]) -> Floats:
        """Of shape (options, points, rows), in single precision."""
        response, drawn = self.model.response, self.population.draw(self.unit)
        options = response.option_statistics.astype(np.float32)
        table = np.empty((len(options), len(self.unit), len(rows)), np.float32)
        for chunk in even_chunks(len(rows), MOST_PROBLEMS):
            predictor = Predictor.of(self.model, self.problems, np.asarray(rows[chunk]))
            for points in even_chunks(len(self.unit), CELLS // predictor.size):
                natural = predictor.rough_natural({k: x[points] for k, x in drawn.items()}, FLOOR)
                normaliser = response.log_normaliser(natural)
                for own, statistics in zip(table, options, strict=True):
                    own[points, chunk] = np.einsum("pnc,c->pn", natural, statistics) - normaliser
        return table

    def log_likelihoods(self, rows: Sequence[int], options: Sequence[int]) -> Floats:
        return np.asarray(self.log_chances(rows)[options, :, np.arange(len(rows))].sum(0, float))

    def at(self, unit: Floats) -> "Particles":
        return Particles(self.model, self.population, self.problems, unit)

    def refreshed(
        self, weights: Floats, rows: Sequence[int], options: Sequence[int], rng: np.random.Generator
    ) -> "Particles":
        """Equally weighted again: resampled, then spread by Metropolis steps along differences
        between points, which follow the posterior's ridges. The chains' last states come first."""
        count, kept = -(-len(weights) // KEPT_A_CHAIN), []
        marks = (np.arange(count) + rng.random()) / count
        unit = start = self.unit[rng.permutation(np.searchsorted(np.cumsum(weights)[:-1], marks))]
        heights = self.at(unit).log_likelihoods(rows, options)
        for _ in range(KEPT_A_CHAIN):
            for _ in range(MOVES_BETWEEN):
                step = start[rng.permutation(count)] - start[rng.permutation(count)]
                step += 0.1 * (start.std(axis=0) + 1e-4) * rng.standard_normal(step.shape)
                tried = unit + np.exp(rng.uniform(-2, 0, (count, 1))) * step
                inside = np.flatnonzero((np.abs(tried - 0.5) < 0.5).all(axis=1))
                found = np.full(count, -np.inf)
                if len(inside):
                    found[inside] = self.at(tried[inside]).log_likelihoods(rows, options)
                moves = -rng.exponential(size=count) < found - heights
                unit, heights = (
                    np.where(moves[:, None], tried, unit),
                    np.where(moves, found, heights),
                )
            kept.append(unit)
        return self.at(np.concatenate(kept[::-1])[: len(weights)])


class Outlook:
    """What each problem's answer would reveal, from a table of predictions that is made once."""

    def __init__(self, particles: Particles, weights: Floats, information: bool) -> None:
        logs = particles.log_chances(range(len(particles.problems)))
        # Lower chances count for nothing, and would make slow denormal numbers.
        chances = np.exp(np.maximum(logs, -30, out=logs))
        self._entropies = -np.einsum("opn,opn->pn", chances, logs) if information else None
        # The last option's chance follows from the others'.
        self._chances, self._values, self._weights = (
            chances[:-1].copy(),
            particles.values(),
            weights,
        )

    def gains(self, posterior: Floats) -> Floats:
        """The information in nats; or the expected fall in the parameters' weighted spreads."""
        posterior = posterior[: self._values.shape[1]]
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
        table = np.moveaxis(rows @ self._chances, 0, -1).astype(float)
        return np.concatenate([table, (sums - table.sum(axis=-1))[..., None]], axis=-1)
