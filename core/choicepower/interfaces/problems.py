"""Decision problems, the kinds that give them meaning, and named sets of them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from string import ascii_lowercase
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
import pandera.pandas as pa
from immutabledict import immutabledict

from choicepower.arrays import Arrays, Flags, Floats, Indices, distinct_rows, read_only
from choicepower.errors import InputError
from choicepower.interfaces.display import Display, DisplayRow
from choicepower.interfaces.draft import Draft
from choicepower.interfaces.samples import Samples
from choicepower.interfaces.space import ProblemSpace

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy


class ProblemKind(ABC):
    """What a problem consists of: gambles, delayed amounts, social payoffs, sampling histories.

    A kind holds a set as named *arrays* whose first axis is the problem. The core only slices
    them. For plain numeric columns, `ColumnKind` derives the methods from a schema.

    Attributes:
        name: What a model or a decision set gives as its `kind`.
        example_header: The first line of a typical file, with commas, beginning with `problem`.
        instructions: What an exported experiment tells participants about such problems.

    Examples:
        >>> import pandas as pd
        >>> import pandera.pandas as pa
        >>> import choicepower as cp
        >>> class Offers(cp.ProblemKind):
        ...     name, example_header = "offers", "problem,offer"
        ...     def owns_column(self, column):
        ...         return column == "offer"
        ...     def schema(self, columns):
        ...         return pa.DataFrameSchema({"offer": pa.Column(float)})
        ...     def to_arrays(self, table):
        ...         return {"offer": table["offer"].to_numpy()}
        ...     def to_table(self, arrays):
        ...         return pd.DataFrame(dict(arrays))
        ...     def largest_outcome(self, arrays):
        ...         return float(abs(arrays["offer"]).max())
        ...     def rescale(self, arrays, factor):
        ...         return {"offer": factor * arrays["offer"]}
        >>> cp.read_problems(pd.DataFrame({"offer": [2, 5]}), Offers).largest_outcome
        5.0
    """

    name: ClassVar[str]
    example_header: ClassVar[str]
    instructions: ClassVar[str] = ""

    @abstractmethod
    def owns_column(self, column: str) -> bool:
        """Whether the lower-case name `column` is one of this kind's columns."""

    def resembles_column(self, column: str) -> bool:
        """Optional: whether `column` might be another lab's name for one of this kind's columns."""
        return False

    def is_typical_column(self, column: str) -> bool:
        """Optional: whether the name `column` suggests this kind, as `delay` does. A table that
        is read as another kind may then leave it unused only if the user says so."""
        return False

    def adapt(self, draft: Draft) -> None:  # noqa: B027
        """Optional: recognise other labs' columns in the `draft`, and add those left implied."""

    @abstractmethod
    def schema(self, columns: Sequence[str]) -> pa.DataFrameSchema:
        """The pandera schema of a table that has these of the kind's `columns`."""

    @abstractmethod
    def to_arrays(self, table: pd.DataFrame) -> Arrays:
        """The arrays of a validated `table`."""

    @abstractmethod
    def to_table(self, arrays: Arrays) -> pd.DataFrame:
        """The table of these `arrays`. Its index is each row's problem, which may take several."""

    @abstractmethod
    def largest_outcome(self, arrays: Arrays) -> float:
        """The largest absolute amount that can occur in these `arrays`."""

    @abstractmethod
    def rescale(self, arrays: Arrays, factor: float) -> Arrays:
        """The same `arrays` with every amount multiplied by `factor`."""

    def stakes(self, arrays: Arrays) -> Floats:
        """The largest absolute amount of each problem in these `arrays`. Override it to compute
        them all at once."""
        rows = range(len(next(iter(arrays.values()))))
        each = ({name: x[row : row + 1] for name, x in arrays.items()} for row in rows)
        return np.array(list(map(self.largest_outcome, each)))

    def describe(self, arrays: Arrays, units: Mapping[str, str]) -> list[list[str]]:
        """Optional: each option of each problem in these `arrays`, in the words that a participant
        might read. `units` names the unit of some arrays."""
        raise InputError(f"Problems of the kind {self.name} have no wording.")

    def display(self, arrays: Arrays, units: Mapping[str, str]) -> list[Display]:
        """Each problem in these `arrays` as an exported experiment draws it. `units` names the unit
        of some arrays. By default it is a plain table of the columns."""
        table = self.to_table(arrays).groupby(level=0).first()
        letters = ascii_lowercase[: self.option_count(arrays)]
        paired = {x[2:] for x in map(str, table) if all(f"{k}_{x[2:]}" in table for k in letters)}

        def rows(problem: Mapping[Any, Any], start: str) -> list[DisplayRow]:
            names = [x for x in problem if x.startswith(start) and (x[2:] in paired) == bool(start)]
            return [
                self._table_row(x.removeprefix(start), problem[x])
                for x in names
                if pd.notna(problem[x])
            ]

        return [
            Display([rows(each, f"{k}_") for k in letters], rows(each, ""), "table")
            for each in table.to_dict("records")
        ]

    def _table_row(self, name: str, value: float) -> DisplayRow:
        return DisplayRow(f"{value:z,.10g}", name.replace("_", " "))

    def dominant_option(self, arrays: Arrays) -> Indices:
        """Optional, for catch trials: the option of each problem in these `arrays` that is better
        than all others in every respect, counted from 0, or -1 if there is none."""
        return np.full(len(next(iter(arrays.values()))), -1)

    def option_count(self, arrays: Arrays) -> int:
        """How many options each problem in these `arrays` offers."""
        return 2

    @property
    def takes_samples(self) -> bool:
        """Whether the kind has `from_samples`."""
        return type(self).from_samples is not ProblemKind.from_samples

    @property
    def keeps_samples(self) -> bool:
        """Whether the kind has `to_samples`."""
        return type(self).to_samples is not ProblemKind.to_samples

    def from_samples(self, samples: Samples) -> Arrays:
        """Optional: the arrays of the problems that people who saw these `samples` face."""
        raise InputError(f"A model that reads {self.name} cannot take samples.")

    def to_samples(self, arrays: Arrays) -> Samples:
        """Optional: the samples behind these `arrays`, for a kind that keeps their order."""
        raise InputError(f"Problems of the kind {self.name} do not keep what was sampled.")

    def strategy(self, options: int) -> SearchStrategy[Arrays]:
        """Optional: a hypothesis strategy for a few varied problems with this many `options`, edge
        cases too, on which to check a model."""
        raise InputError(f"The kind {self.name} makes no examples. Give a set with --problems.")

    def space(self) -> ProblemSpace:
        """Optional: what `design` may use, with the default constraints."""
        raise InputError(
            f"Problems of the kind {self.name} cannot be designed. To design problems that people "
            "sample, add --samples K."
        )

    def with_options_in(self, arrays: Arrays, order: Indices) -> Arrays:
        """Optional: the `arrays` with option `order[i, k]` of problem i shown in place k."""
        raise InputError(f"The options of {self.name} cannot be swapped.")

    def moments(self, arrays: Arrays) -> tuple[Floats, Floats]:
        """Optional: the mean and the variance of what each option in these `arrays` pays. Both
        have shape (problems, options)."""
        raise InputError(f"Problems of the kind {self.name} have no expected values.")

    def can_show(self, arrays: Arrays, samples: Samples) -> Flags:
        """Optional: whether each of the `samples` could have come from its sequence's problem.
        `arrays` holds one problem for each sequence."""
        return np.ones(len(samples.options), bool)


