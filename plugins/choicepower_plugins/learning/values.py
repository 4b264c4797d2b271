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
        def allowing_for_other_tasks(prior: Normal) -> Normal:
            assert prior.wider
            wide = round(math.hypot(prior.wider[1], BETWEEN_TASKS), 3)
            return prior if prior.geometric else replace(prior, wider=(prior.wider[0], wide))

        return {k: allowing_for_other_tasks(x) for k, x in priors.items()} | self.assumed[0]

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
