"""Power: how many people and problems a study needs. These are its settings."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from choicepower.data import SetAndModel
from choicepower.fitting import Bounded, FitPrior
from choicepower.settings import Cores, Experience, LongRun, Priors, Scale, Seed


class PowerSettings(
    SetAndModel, Priors, Scale, Experience, Bounded, FitPrior, Seed, Cores, LongRun
):
    """Find how many people and problems it takes to detect a difference between two groups.

    Args:
        difference: One parameter, and how much the groups' medians differ in it. In Python it is a
            mapping such as `{"lambda": 0.5}`.
        keep: A length to which the set is pruned; by default a quarter, half and all of it.
        people: Also give the power with this many people in each group.
        target: The power for which the size of the groups is found.
        significance: The significance level of the two-sided test.
        simulated: How many people are simulated and fitted in each group.
    """

    difference: Mapping[str, float]
    keep: int | Iterable[int] | None = None
    people: int | Iterable[int] = ()
    target: float = 0.8
    significance: float = 0.05
    simulated: int = 2000
