"""What a kind of problem sees of another lab's table, while it is turned into our columns."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from string import ascii_lowercase
from typing import Protocol

from choicepower.arrays import Floats

OPTION_LABELS = (
    tuple(ascii_lowercase[:8]),
    tuple("12345678"),
    tuple("xyz"),
    ("left", "right"),
    ("l", "r"),
    ("first", "second"),
    ("risky", "safe"),
    ("ss", "ll"),
    ("sooner", "later"),
    ("soon", "late"),
    ("now", "later"),
    ("immediate", "delayed"),
)
"""The usual ways of naming options, each in the order A, B and so on."""
OPTION_WORD = r"(?:(?:option|opt|gamble|lottery|lot|prospect|g)_?)"
"""A regular expression for the word that may come before an option's label in a column's name."""
OPTION_LABEL = "|".join(sorted({x for labels in OPTION_LABELS for x in labels}, key=len)[::-1])
"""A regular expression for any of the labels."""


class Draft(Protocol):
    """Another lab's table, while `ProblemKind.adapt` turns it into the kind's own columns.

    *Their* columns are those of the file, and *ours* are those of the kind. Theirs go by
    lower-case names, with one underscore in place of any other marks.

    Examples:
        >>> import pandas as pd
        >>> import pandera.pandas as pa
        >>> import choicepower as cp
        >>> class Offers(cp.ColumnKind):
        ...     name, columns = "offers", pa.DataFrameSchema({"price": pa.Column(float)})
        ...     def adapt(self, draft):
        ...         if "cost_eur" in draft.free:
        ...             draft.take("price", "cost_eur")
        >>> theirs = pd.DataFrame({"Cost (EUR)": [3, 5]})
        >>> cp.read_problems(theirs, Offers).arrays["price"].tolist()
        [3.0, 5.0]
    """

    @property
    def free(self) -> Sequence[str]:
        """Their columns that have no role yet."""

    @property
    def mapped(self) -> Mapping[str, str | None]:
        """Our columns so far, each with the one of theirs that it copies, if any."""

    @property
    def losses(self) -> str | None:
        """What the user said that positive losses are: `"magnitudes"`, `"signed"` or None."""

    def take(self, ours: str, theirs: str) -> None:
        """Copy the column `theirs` as the column `ours`."""

    def peek(self, theirs: str) -> Floats:
        """The numbers in the first rows of the column `theirs`, which stays free."""

    def numbers(self, ours: Sequence[str]) -> Floats:
        """The columns `ours`, of shape (rows, columns), with NaN for whatever is not a number."""

    def decimals(self, ours: str, rows: Sequence[int]) -> Floats:
        """How many decimal places these `rows` of the column `ours` were printed with."""

    def derive(self, ours: str, values: Floats | float, how: str | None) -> None:
        """Set the column `ours` to these `values`. The user is told `how` they were derived; if
        that is None, the column keeps its description."""

    def spread(self, option: str, columns: Mapping[str, str]) -> None:
        """Turn a row per branch into a row per problem.

        Args:
            option: Their column that says which option a row belongs to.
            columns: Their column for each part of a branch. `{"x": "payoff"}` gives our columns
                `a_x1`, `a_x2`, `b_x1` and so on.
        """

    def name_options(self, labels: Sequence[str]) -> None:
        """Record the file's `labels` for option A, B and so on, which its choices may use too."""

    def note(self, sentence: str) -> None:
        """Add a `sentence` to what the user is told of how the file was read."""

    def ask(self, question: str, **answer: str) -> None:
        """Put a `question` to the user, ending with the flags that answer it. The reading stops
        with an error once all questions are known. The first `answer`, as a keyword of `Data` such
        as `losses="magnitudes"`, goes into the command that the error proposes."""


def in_order(labels: Collection[str]) -> list[str]:
    """Put option labels in the order of a usual way of naming options, such as left and right.

    Args:
        labels: Lower-case labels, in any order.

    Returns:
        The longest run of them that a usual way of naming begins with. It may be empty.

    Examples:
        >>> import choicepower as cp
        >>> cp.in_order({"right", "trial", "left"})
        ['left', 'right']
    """
    runs = [
        [x for k, x in enumerate(usual) if set(usual[: k + 1]) <= set(labels)]
        for usual in OPTION_LABELS
    ]
    return max(runs, key=len)


@lru_cache(maxsize=8192, typed=True)
def bare_name(column: object) -> str:
    return re.sub(r"[\W_]+", "_", str(column).lower()).strip("_")
