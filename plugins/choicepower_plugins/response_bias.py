"""A bias towards gambling, whatever the gamble is worth, as in tasks of accepting or rejecting.

It belongs to an option that is risky and not to a letter, so it survives a swap of sides.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

import choicepower as cp
from choicepower_plugins.populations import CITATIONS, Priors, pooled, studies
from choicepower_plugins.valuing import Answering

BIAS = cp.Parameter(
    "bias",
    (-2, 2),
    meaning="bias towards a gamble over a sure amount",
    revealed_by="problems that set a gamble against a sure amount, at both small and large stakes",
)
BIAS_BOUNDS = (-20, 20)
STUDY = "narps-2019"


@dataclass(frozen=True)
class Biased(Answering):
    bias: bool = field(default=False, kw_only=True)

    @property
    def nested(self) -> list[cp.Nested]:
        return [cp.Nested(replace(self, bias=False), {"bias": 0})] if self.bias else []

    @property
    def design_defaults(self) -> dict[str, object]:
        return {**super().design_defaults, **({"sure": True} if self.bias else {})}

    def for_options(self, count: int) -> Self:
        if self.bias and self.answer == "equivalent":
            raise cp.InputError("bias is for choices. Leave it out.")
        return super().for_options(count)

    def answer_rule(self, link: str = "") -> str:
        added = " For an option with more than one possible amount, bias was added to z."
        return super().answer_rule(link) + added * self.bias

    def fitted(self, names: Sequence[str]) -> tuple[Priors, str]:
        """Only one study measured the bias. The other parameters keep their own populations, so
        that forms with and without a bias differ in nothing else."""
        if not self.bias:
            return super().fitted(names)
        own = pooled([studies(f"{self.form} bias", self.noise)[STUDY]])
        if STUDY in names:
            # Its gambles were all at even odds, which reveals no weighting of probabilities.
            return super().fitted(list(self.studies))[0] | own, CITATIONS[STUDY]
        priors, cited = super().fitted(names)
        return priors | {"bias": own["bias"]}, f"{cited}; and, for bias, {CITATIONS[STUDY]}"

    @property
    def populations(self) -> dict[str, cp.NamedPrior]:
        return super().populations | ({STUDY: self.pooling([STUDY])} if self.bias else {})


def is_risky(problems: cp.Arrays) -> cp.Floats:
    """Of shape (problems, options): 1 for an option with several possible amounts, and else 0."""
    possible = np.where(problems["probabilities"] > 0, problems["outcomes"], np.nan)
    return np.asarray(np.nanmax(possible, axis=-1) > np.nanmin(possible, axis=-1), float)
