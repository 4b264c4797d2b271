"""The joint picture of a set: what all its answers together reveal about each parameter."""

import math
from dataclasses import dataclass, field

import numpy as np

from choicepower.execution.workers import Workers
from choicepower.inputs.setup import Setup
from choicepower.measures.confounding import Confounding, find_confounding, information_rank
from choicepower.measures.experiment import Experiment
from choicepower.measures.fisher import Sensitivity, measure_sensitivity
from choicepower.measures.posterior import Posterior, simulate_posterior

IMPRECISE = 0.5
"""A spread above this leaves more than a quarter of the prior's variance."""


@dataclass(frozen=True)
class Spread:
    """The root of the expected posterior variance, as a share of the prior's deviation."""

    share: float
    error: float
    prior_deviation: float


@dataclass(frozen=True)
class Information:
    """The Bayes D-optimum criterion: mutual information between parameters and answers.

    `bits` estimates a lower bound, with simulation error `bits_error`, and cannot pass `ceiling`.
    `at_most` estimates an upper bound, so the estimator's bias is at most their difference.
    """

    bits: float = 0.0
    bits_error: float = 0.0
    bits_per_n: float = 0.0
    at_most: float = 0.0
    ceiling: float = 0.0
    near_ceiling: bool = False


@dataclass(frozen=True)
class JointPicture:
    information: Information = field(default_factory=Information)
    spreads: dict[str, Spread] = field(default_factory=dict)
    spread_method: str = "none"
    flat: frozenset[str] = frozenset()
    rank: int = 0
    confounded: tuple[Confounding, ...] = ()


def joint_picture(setup: Setup, experiment: Experiment, workers: Workers) -> JointPicture:
    if not setup.true.varying:
        return JointPicture()
    model, seed, smooth = setup.model, setup.seed, setup.true.smoothed()
    posterior = simulate_posterior(model, smooth, experiment, seed, workers)
    sensitivity = measure_sensitivity(model, smooth, experiment, seed, workers)
    slopes = np.diagonal(sensitivity.directions, axis1=1, axis2=2).max(axis=0)
    spreads = _spreads(posterior, sensitivity)
    imprecise = [name for name, spread in spreads.items() if spread.share > IMPRECISE]
    # Information is measured under the prior as given, like the MPD that bounds it.
    given = posterior
    if smooth is not setup.true:
        given = simulate_posterior(model, setup.true, experiment, seed, workers)
    return JointPicture(
        information=Information(
            bits=given.information,
            bits_error=given.information_error,
            bits_per_n=given.information / len(experiment.problems),
            at_most=given.information_at_most,
            ceiling=math.log2(given.draws + 1),
            near_ceiling=not given.resolved,
        ),
        spreads=spreads,
        spread_method="simulation" if posterior.resolved else "normal approximation",
        flat=frozenset(name for name, x in zip(sensitivity.names, slopes, strict=True) if x == 0),
        rank=int(information_rank(sensitivity.directions)),
        confounded=tuple(find_confounding(sensitivity, imprecise)),
    )


def _spreads(posterior: Posterior, sensitivity: Sensitivity) -> dict[str, Spread]:
    least, most = np.minimum([posterior.variance_at_least, posterior.variance_at_most], 1)
    variance = (least + most) / 2
    if not posterior.resolved:
        # The posterior is narrower than the gaps between draws, and then it is close to normal.
        variance = np.clip(sensitivity.posterior_variances().mean(axis=0), least, most)
    sampling = np.sqrt(variance + posterior.variance_error) - np.sqrt(variance)
    error = np.hypot(sampling, (np.sqrt(most) - np.sqrt(least)) / 2)
    columns = np.column_stack([np.sqrt(variance), error, np.sqrt(posterior.prior_variance)])
    return {
        name: Spread(*row) for name, row in zip(sensitivity.names, columns.tolist(), strict=True)
    }
