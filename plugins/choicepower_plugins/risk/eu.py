"""Expected utility, with constant relative or constant absolute risk aversion (Pratt 1964)."""

from dataclasses import dataclass
from typing import Any, Literal, cast

import numpy as np

import choicepower as cp
from choicepower_plugins import valuing
from choicepower_plugins.response_bias import BIAS, BIAS_BOUNDS, Biased, is_risky

ALPHA = cp.Parameter("alpha", (0, 1), valuing.POSITIVE, delta=0.1, meaning="exponent of utility")
AVERSION = cp.Parameter(
    "aversion",
    (-0.01, 0.03),
    meaning="absolute risk aversion",
    depends_on_unit=True,
    per_stake=cp.PerStake(
        cp.Parameter("relative_aversion", (-1, 3), meaning="risk aversion per typical stake")
    ),
)
TINY = 1e-18
"""Stands for an aversion of 0, by which exponential utility divides. Its limit there is linear."""
LARGEST_LOG = 30
"""Past this log of a utility the choice is certain, and only the order of the options counts."""


@dataclass(frozen=True)
class ExpectedUtility(Biased, valuing.Valuing):
    name = "eu"
    citation = "von Neumann & Morgenstern, 1947"
    kind = "gambles"

    utility: Literal["power", "exponential"] = "power"

    @property
    def declared(self) -> tuple[cp.Parameter, ...]:
        shape = ALPHA if self.utility == "power" else AVERSION
        return shape, *[BIAS] * self.bias, self.noise_parameter

    @property
    def exponent(self) -> str | None:
        return "alpha" if self.utility == "power" else None

    @property
    def form(self) -> str:
        return f"eu {self.utility}"

    @property
    def equations(self) -> str:
        exponential = "(1 - exp(-aversion x)) / aversion"
        utility = "sign(x) |x|^alpha" if self.utility == "power" else exponential
        return (
            f"An amount x had the utility u(x) = {utility}, and an option's value V was its "
            f"expected utility. {self.answer_rule()}"
        )

    def curves(self, problems: cp.Arrays, parameters: cp.Arrays) -> list[cp.Curve]:
        if self.utility == "power":
            return [valuing.power_curve(problems["outcomes"], parameters, "alpha")]

        def utility(amounts: cp.Floats) -> cp.Floats:
            aversion = _never_zero(parameters["aversion"])
            return -np.expm1(np.minimum(-aversion * amounts, LARGEST_LOG)) / aversion

        return [valuing.value_curve(problems["outcomes"], utility, ["aversion"])]

    def bounds(self, largest_outcome: float) -> dict[str, tuple[float, float]]:
        most = LARGEST_LOG / (largest_outcome or 1)
        shapes = {"alpha": (0.01, valuing.LARGEST_EXPONENT), "aversion": (-most, most)}
        return {**shapes, "bias": BIAS_BOUNDS, **self.noise_bounds(largest_outcome)}

    def prepare(self, problems: cp.Arrays) -> Any:
        outcomes, chances = problems["outcomes"], problems["probabilities"]
        # An outcome that cannot occur must not be taken for the best or the worst.
        likeliest = np.take_along_axis(outcomes, chances.argmax(axis=-1, keepdims=True), -1)
        chances = chances / chances.sum(axis=-1, keepdims=True)
        x = np.where(chances > 0, outcomes, likeliest)
        risky = {"risky": is_risky(problems)} if self.bias else {}
        return super().prepare({"x": x, "p": chances, "stake": valuing.own_stakes(x), **risky})

    def formula(self, problem: cp.Arrays, parameters: cp.Arrays) -> Any:
        unbiased = super().formula(problem, parameters)
        if not self.bias:
            return unbiased
        shifts = parameters["bias"] * problem["risky"]
        if self.returns == "log-odds":
            return unbiased + shifts[0] - shifts[1]
        return [x + shift for x, shift in zip(unbiased, shifts, strict=True)]

    def values(self, problem: cp.Arrays, theta: cp.Arrays) -> cp.Floats:
        if self.utility == "power":
            utilities = valuing.signed_power(problem["x"], theta["alpha"])
            return cast(cp.Floats, (problem["p"] * utilities).sum(axis=1))
        aversion = _never_zero(theta["aversion"])
        logs = -aversion * self.equivalents(problem, theta)
        logs = logs - np.maximum(logs.max(axis=0) - LARGEST_LOG, 0)
        return -np.expm1(logs) / aversion

    def equivalents(self, problem: cp.Arrays, theta: cp.Arrays) -> cp.Floats:
        if self.utility == "power":
            return valuing.signed_root(self.values(problem, theta), theta["alpha"])
        # Measured from the outcome that weighs most, no exponential can overflow.
        x, aversion = problem["x"], _never_zero(theta["aversion"])
        extreme = np.where(aversion > 0, x.min(axis=1), x.max(axis=1))
        rest = (problem["p"] * np.expm1(aversion * (extreme[:, None] - x))).sum(axis=1)
        return cast(cp.Floats, extreme - np.log1p(np.maximum(rest, -1 + 1e-16)) / aversion)


def _never_zero(aversion: cp.Floats) -> cp.Floats:
    return np.where(np.abs(aversion) < TINY, aversion + 2 * TINY, aversion)
