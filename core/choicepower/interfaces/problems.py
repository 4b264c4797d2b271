"""Decision problems, and the kinds that give them meaning."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd
import pandera.pandas as pa
from immutabledict import immutabledict

from choicepower.interfaces.arrays import Arrays, read_only


class ProblemKind(ABC):
    """What a problem consists of: gambles, delayed amounts, social payoffs, sampling histories.

    A kind holds a set as named arrays whose first axis is the problem. The core only slices them.
    """

    name: ClassVar[str]
    example_header: ClassVar[str]

    @abstractmethod
    def owns_column(self, column: str) -> bool:
        """Whether a lower-case column name is one of this kind's."""

    @abstractmethod
    def schema(self, columns: Sequence[str]) -> pa.DataFrameSchema:
        """The schema of a table that has these of the kind's columns."""

    @abstractmethod
    def to_arrays(self, table: pd.DataFrame) -> Arrays:
        """The arrays of a validated table."""

    @abstractmethod
    def to_table(self, arrays: Arrays) -> pd.DataFrame:
        """The inverse of `to_arrays`."""

    @abstractmethod
    def largest_outcome(self, arrays: Arrays) -> float:
        """The largest absolute amount that can occur."""

    @abstractmethod
    def rescale(self, arrays: Arrays, factor: float) -> Arrays:
        """The same problems with every amount multiplied."""


@dataclass(frozen=True, eq=False, repr=False)
class Problems:
    """A validated decision set. `extras` holds the user's other columns."""

    name: str
    kind: ProblemKind
    ids: tuple[str, ...]
    arrays: Arrays
    extras: Arrays = field(default_factory=dict)
    credit: str = ""

    def __post_init__(self) -> None:
        for part in ("arrays", "extras"):
            frozen = {name: read_only(array) for name, array in getattr(self, part).items()}
            object.__setattr__(self, part, immutabledict(frozen))

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<Problems {self.name!r}: {len(self)} problems, {self.kind.name}>"

    @property
    def largest_outcome(self) -> float:
        return self.kind.largest_outcome(self.arrays)

    def rescaled(self, factor: float) -> Self:
        return replace(self, arrays=self.kind.rescale(self.arrays, factor))

    def count_repeats(self) -> int:
        """How many problems are written exactly like an earlier one."""
        cells = np.hstack([array.reshape(len(self), -1) for array in self.arrays.values()])
        return int(pd.DataFrame(cells).duplicated().sum())

    def to_frame(self) -> pd.DataFrame:
        """The set in choicepower's own file format."""
        parts = [
            pd.DataFrame({"problem": self.ids}),
            self.kind.to_table(self.arrays),
            pd.DataFrame(dict(self.extras), copy=True),
        ]
        return pd.concat(parts, axis=1)
