"""Maximum likelihood, batched over people."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

import choicepower as cp
from choicepower_plugins.estimators.climbing import Summit
from choicepower_plugins.estimators.profile import profile_intervals
from choicepower_plugins.estimators.search import maximise
from choicepower_plugins.estimators.wald import critical_value, wald_estimates

WALD_MARGIN = 2


@dataclass(frozen=True)
class MaximumLikelihood(cp.Estimator):
    name = "mle"
    batch = 4096
    maximises_likelihood = True

    intervals: Literal["checked", "wald", "profile"] = "checked"
    """`checked` is Wald's, but the profile's where a reported one reaches over twice as far."""

    def estimate(
        self, likelihood: cp.Likelihood, level: float, rng: np.random.Generator
    ) -> cp.Estimates:
        return self.at_summit(likelihood, maximise(likelihood, self.score), level)

    def widened(
        self, likelihood: cp.Likelihood, found: cp.Estimates, level: float, factors: cp.Floats
    ) -> cp.Floats:
        points = likelihood.box.points(found.values)
        summit = Summit(points, likelihood.local(points, np.arange(len(points))), found.converged)
        if self.intervals == "profile":
            # The factors are for errors from the expected information; a profile has the observed.
            expected, observed = (
                np.diagonal(cp.inverse_information(x), axis1=1, axis2=2)
                for x in (summit.at.curvature, likelihood.observed_information(points))
            )
            rescaled = np.maximum(factors * np.sqrt(expected / observed), 1)
            factors = np.where(factors > 1, rescaled, 1)
        return self.at_summit(likelihood, summit, level, factors).intervals

    def at_summit(
        self,
        likelihood: cp.Likelihood,
        summit: Summit,
        level: float,
        factors: cp.Floats | float = 1.0,
    ) -> cp.Estimates:
        critical = np.broadcast_to(critical_value(level) * factors, summit.points.shape)
        covariance = cp.inverse_information(summit.at.curvature)
        found = wald_estimates(
            likelihood.box, summit.points, covariance, summit.converged, critical
        )
        if self.intervals == "profile":
            return replace(found, intervals=profile_intervals(likelihood, summit, critical))
        if self.intervals == "checked" and likelihood.thorough:
            far = profile_intervals(likelihood, summit, critical, beyond=WALD_MARGIN)
            return replace(found, intervals=np.where(np.isnan(far), found.intervals, far))
        return found
