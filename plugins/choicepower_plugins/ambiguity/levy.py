"""Attitudes to risk and ambiguity (Levy, Snell, Nelson, Rustichini & Glimcher 2010).

V = (p - beta A / 2) x^alpha, where a share A of the urn is hidden
"""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np

import choicepower as cp
from choicepower_plugins import valuing
from choicepower_plugins.risk.eu import ALPHA

BETA = cp.Parameter(
    "beta",
    (-1, 1),
    meaning="ambiguity aversion",
    revealed_by="problems that set a known chance against a partly hidden one",
)


@dataclass(frozen=True)
class Levy(valuing.Valuing):
    name = "levy"
    citation = "Levy, Snell, Nelson, Rustichini & Glimcher, 2010"
    kind = "ambiguous-gambles"

    @property
    def declared(self) -> tuple[cp.Parameter, ...]:
        return ALPHA, BETA, self.noise_parameter

    @property
    def exponent(self) -> str:
        return "alpha"

    @property
    def notes(self) -> tuple[str, ...]:
        return (
            "A positive beta lowers an ambiguous chance. That is aversion to ambiguity for a gain, "
            "and a liking for it for a loss.",
        )

    @property
    def equations(self) -> str:
        return (
            "An option that gave an amount x with a probability between p - A / 2 and p + A / 2, "
            "and otherwise nothing, had the value V = (p - beta A / 2) sign(x) |x|^alpha. "
            f"{self.answer_rule()}"
        )

    def curves(self, problems: cp.Arrays, parameters: cp.Arrays) -> list[cp.Curve]:
        hidden = np.array([0, problems["ambiguity"].max() or 1])
        even = {"amount": np.ones(1), "probability": np.array(0.5), "ambiguity": hidden}
        weights, neutral = self.values(even, parameters), np.full(2, 0.5)
        return [
            valuing.power_curve(problems["amount"], parameters, "alpha"),
            cp.Curve("ambiguity", "weight of an even chance", hidden, weights, ["beta"], neutral),
        ]

    def bounds(self, largest_outcome: float) -> dict[str, tuple[float, float]]:
        # At 4, an even chance counts for nothing once a quarter of the urn is hidden.
        shapes = {"alpha": (0.01, valuing.LARGEST_EXPONENT), "beta": (-4, 4)}
        return shapes | self.noise_bounds(largest_outcome)

    def prepare(self, problems: cp.Arrays) -> Any:
        return super().prepare({**problems, "stake": valuing.own_stakes(problems["amount"])})

    def values(self, problem: cp.Arrays, theta: cp.Arrays) -> cp.Floats:
        weight = problem["probability"] - theta["beta"] * problem["ambiguity"] / 2
        return cast(cp.Floats, weight * valuing.signed_power(problem["amount"], theta["alpha"]))

    def equivalents(self, problem: cp.Arrays, theta: cp.Arrays) -> cp.Floats:
        return valuing.signed_root(self.values(problem, theta), theta["alpha"])
