"""What the models share that learn a value for each option, and choose by a softmax."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import choicepower as cp
from choicepower_plugins import valuing
from choicepower_plugins.populations import Priors, WithPopulations, studies
from choicepower_plugins.priors.normal import Normal

SHARE = (0, 1)
BETWEEN_TASKS = 0.2
"""The deviation between tasks that the estimators' prior allows a rate or a chance. It is an
assumption, since the populations come from one task."""
SENSITIVITY = replace(valuing.EPSILON, per_stake=cp.PerStake(valuing.CONSISTENCY))
LEARNING_RATE = cp.Parameter(
    "learning_rate", SHARE, SHARE, meaning="learning rate", revealed_by="reversals, or new blocks"
)


def _allowing_for_other_tasks(name: str, prior: Normal) -> Normal:
    """Changes only the prior of estimates. Our one study has fast learners, and a prior that
    leans towards them and towards noise would miss the slow and consistent ones of other tasks."""
    assert prior.wider
    centre, deviation = prior.wider
    centre = {"learning_rate": 0.5, "consistency": prior.median}.get(name, centre)
    if not prior.geometric:
        deviation = round(math.hypot(deviation, BETWEEN_TASKS), 3)
    return replace(prior, wider=(centre, deviation))


@dataclass(frozen=True)
class Learner(WithPopulations, cp.LearningModel):
    @property
    def form(self) -> str:
        """Its name in the table of populations."""
        return self.name

    @property
    def studies(self) -> Mapping[str, Priors]:
        return studies(self.form, "absolute")

    @property
    def assumed(self) -> tuple[Priors, str]:
        """Priors that the study's short blocks cannot give, and where they come from instead."""
        return {}, ""

    def adapted(self, priors: Priors) -> Priors:
        return {k: _allowing_for_other_tasks(k, x) for k, x in priors.items()} | self.assumed[0]

    def pooling(self, names: Sequence[str]) -> cp.NamedPrior:
        found = super().pooling(names)
        return replace(found, source=", ".join(filter(None, [found.source, self.assumed[1]])))


@dataclass(frozen=True)
class ValueLearner(Learner):
    initial: float = field(default=0, kw_only=True)
    """What each option is expected to pay at the start of a block, in the unit of the outcomes."""

    def bounds(self, largest_outcome: float) -> dict[str, tuple[float, float]]:
        unit = largest_outcome or 1
        return {"epsilon": (1e-2 / unit, 1e4 / unit), "learning_rate": SHARE}

    def softmax(self, more: str = "") -> str:
        return (
            f"Values started at {self.initial:g} in each block. The probability of choosing an "
            f"option was proportional to exp(epsilon V{more})."
        )
