"""Samplers: from a described problem to what someone who samples it experiences."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import ClassVar, NamedTuple

import numpy as np

from choicepower.arrays import Arrays, Floats, Indices
from choicepower.interfaces.prior import Distribution
from choicepower.interfaces.problems import ProblemKind


class Experiences(NamedTuple):
    """Everything that people who sample some problems can see, from `Sampler.enumerate`.

    Attributes:
        arrays: The experienced problems, one in each row, in the kind that the model reads.
        origin: The described problem that each row comes from, counting from 0.
        chances: The probability of each row. Those of one described problem sum to 1.

    Examples:
        One draw from a 10% chance of 32, beside a sure 3, shows one of two things.

        >>> import numpy as np
        >>> import choicepower as cp
        >>> outcomes = np.array([[[32.0], [3.0]], [[0.0], [3.0]]])
        >>> arrays = {"outcomes": outcomes, "probabilities": np.ones_like(outcomes)}
        >>> seen = cp.Experiences(arrays, origin=np.array([0, 0]), chances=np.array([0.1, 0.9]))
        >>> print(seen.chances @ seen.arrays["outcomes"][..., 0])
        [3.2 3. ]
    """

    arrays: Arrays
    origin: Indices
    chances: Floats


class Sampler(ABC):
    """A way of sampling the options of a problem. Its options are frozen dataclass fields.

    Attributes:
        name: What users give as `sampler`.
        reads: The name of the kind of the described problems.

    Examples:
        Someone who draws once from each option, whatever the size:

        >>> import numpy as np
        >>> import choicepower as cp
        >>> class Glance(cp.Sampler):
        ...     name, reads = "glance", "gambles"
        ...     def draw(self, problems, sizes, kind, rng):
        ...         drawn = rng.multinomial(1, problems["probabilities"])
        ...         seen = (drawn * problems["outcomes"]).sum(axis=2)
        ...         options = np.indices(seen.shape)[1]
        ...         return kind.from_samples(cp.Samples.of_rows(options, seen))
        >>> cp.check_sampler(Glance, examples=2).passed
        True
    """

    name: ClassVar[str]
    reads: ClassVar[str]

    @property
    def unbiased(self) -> bool:
        """Whether the mean of an option's samples is, on average, its expected value."""
        return True

    @abstractmethod
    def draw(
        self, problems: Arrays, sizes: Indices, kind: ProblemKind, rng: np.random.Generator
    ) -> Arrays:
        """One random experience of each of the `problems`, as arrays of the `kind` that the model
        reads. `sizes` holds each problem's draws per option. All randomness comes from `rng`."""

    def enumerate(
        self, problems: Arrays, sizes: Mapping[int, float], kind: ProblemKind, most: int
    ) -> Experiences | None:
        """Optional: every experience of the `problems`, in the `kind` that the model reads, or
        None if there are over `most`. `sizes` maps each number of draws per option to its chance.
        """
        return None


type SampleSizes = int | str | Iterable[int] | Distribution | None

type SamplerSource = str | Sampler | type[Sampler] | None
