"""Fitting by the share of choices predicted correctly, or numbers by their squared error.

It cannot see how noisy a person is.
"""

from dataclasses import dataclass

import numpy as np

import choicepower as cp
from choicepower_plugins.estimators.random_search import improve
from choicepower_plugins.estimators.samples import summarise

GRID = 8192
REPLICATES = 60
COPIES = (20, 10, 5, 2, 1)
"""Replicates that are scored together: the most that stay within a batch."""


@dataclass(frozen=True)
class PercentCorrect(cp.Estimator):
    name = "percent-correct"
    batch = 512
    score = cp.CorrectChoices()

    def estimate(
        self, likelihood: cp.Likelihood, level: float, rng: np.random.Generator
    ) -> cp.Estimates:
        box, units = likelihood.box, np.arange(likelihood.units)
        grid = cp.spread_points(GRID, len(box))

        def hits(points: cp.Floats) -> cp.Floats:
            flat, owners = points.reshape(-1, len(box)).clip(0, 1), units.repeat(points.shape[1])
            return likelihood.paired(flat, owners, self.score, rough=True).reshape(len(units), -1)

        # The score is flat in patches: start from the best point nearest to the middle of them.
        scores = likelihood.crossed(grid, self.score, rough=True)
        tied = scores == scores.max(axis=1, keepdims=True)
        middle = tied @ grid / tied.sum(axis=1, keepdims=True)
        distances = np.square(grid).sum(axis=1) - 2 * middle @ grid.T
        starts = grid[np.where(tied, distances, np.inf).argmin(axis=1)]
        values = box.values(improve(hits, starts, 0.1 * np.eye(len(box)), rng).clip(0, 1))

        winners, copies = [], next(x for x in COPIES if x * len(units) <= self.batch or x == 1)
        for _ in likelihood.track("Bootstrap", REPLICATES // copies):
            scores = likelihood.resampled(rng, copies).crossed(grid, self.score, rough=True)
            for copy in range(copies):
                order = rng.permutation(GRID)  # So that ties fall anywhere on their patch.
                winners.append(order[scores[copy::copies, order].argmax(axis=1)])
        _, errors, intervals = summarise(box.values(grid[np.transpose(winners)]), level)
        low, high = np.minimum(intervals[..., 0], values), np.maximum(intervals[..., 1], values)
        return cp.Estimates(values, errors, np.stack([low, high], -1), np.ones(len(units), bool))
