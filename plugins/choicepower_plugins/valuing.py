"""What models share that give each option a value: a logit choice, or a stated equivalent."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np

import choicepower as cp

POSITIVE = (0, np.inf)
LARGEST_EXPONENT = 3
"""The default upper bound on an exponent of utility. It allows convex utility; a higher one would
also widen the range in which the sensitivity is searched."""

EPSILON = cp.Parameter(
    "epsilon",
    (0, 1),
    POSITIVE,
    delta=0.1,
    meaning="choice sensitivity",
    depends_on_unit=True,
    logarithmic=True,
)
SIGMA = cp.Parameter(
    "sigma",
    (2, 20),
    (1e-12, np.inf),
    meaning="standard deviation of an answer",
    depends_on_unit=True,
    logarithmic=True,
)


@dataclass(frozen=True)
class Answering(cp.AnyOptions):
    answer: Literal["choice", "equivalent"] = field(default="choice", kw_only=True)
    """An equivalent is the sure, immediate amount that is as good as a problem's one option."""

    @property
    def noise(self) -> cp.Parameter:
        return EPSILON if self.answer == "choice" else SIGMA

    @property
    def returns(self) -> cp.Returns:
        if self.answer == "equivalent":
            return "gaussian"
        return "utilities" if self._options > 2 else "log-odds"

    @property
    def design_defaults(self) -> Mapping[str, object]:
        return {"options": 1} if self.answer == "equivalent" else {}

    def for_options(self, count: int) -> Self:
        if self.answer == "equivalent" and count != 1:
            raise cp.InputError(
                f"An equivalent is stated for one option, but these problems have {count}. Keep "
                "only the a_ columns, or give a random set options=1."
            )
        if self.answer == "choice" and count == 1:
            raise cp.InputError(
                "These problems have only one option. Add the b_ columns, or for stated amounts "
                "give --option answer=equivalent."
            )
        return super().for_options(count)


class Valuing(Answering, cp.Formula):
    @abstractmethod
    def values(self, problem: cp.Arrays, theta: cp.Arrays) -> cp.Floats:
        """With the options on the first axis."""

    def equivalents(self, problem: cp.Arrays, theta: cp.Arrays) -> cp.Floats:
        return self.values(problem, theta)

    def formula(self, problem: cp.Arrays, parameters: cp.Arrays) -> Any:
        if self.answer == "equivalent":
            return self.equivalents(problem, parameters)[0], parameters["sigma"]
        *others, last = self.values(problem, parameters)
        differences = [parameters["epsilon"] * (value - last) for value in others]
        return differences[0] if len(differences) == 1 else [*differences, 0]


def noise_bounds(largest_outcome: float, exponent: float = 1) -> dict[str, tuple[float, float]]:
    # Values reach anywhere from 1 to this, and whatever multiplies them must make up for it.
    unit = largest_outcome or 1
    reach = unit**exponent
    return {
        "epsilon": (1e-3 / max(reach, 1), 1e4 / min(reach, 1)),
        "sigma": (1e-4 * unit, 10 * unit),
    }


def signed_power(amounts: cp.Floats, exponent: cp.Floats) -> cp.Floats:
    return np.sign(amounts) * np.abs(amounts) ** exponent


def signed_root(values: cp.Floats, exponent: cp.Floats) -> cp.Floats:
    return signed_power(values, 1 / np.maximum(exponent, 1e-6))
