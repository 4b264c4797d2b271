"""A problem as a participant sees it in an exported experiment."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class DisplayRow:
    """One line of an option on the screen: an amount, and a few words that follow it.

    Attributes:
        amount: A number is money, and is shown in the experiment's currency. A text is shown as
            it is.
        label: The words, such as "in {} days". Researchers can reword or translate each label.
        value: What takes the place of `{}` in the label.
        chance: The probability of this row, which is drawn as a bar.
        ambiguity: How much higher than `chance` it may be. That part of the bar is hatched.

    Examples:
        >>> import choicepower as cp
        >>> cp.DisplayRow(20, "in {} days", "30").words
        'in 30 days'
    """

    amount: float | str
    label: str = ""
    value: str = ""
    chance: float | None = None
    ambiguity: float = 0

    @property
    def words(self) -> str:
        """The label with its value."""
        return self.label.replace("{}", self.value)


@dataclass(frozen=True)
class Display:
    """One problem on the screen, as `ProblemKind.display` gives it.

    Attributes:
        options: The rows of each option.
        context: Rows that hold for the whole problem, and stand above the options.
        style: With "list", all of an option's rows are paid. With "lottery", one of them is drawn
            by its chance. With "table", each is a name and a value. With "sequence", they appear
            one at a time, in the order of their values, which are numbers.

    Examples:
        >>> import choicepower as cp
        >>> problems = cp.datasets.load("kirby-1999")
        >>> first = problems.kind.display(problems.arrays, {})[0]
        >>> [(row.amount, row.words) for (row,) in first.options]
        [(54.0, 'now'), (55.0, 'in 117 days')]
    """

    options: Sequence[Sequence[DisplayRow]]
    context: Sequence[DisplayRow] = ()
    style: Literal["list", "lottery", "table", "sequence"] = "list"
