"""One person's posterior as weighted points, updated answer by answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from choicepower.execution.chunks import even_chunks
from choicepower.inputs.population import Population
from choicepower.interfaces.arrays import Floats
from choicepower.interfaces.model import Model
from choicepower.interfaces.problems import Problems
from choicepower.interfaces.score import LOG_SCORE
from choicepower.measures.predictor import Predictor

KEPT_A_CHAIN, MOVES_BETWEEN = 4, 4
MOST_PROBLEMS, CELLS = 2048, 100_000
FLOOR = 1e-30
"""Keeps huge log-odds from cancelling in single precision."""


class Answered(NamedTuple):
    """An answer is an option's number from 0, or a number. The last may count only in part."""

    rows: Sequence[int]
    answers: Sequence[float]
    last_power: float = 1.0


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

    def natural(self, rows: Sequence[int]) -> Iterator[tuple[slice, slice, Floats]]:
        """In tiles of some points and some of the rows; for choices in single precision."""
        drawn = self.population.draw(self.unit)
        for chunk in even_chunks(len(rows), MOST_PROBLEMS):
            predictor = Predictor.of(self.model, self.problems, np.asarray(rows[chunk]))
            predict = predictor.rough_natural if predictor.response.is_choice else predictor.natural
            for points in even_chunks(len(self.unit), CELLS // predictor.size):
                yield points, chunk, predict({k: x[points] for k, x in drawn.items()}, FLOOR)

    def log_likelihoods(self, answered: Answered) -> Floats:
        response, sums = self.model.response, np.zeros(len(self.unit))
        statistics = response.statistics(np.array(answered.answers))
        powers = np.append(np.ones(len(statistics) - 1), answered.last_power)
        for points, chunk, natural in self.natural(answered.rows):
            reward, cost = LOG_SCORE.terms(response, natural, exact=False)
            fits = np.einsum("pnc,nc->pn", reward, statistics[chunk].astype(natural.dtype))
            sums[points] += (fits - cost) @ powers[chunk]
        return sums

    def at(self, unit: Floats) -> "Particles":
        return Particles(self.model, self.population, self.problems, unit)

    def refreshed(
        self, weights: Floats, answered: Answered, rng: np.random.Generator
    ) -> "Particles":
        """Equally weighted again: resampled, then spread by Metropolis steps along differences
        between points, which follow the posterior's ridges. The chains' last states come first."""
        count, kept = -(-len(weights) // KEPT_A_CHAIN), []
        marks = (np.arange(count) + rng.random()) / count
        unit = start = self.unit[rng.permutation(np.searchsorted(np.cumsum(weights)[:-1], marks))]
        heights = self.at(unit).log_likelihoods(answered)
        for _ in range(KEPT_A_CHAIN):
            for _ in range(MOVES_BETWEEN):
                step = start[rng.permutation(count)] - start[rng.permutation(count)]
                step += 0.1 * (start.std(axis=0) + 1e-4) * rng.standard_normal(step.shape)
                tried = unit + np.exp(rng.uniform(-2, 0, (count, 1))) * step
                inside = np.flatnonzero((np.abs(tried - 0.5) < 0.5).all(axis=1))
                found = np.full(count, -np.inf)
                if len(inside):
                    found[inside] = self.at(tried[inside]).log_likelihoods(answered)
                moves = -rng.exponential(size=count) < found - heights
                unit, heights = (
                    np.where(moves[:, None], tried, unit),
                    np.where(moves, found, heights),
                )
            kept.append(unit)
        return self.at(np.concatenate(kept[::-1])[: len(weights)])
