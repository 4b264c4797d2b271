"""Birnbaum's (2008) special model of transfer of attention exchange.

A branch has the weight p^gamma. With n branches and delta above 0, each passes delta / (n + 1) of
its weight to every worse branch; below 0, to every better one. Branches are never merged.
"""

from dataclasses import dataclass
from itertools import accumulate
from typing import Any, cast

import numpy as np

import choicepower as cp
from choicepower_plugins import valuing


@dataclass(frozen=True)
class TAX(valuing.Valuing):
    name = "tax"
    citation = "Birnbaum, 2008"
    kind = "gambles"

    @property
    def declared(self) -> tuple[cp.Parameter, ...]:
        return (
            cp.Parameter("beta", (0.2, 1), valuing.POSITIVE, 0.1, "exponent of utility"),
            cp.Parameter("gamma", (0.2, 1), valuing.POSITIVE, 0.1, "exponent of probability"),
            cp.Parameter("delta", (0, 1.5), meaning="weight passed to worse branches"),
            self.noise_parameter,
        )

    @property
    def exponent(self) -> str:
        return "beta"

    @property
    def equations(self) -> str:
        return (
            "An amount x had the utility sign(x) |x|^beta, and a branch of probability p the "
            "weight p^gamma. Of n branches, each passed delta / (n + 1) of its weight to every "
            "worse one "
            "(to every better one if delta was negative), with gambles of losses reflected. An "
            f"option's value V was the weighted mean of its utilities. {self.answer_rule()}"
        )

    def curves(self, problems: cp.Arrays, parameters: cp.Arrays) -> list[cp.Curve]:
        return [valuing.power_curve(problems["outcomes"], parameters, "beta")]

    def bounds(self, largest_outcome: float) -> dict[str, tuple[float, float]]:
        shapes = {"beta": (0.01, valuing.LARGEST_EXPONENT), "gamma": (0.01, 4), "delta": (-3, 3)}
        return shapes | self.noise_bounds(largest_outcome)

    def prepare(self, problems: cp.Arrays) -> Any:
        outcomes, chances = problems["outcomes"], problems["probabilities"]
        # A gamble without gains is the reflection of one without losses.
        signs = np.where(((outcomes > 0) & (chances > 0)).any(axis=-1), 1.0, -1.0)
        outcomes = np.where(chances > 0, signs[..., None] * outcomes, 0)
        worst_first = np.lexsort((outcomes, chances == 0))
        x, p = (np.take_along_axis(each, worst_first, -1) for each in (outcomes, chances))
        used = p > 0
        worse = np.cumsum(used, axis=-1) - 1.0
        count = used.sum(axis=-1, keepdims=True)
        return super().prepare(
            {
                "x": x,
                "stake": valuing.own_stakes(x),
                "p": p / p.max(axis=-1, keepdims=True),
                "used": 1.0 * used,
                "signs": signs,
                "worse": worse,
                "better": count - 1 - worse,
                "share": 1 / (count + 1),
            }
        )

    def values(self, problem: cp.Arrays, theta: cp.Arrays) -> cp.Floats:
        utility = valuing.signed_power(problem["x"], theta["beta"])
        weight = problem["used"] * problem["p"] ** theta["gamma"]
        weight = weight / weight.sum(axis=1, keepdims=True)
        # Along so short an axis, cumsum is many times slower.
        up_to = np.stack(list(accumulate(utility[:, k] for k in range(utility.shape[1]))), axis=1)
        above_worse = (problem["worse"] + 1) * utility - up_to
        below_better = up_to[:, -1:] - up_to - problem["better"] * utility
        mean, lost, gained = (
            (weight * each).sum(axis=1)
            for each in (utility, problem["share"] * above_worse, problem["share"] * below_better)
        )
        delta = theta["delta"]
        transferred = delta * np.where(delta > 0, lost, gained)
        return cast(cp.Floats, problem["signs"] * (mean - transferred))

    def equivalents(self, problem: cp.Arrays, theta: cp.Arrays) -> cp.Floats:
        return valuing.signed_root(self.values(problem, theta), theta["beta"])