type KindSource = str | ProblemKind | type[ProblemKind]


@dataclass(frozen=True, eq=False, repr=False)
class Problems:
    """A validated decision set, as `read_problems` and `datasets.load` return it.

    Attributes:
        name: What results call the set.
        kind: The `ProblemKind` that gives the arrays their meaning.
        ids: Each problem's label.
        arrays: The kind's read-only arrays, whose first axis is the problem.
        extras: The user's other columns.
        credit: The source of a published set.
        reading: Sentences on how the user's file was read, unless it was in our own columns.

    Examples:
        >>> import choicepower as cp
        >>> problems = cp.datasets.load("holt-laury-2002")
        >>> len(problems), problems.largest_outcome, problems.rescaled(20).largest_outcome
        (10, 3.85, 77.0)
        >>> problems.take([0, 9]).ids
        ('1', '10')
    """

    name: str
    kind: ProblemKind
    ids: tuple[str, ...]
    arrays: Arrays
    extras: Arrays = field(default_factory=dict)
    credit: str = ""
    reading: tuple[str, ...] = ()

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
        """The largest absolute amount that can occur."""
        return self.kind.largest_outcome(self.arrays)

    @property
    def stake(self) -> float:
        """The typical stake: the median over the problems of the largest absolute amount."""
        return typical_stake(self.kind.stakes(self.arrays))

    def rescaled(self, factor: float) -> Self:
        """The same set with every amount multiplied by `factor`."""
        return replace(self, arrays=self.kind.rescale(self.arrays, factor))

    def count_repeats(self) -> int:
        """How many problems are written exactly like an earlier one."""
        return len(self) - len(distinct_rows(self.arrays.values())[0])

    def take(self, rows: Indices) -> Self:
        """The set of the problems in these `rows`, which count from 0 and may repeat."""
        arrays, extras = (
            {k: x[rows] for k, x in part.items()} for part in (self.arrays, self.extras)
        )
        return replace(self, ids=tuple(self.ids[row] for row in rows), arrays=arrays, extras=extras)

    def to_frame(self) -> pd.DataFrame:
        """The set in choicepower's own file format."""
        own = self.kind.to_table(self.arrays)
        rows = own.index.to_numpy()
        parts = [
            pd.DataFrame({"problem": np.array(self.ids, object)[rows].tolist()}),
            own.reset_index(drop=True),
            pd.DataFrame({name: column[rows] for name, column in self.extras.items()}),
        ]
        return pd.concat(parts, axis=1)


def typical_stake(stakes: Floats) -> float:
    """It is never 0, since amounts are divided by it."""
    return float(np.median(stakes) or stakes.max() or 1)


class DecisionSet(ABC):
    """A set that users ask for by name. Its options, if any, are frozen dataclass fields.

    Attributes:
        name: What users give in place of a file.
        kind: The kind of its problems: a registered name, or a `ProblemKind`.
        summary: One line for the list of sets.
        credit: Its source, which results show.

    Examples:
        >>> import pandas as pd
        >>> import choicepower as cp
        >>> class Ladder(cp.DecisionSet):
        ...     name, kind, summary = "ladder", "gambles", "A coin toss against rising sure amounts"
        ...     def table(self):
        ...         toss = {"a_x1": 10, "a_p1": 0.5, "a_x2": 0, "a_p2": 0.5}
        ...         return pd.DataFrame({**toss, "b_x1": [3, 4, 5], "b_p1": 1})
        >>> cp.read_problems(Ladder().table()).ids
        ('1', '2', '3')
    """

    name: ClassVar[str]
    kind: ClassVar[KindSource]
    summary: ClassVar[str]
    credit: ClassVar[str] = ""

    @abstractmethod
    def table(self) -> pd.DataFrame:
        """The problems in their kind's columns. The core validates them like any file."""

    def choices(self) -> pd.DataFrame:
        """Optional: the answers that the study's participants gave, as a table of choices."""
        raise InputError(f"{self.name} comes without participants' choices. Give a file of them.")
