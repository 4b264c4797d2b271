"""Priors: the population of people that a set should tell apart.

A prior maps uniform numbers to parameter values, which serves grids, Sobol points and
random draws alike.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Protocol, Self, runtime_checkable

import numpy as np
import pandas as pd

from choicepower.arrays import Arrays, Floats
from choicepower.interfaces.model import Model, Parameter


class Prior(ABC):
    """The population of people that a set should tell apart.

    A plugin derives from `MarginalPrior` for one parameter, or from `JointPrior` for several.

    Attributes:
        name: The name under which this sort of prior is registered.
        example: How users write it, for error messages.

    Examples:
        >>> import choicepower as cp
        >>> from choicepower_plugins.priors import Uniform
        >>> prior = Uniform(0.2, 1)
        >>> isinstance(prior, cp.Prior), prior.describe()
        (True, 'uniform(0.2, 1)')
    """

    name: ClassVar[str]
    example: ClassVar[str]

    @abstractmethod
    def describe(self) -> str:
        """A short text for the settings that a result records."""

    def to_spec(self) -> object:
        """Optional, so that it can be saved: JSON values that `from_spec` reads back. A joint
        prior gives the columns of a table."""
        return None


class MarginalPrior(Prior):
    """The prior of one parameter, independent of the others. See `Prior` for its attributes.

    Examples:
        >>> import choicepower as cp
        >>> class Rising(cp.MarginalPrior):
        ...     name, example, support = "rising", "rising", (0, 1)
        ...     @classmethod
        ...     def from_spec(cls, spec):
        ...         return cls() if spec == "rising" else None
        ...     def quantile(self, unit):
        ...         return unit**0.5
        ...     def describe(self):
        ...         return "rising from 0 to 1"
        >>> cp.check_prior(Rising(), examples=5).passed
        True
    """

    @classmethod
    @abstractmethod
    def from_spec(cls, spec: object) -> Self | None:
        """The prior that the user's value or text `spec` stands for; None if of another sort."""

    @property
    @abstractmethod
    def support(self) -> tuple[float, float]:
        """The lowest and the highest possible value. Either may be infinite."""

    @property
    def continuous(self) -> bool:
        """Whether it has a density, unlike a prior on a few separate values."""
        return True

    @property
    def geometric(self) -> bool:
        """Whether it describes the parameter's logarithm, so that averages are geometric means."""
        return False

    @property
    def usual_range(self) -> tuple[float, float]:
        """Where nearly everyone is: by default the support, or its central 95% if unbounded."""
        low, high = self.support
        if np.isinf(high - low):
            low, high = self.quantile(np.array([0.025, 0.975])).tolist()
        return low, high

    def widened(self) -> MarginalPrior | None:
        """Optional, for a population that was fitted to one sample of people: a prior for
        estimates, which also holds noisier and more varied people."""
        return None

    @abstractmethod
    def quantile(self, unit: Floats) -> Floats:
        """For each number in `unit`, from 0 to 1, the value that this share of people lie below."""


class JointPrior(Prior):
    """The prior of several parameters that are drawn together. See `Prior` for its attributes.

    Examples:
        >>> import choicepower as cp
        >>> class Equal(cp.JointPrior):
        ...     name, example, dimensions = "equal", "equal", 1
        ...     supports = {"alpha": (0, 1), "gamma": (0, 1)}
        ...     @classmethod
        ...     def from_spec(cls, spec, parameters):
        ...         return cls() if isinstance(spec, str) and spec == "equal" else None
        ...     def draw(self, unit):
        ...         return {"alpha": unit[:, 0], "gamma": unit[:, 0]}
        ...     def describe(self):
        ...         return "alpha equals gamma"
        >>> cp.check_prior(Equal(), examples=5).passed
        True
    """

    @classmethod
    @abstractmethod
    def from_spec(cls, spec: object, parameters: Sequence[Parameter]) -> Self | None:
        """The prior that `spec` gives some of the model's `parameters`; None if of another sort."""

    @property
    @abstractmethod
    def supports(self) -> Mapping[str, tuple[float, float]]:
        """The range of each parameter that it covers."""

    @property
    @abstractmethod
    def dimensions(self) -> int:
        """How many uniform numbers one draw takes."""

    @abstractmethod
    def draw(self, unit: Floats) -> Arrays:
        """Each parameter's value for each row of `unit`: uniform numbers, (rows, dimensions)."""

    def smoothed(self) -> JointPrior:
        """A continuous version, if this prior is a finite sample that stands for a population."""
        return self


@runtime_checkable
class StandsForAPrior(Protocol):
    """A fit, for instance."""

    def as_prior(self, model: Model) -> object: ...


class Distribution(Protocol):
    """A frozen distribution of scipy.stats."""

    def ppf(self, q: Any, /) -> Any: ...


type MarginalSource = float | Sequence[float] | str | Distribution | MarginalPrior

type JointSource = str | os.PathLike[str] | pd.DataFrame | JointPrior | StandsForAPrior

type PriorSource = Mapping[str, MarginalSource] | JointSource | Sequence[PriorSource] | None
