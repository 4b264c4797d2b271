"""Estimators: from observed responses to parameter values, for any model."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np
from numpy.typing import NDArray

from choicepower.interfaces.arrays import Floats


class Likelihood(Protocol):
    """All that an estimator sees of the model and the data.

    A unit is whoever gets one estimate: a person, a group, or everyone pooled.
    """

    @property
    def units(self) -> int: ...

    @property
    def bounds(self) -> Floats:
        """Shape (parameters, 2)."""

    def crossed(self, rows: Floats) -> Floats:
        """Every unit's log-likelihood at every parameter row: shape (units, rows)."""

    def paired(self, rows: Floats, units: NDArray[np.intp]) -> Floats:
        """The log-likelihood of unit `units[i]` at `rows[i]`, at linear cost."""


@dataclass(frozen=True, eq=False)
class Estimates:
    values: Floats
    """Shape (units, parameters)."""
    intervals: Floats
    """Shape (units, parameters, 2)."""
    converged: NDArray[np.bool_]


class Estimator(ABC):
    """A method of estimation. Its options, if any, are frozen dataclass fields."""

    name: ClassVar[str]

    @abstractmethod
    def estimate(self, likelihood: Likelihood, rng: np.random.Generator) -> Estimates: ...
