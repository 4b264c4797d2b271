"""Normal and log-normal populations, which may be truncated."""

import math
import re
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist
from typing import Any, Self

import numpy as np

import choicepower as cp


@dataclass(frozen=True)
class Normal(cp.MarginalPrior):
    """`wider` holds the median and the deviation of the estimators' prior, if that differs."""

    name = "normal"
    example = "normal(0.2, 0.1)"

    median: float
    deviation: float
    low: float = -math.inf
    high: float = math.inf
    wider: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        low, high = self.support
        if not (low < self.median < high and 0 < self.deviation < math.inf):
            raise cp.InputError(
                f"{self.name} takes a median between {low:g} and {high:g}, and then a standard "
                "deviation above 0."
            )

    @classmethod
    def from_spec(cls, spec: object) -> Self | None:
        if not (
            isinstance(spec, str) and (call := re.fullmatch(rf"\s*{cls.name}\((.*)\)\s*", spec))
        ):
            return None
        try:
            numbers: Any = [float(part) for part in call[1].split(",")]
        except ValueError:
            numbers = []
        if len(numbers) not in (2, 4):
            raise cp.InputError(
                f"cannot read {spec}. Write it like {cls.example}. Two more numbers, the lowest "
                "and the highest value, truncate it."
            )
        return cls(*numbers)

    @property
    def support(self) -> tuple[float, float]:
        return max(self.low, 0.0) if self.geometric else self.low, self.high

    @property
    def usual_range(self) -> tuple[float, float]:
        low, high = self.quantile(np.array([0.025, 0.975])).tolist()
        return low, high

    def widened(self) -> Self | None:
        if self.wider is None:
            return None
        return replace(self, median=self.wider[0], deviation=self.wider[1], wider=None)

    def quantile(self, unit: cp.Floats) -> cp.Floats:
        from scipy.special import ndtri  # Slow to import, and the command line starts without it.

        below, within = self._shares
        offsets = self.deviation * ndtri(below + within * unit)
        values = self.median * np.exp(offsets) if self.geometric else self.median + offsets
        return np.asarray(values.clip(*self.support))

    def to_spec(self) -> object:
        return f"{self.name}({', '.join(repr(float(x)) for x in self._numbers)})"

    def describe(self) -> str:
        return f"{self.name}({', '.join(f'{x:.10g}' for x in self._numbers)})"

    @property
    def _numbers(self) -> tuple[float, ...]:
        return self.median, self.deviation, *self.support * (self._shares != (0, 1))

    @cached_property
    def _shares(self) -> tuple[float, float]:
        """Of the whole distribution: below the support, and within it."""
        with np.errstate(divide="ignore"):
            points = np.array([self.median, *self.support])
            centre, *ends = (np.log(points) if self.geometric else points).tolist()
        below, up_to = map(NormalDist(centre, self.deviation).cdf, ends)
        return below, up_to - below


class LogNormal(Normal):
    """The deviation is that of the logarithm."""

    name = "log-normal"
    example = "log-normal(1.4, 0.3)"

    @property
    def geometric(self) -> bool:
        return True
