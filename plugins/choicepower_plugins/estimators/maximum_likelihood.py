"""Maximum likelihood, batched over people."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

import choicepower as cp
from choicepower_plugins.estimators.climbing import Summit
from choicepower_plugins.estimators.profile import profile_intervals
from choicepower_plugins.estimators.search import maximise
from choicepower_plugins.estimators.wald import inverse, wald_estimates


@dataclass(frozen=True)
class MaximumLikelihood(cp.Estimator):
    name = "mle"
    batch = 4096
    maximises_likelihood = True

    intervals: Literal["wald", "profile"] = "wald"

    def estimate(
        self, likelihood: cp.Likelihood, level: float, rng: np.random.Generator
    ) -> cp.Estimates:
        return self.at_summit(likelihood, maximise(likelihood, self.score), level)

    def at_summit(self, likelihood: cp.Likelihood, summit: Summit, level: float) -> cp.Estimates:
        covariance = inverse(summit.at.curvature)
        found = wald_estimates(likelihood.box, summit.points, covariance, summit.converged, level)
        if self.intervals == "profile":
            return replace(found, intervals=profile_intervals(likelihood, summit, level))
        return found
