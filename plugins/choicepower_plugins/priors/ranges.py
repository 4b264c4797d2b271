"""Ranges, flat on a plain or a log scale, and a fixed value."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

import choicepower as cp


@dataclass(frozen=True)
class Uniform(cp.MarginalPrior):
    name = "uniform"
    example = "0.2:1 or (0.2, 1)"

    low: float
    high: float

    def __post_init__(self) -> None:
        if not -math.inf < self.low <= self.high < math.inf:
            raise cp.InputError(
                f"{self.low:g}:{self.high:g} must be finite, with the low end first."
            )

    @classmethod
    def from_spec(cls, spec: object) -> Self | None:
        ends: Any = spec.split(":") if isinstance(spec, str) else spec
        if not isinstance(ends, tuple | list):
            return None
        try:
            low, high = map(float, ends)
        except TypeError, ValueError:
            return None
        return cls(low, high)

    @property
    def support(self) -> tuple[float, float]:
        return self.low, self.high

    def quantile(self, unit: cp.Floats) -> cp.Floats:
        return self.low + (self.high - self.low) * unit

    def to_spec(self) -> object:
        return [self.low, self.high]

    def describe(self) -> str:
        return f"uniform({self.low:.10g}, {self.high:.10g})"


class LogUniform(Uniform):
    name = "log-uniform"
    example = "log:0.001:0.1"

    @classmethod
    def from_spec(cls, spec: object) -> Self | None:
        if not (isinstance(spec, str) and spec.startswith("log:")):
            return None
        prior = super().from_spec(spec.removeprefix("log:"))
        if prior and prior.low <= 0:
            raise cp.InputError(f"{spec} must start above 0.")
        return prior

    def quantile(self, unit: cp.Floats) -> cp.Floats:
        return np.minimum(self.low * (self.high / self.low) ** unit, self.high)

    def to_spec(self) -> object:
        return f"log:{self.low!r}:{self.high!r}"

    def describe(self) -> str:
        return f"log-{super().describe()}"


@dataclass(frozen=True)
class Fixed(cp.MarginalPrior):
    name = "fixed"
    example = "0.5"

    value: float

    @classmethod
    def from_spec(cls, spec: Any) -> Self | None:
        try:
            value = float(spec)
        except TypeError, ValueError:
            return None
        return cls(value) if math.isfinite(value) else None

    @property
    def support(self) -> tuple[float, float]:
        return self.value, self.value

    def quantile(self, unit: cp.Floats) -> cp.Floats:
        return np.full_like(unit, self.value)

    def to_spec(self) -> object:
        return self.value

    def describe(self) -> str:
        return f"fixed({self.value:.10g})"
