"""Discount functions, as in Frederick, Loewenstein & O'Donoghue (2002)."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import cast

import numpy as np

import choicepower as cp
from choicepower_plugins import valuing

# The rates, per day, that Kirby's items span.
LOW, HIGH = 0.00016, 0.25
RATE = cp.Parameter(
    "k", f"log:{LOW}:{HIGH}", valuing.POSITIVE, meaning="discount rate", logarithmic=True
)
LOG_RATE = cp.Parameter("log_k", (math.log(LOW), math.log(HIGH)), (-700, 100), meaning="ln k")
RATE_BOUNDS = (1e-6, 100)
"""Over a hundred times beyond Kirby's rates on both sides, so that few estimates end on a bound."""


@dataclass(frozen=True)
class Discounting(valuing.Valuing):
    kind = "delays"

    log_k: bool = False
    """Whether the parameter is ln k, so that its errors are relative ones."""

    @abstractmethod
    def discount(self, delay: cp.Floats, rate: cp.Floats, theta: cp.Arrays) -> cp.Floats: ...

    @property
    def parameters(self) -> tuple[cp.Parameter, ...]:
        return LOG_RATE if self.log_k else RATE, self.noise

    @property
    def notes(self) -> tuple[str, ...]:
        return ("k is per unit of delay, and its default prior takes that to be a day.",)

    def bounds(self, largest_outcome: float) -> dict[str, tuple[float, float]]:
        low, high = map(math.log, RATE_BOUNDS)
        rates = {"k": RATE_BOUNDS, "log_k": (low, high), "beta": (0.01, 2)}
        return rates | valuing.noise_bounds(largest_outcome)

    def values(self, problem: cp.Arrays, theta: cp.Arrays) -> cp.Floats:
        rate = np.exp(theta["log_k"]) if self.log_k else theta["k"]
        return cast(cp.Floats, problem["amount"] * self.discount(problem["delay"], rate, theta))


class Exponential(Discounting):
    name = "exponential"
    citation = "Samuelson, 1937"

    def discount(self, delay: cp.Floats, rate: cp.Floats, theta: cp.Arrays) -> cp.Floats:
        # Lower factors count for nothing, and would be slow denormal numbers.
        return np.exp(np.maximum(-rate * delay, -200))


class Hyperbolic(Discounting):
    name = "hyperbolic"
    citation = "Mazur, 1987"

    def discount(self, delay: cp.Floats, rate: cp.Floats, theta: cp.Arrays) -> cp.Floats:
        return 1 / (1 + rate * delay)


class QuasiHyperbolic(Exponential):
    """The factor is beta delta^t for any delay above 0, with delta = exp(-k)."""

    name = "quasi-hyperbolic"
    citation = "Laibson, 1997"

    @property
    def parameters(self) -> tuple[cp.Parameter, ...]:
        bias = cp.Parameter("beta", (0.5, 1), valuing.POSITIVE, meaning="present bias")
        return bias, *super().parameters

    @property
    def nested(self) -> list[cp.Nested]:
        exponential = Exponential(self.log_k, answer=self.answer, _options=self._options)
        return [cp.Nested(exponential, {"beta": 1})]

    def discount(self, delay: cp.Floats, rate: cp.Floats, theta: cp.Arrays) -> cp.Floats:
        return cast(
            cp.Floats, np.where(delay > 0, theta["beta"], 1) * super().discount(delay, rate, theta)
        )
