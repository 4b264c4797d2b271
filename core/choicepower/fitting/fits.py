"""Fitting observed answers, with the goodness of each fit in and out of sample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from choicepower.execution.chunks import stream
from choicepower.execution.workers import Workers
from choicepower.fitting.designs import Block, into_blocks, into_tasks
from choicepower.fitting.estimation import Estimated, estimate
from choicepower.fitting.identifiability import identifiability
from choicepower.fitting.likelihood import BlockLikelihood
from choicepower.inputs.choices import Choices
from choicepower.inputs.search import Search
from choicepower.interfaces.arrays import Flags, Floats, Indices
from choicepower.interfaces.estimator import Estimator
from choicepower.interfaces.problems import Problems
from choicepower.interfaces.score import LOG_SCORE, CorrectChoices, Score

MOST_UNITS_A_TASK = 256
"""Thorough fits are slow enough to be worth sharing out in small parts."""


class Goodness(NamedTuple):
    """Per unit. `correct` counts correct predictions, or for numbers is minus the summed squared
    error. `held_out` is the same for answers that were left out of the fit."""

    deviance: Floats
    correct: Floats
    held_out: Floats | None = None


@dataclass(frozen=True, eq=False)
class FitJob:
    """Row i holds `counts[i]` answers of `unit[i]` to `problem[i]`, and their summed statistics."""

    search: Search
    problems: Problems
    unit: Indices
    problem: Indices
    totals: Floats
    counts: Floats
    level: float
    seed: int
    task_size: int = MOST_UNITS_A_TASK

    @classmethod
    def of(
        cls, search: Search, data: Choices, unit: Indices, rows: Indices, level: float, seed: int
    ) -> Self:
        answers = data.totals(search.model.response)[rows], data.counts[rows]
        return cls(search, data.problems, unit, data.problem[rows], *answers, level, seed)

    def run(self, estimator: Estimator, workers: Workers) -> tuple[Estimated, Goodness]:
        shares = self._shares(self._batch(estimator), workers)
        tasks = [partial(self._fit, estimator, share, k) for k, share in enumerate(shares)]
        fits = list(workers.run("Fitting", tasks))
        log_likelihood, correct = np.hstack([scores for _, scores in fits])[:, _order(shares)]
        # A density can be above 1.
        least = 0 if self.search.model.response.is_choice else -np.inf
        deviance = np.maximum(-2 * log_likelihood, least)
        return Estimated.joined(found for found, _ in fits), Goodness(deviance, correct)

    def held_out(self, estimator: Estimator, folds: int, workers: Workers) -> Floats:
        shares = self._shares(self._batch(estimator), workers)
        tests = [
            partial(self._test, estimator, share, k, fold, folds)
            for fold in range(folds)
            for k, share in enumerate(shares)
        ]
        hits = np.concatenate(list(workers.run("Cross-validating", tests)))
        return np.asarray(hits.reshape(folds, -1).sum(axis=0)[_order(shares)])

    def log_likelihoods(self, points: Floats, workers: Workers) -> Floats:
        """Of shape (units, points)."""
        shares = self._shares(MOST_UNITS_A_TASK, workers)
        tables = workers.run("Likelihood", [partial(share.crossed, points) for share in shares])
        return np.concatenate(list(tables))[_order(shares)]

    def with_runs(self, runs: int) -> Self:
        """Each answer is split over this many draws of the model's noise, which then stay fixed."""
        rows = np.tile(np.arange(len(self.unit)), runs)
        problems = self.problems.take(self.problem[rows])
        noisy = self.search.model.one_run(problems.arrays, stream(self.seed, "runs"))
        return replace(
            self,
            problems=replace(problems, arrays=noisy),
            unit=self.unit[rows],
            problem=np.arange(len(rows)),
            totals=self.totals[rows] / runs,
            counts=self.counts[rows] / runs,
        )

    def _batch(self, estimator: Estimator) -> int | None:
        return estimator.batch and min(estimator.batch, self.task_size)

    def _shares(self, batch: int | None, workers: Workers) -> list[BlockLikelihood]:
        blocks = into_blocks(self.unit, self.problem, self.totals, self.counts, batch)
        return [
            BlockLikelihood(self.search, self.problems, task, workers.track, thorough=True)
            for task in into_tasks(blocks, batch)
        ]

    def _fit(
        self, estimator: Estimator, share: BlockLikelihood, number: int
    ) -> tuple[Estimated, Floats]:
        found = estimate(estimator, share, self.level, stream(self.seed, "fit", number))
        scores = np.array([_at(share, found.values, x) for x in (LOG_SCORE, CorrectChoices())])
        if estimator.score != LOG_SCORE:
            # The likelihood is undefined if it needs a parameter that this score cannot see.
            arbitrary = found.unseen & ~identifiability(share, LOG_SCORE).unseen
            scores[0, arbitrary.any(axis=1)] = np.nan
        return found, scores

    def _test(
        self, estimator: Estimator, share: BlockLikelihood, number: int, fold: int, folds: int
    ) -> Floats:
        rng = stream(self.seed, "folds", number)
        left_out = [_dealt(block, folds, rng) == fold for block in share.blocks]
        train, test = (
            replace(share, blocks=_masked(share.blocks, masks), thorough=False)
            for masks in ([~mask for mask in left_out], left_out)
        )
        found = estimator.estimate(train, self.level, stream(self.seed, "fold", number, fold))
        return _at(test, found.values, CorrectChoices())


def _order(shares: Sequence[BlockLikelihood]) -> Indices:
    return np.argsort(np.concatenate([block.units for share in shares for block in share.blocks]))


def _at(likelihood: BlockLikelihood, values: Floats, score: Score) -> Floats:
    return likelihood.paired(likelihood.box.points(values), np.arange(likelihood.units), score)


def _dealt(block: Block, folds: int, rng: np.random.Generator) -> Indices:
    """Each unit's problems, dealt evenly. Repeats of a problem stay together, so nothing leaks."""
    shuffled = rng.random(block.counts.shape) + (block.counts == 0)
    return np.asarray(shuffled.argsort(axis=1).argsort(axis=1) % folds)


def _masked(blocks: Sequence[Block], masks: Sequence[Flags]) -> list[Block]:
    return [block.weighted(1.0 * mask) for block, mask in zip(blocks, masks, strict=True)]
