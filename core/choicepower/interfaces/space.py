"""The problems that a design may use."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np

from choicepower.arrays import Arrays, Flags, Floats, Indices
from choicepower.errors import InputError


class ProblemSpace(ABC):
    """The problems that a design may use, which a kind returns from its `space`.

    Its constraints are frozen dataclass fields. One that is None does not restrict a pool, and
    has a default for new problems.

    Attributes:
        name: What error messages call it.
        categories: The sorts of problem that can have a quota.

    Examples:
        >>> import numpy as np
        >>> import choicepower as cp
        >>> class Offers(cp.ProblemSpace):
        ...     def checks(self, problems):
        ...         return {"a positive offer": problems["offer"] > 0}
        ...     def random(self, count, rng):
        ...         return {"offer": rng.integers(1, 100, count)}
        ...     def neighbours(self, problems, rng):
        ...         return {"offer": rng.poisson(problems["offer"])}
        ...     def alike(self, first, second):
        ...         return np.equal.outer(first["offer"], second["offer"])
        >>> Offers().checks({"offer": np.array([5, 0])})["a positive offer"].tolist()
        [True, False]
    """

    name: ClassVar[str] = "design"
    categories: ClassVar[tuple[str, ...]] = ("any",)

    def categorise(self, problems: Arrays) -> Indices:
        """The category of each of the `problems`, as a place in `categories`."""
        return np.zeros(len(next(iter(problems.values()))), np.intp)

    def salient_values(self, problems: Arrays) -> Sequence[Floats]:
        """Optional: the numbers in the `problems` that a participant would notice if they recurred,
        such as amounts. Each sort is an array of shape (problems, values), and 0 is ignored. A
        design uses none in more than a third of its problems."""
        return ()

    def catch_trials(self, count: int, rng: np.random.Generator) -> Arrays:
        """Optional: `count` problems, drawn with `rng`, in which one option is plainly better."""
        raise InputError("Catch trials cannot be made for this kind of problem. Leave them out.")

    @abstractmethod
    def checks(self, problems: Arrays) -> Mapping[str, Flags]:
        """For each constraint, by a short description, which of the `problems` meet it."""

    @abstractmethod
    def random(self, count: int, rng: np.random.Generator) -> Arrays:
        """`count` varied problems of every possible category, drawn with `rng`. Those that fail
        `checks` are dropped later."""

    @abstractmethod
    def neighbours(self, problems: Arrays, rng: np.random.Generator) -> Arrays:
        """The `problems`, each changed a little or a lot with `rng`. They may fail `checks`."""

    @abstractmethod
    def alike(self, first: Arrays, second: Arrays) -> Flags:
        """Which pairs of one problem of `first` and one of `second` a participant would take for
        nearly the same. The shape is (first, second)."""
