"""Estimates of groups, with errors and intervals that allow for the differences between people."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from choicepower.execution.workers import Workers
from choicepower.fitting.estimation import Estimated
from choicepower.fitting.jackknife import Jackknife
from choicepower.fitting.likelihood import BlockLikelihood, in_unit_order
from choicepower.interfaces.arrays import Flags, Floats, Indices
from choicepower.interfaces.estimator import Estimator, Local
from choicepower.interfaces.score import LOG_SCORE, Score


@dataclass(frozen=True, eq=False)
class Groups:
    """The likelihoods of the groups, and those of their members: one person within one group."""

    whole: Sequence[BlockLikelihood]
    members: Sequence[BlockLikelihood]
    group: Indices
    person: Indices
    answered: Flags

    def widened(
        self,
        estimator: Estimator,
        found: Estimated,
        maximum: Floats,
        level: float,
        workers: Workers,
    ) -> Estimated:
        """`maximum` holds the values at which each group's likelihood is highest."""
        # An estimator with a smooth score of its own moves as that score's maximum does.
        own_score = estimator.score != LOG_SCORE and estimator.score.has_slopes
        score, values = (estimator.score, found.values) if own_score else (LOG_SCORE, maximum)
        box = self.whole[0].box
        jackknife = self._jackknife(points := box.points(values), score, workers)
        # Differences between people never make an estimate surer.
        errors = np.maximum(found.standard_errors, jackknife.errors * box.slopes(points))
        factors = errors / np.maximum(found.standard_errors, 1e-300)
        factors *= jackknife.small_sample_factors(level)[:, None]
        tasks = [
            partial(estimator.widened, x, found.of(x.numbers), level, factors[x.numbers])
            for x in self.whole
        ]
        intervals = in_unit_order(self.whole, workers.run("Intervals", tasks))
        return replace(found, standard_errors=errors, intervals=intervals, jackknife=jackknife)

    def _jackknife(self, points: Floats, score: Score, workers: Workers) -> Jackknife:
        tasks = [
            partial(x.local, points[self.group[x.numbers]], np.arange(x.units), score)
            for x in self.members
        ]
        parts, kept = (
            zip(*workers.run("Leaving each person out", tasks), strict=True),
            self.answered,
        )
        own = Local(*(in_unit_order(self.members, part)[kept] for part in parts))
        observed = (x.observed_information(points[x.numbers], score) for x in self.whole)
        return Jackknife.of(
            self.group[kept], self.person[kept], own, in_unit_order(self.whole, observed)
        )
