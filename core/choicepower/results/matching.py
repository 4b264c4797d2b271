"""Sets that were made equally informative, and a screen of each that shows how nearly."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd
from rich.console import Group, RenderableType
from rich.text import Text

from choicepower.interfaces.problems import Problems
from choicepower.results.base import Result
from choicepower.results.comparison import Comparison

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Matching(Result):
    summary: str
    comparison: Comparison
    _sets: Mapping[str, Problems]
    _selected: Problems

    @property
    def sets(self) -> Mapping[str, Problems]:
        return self._sets

    def as_problems(self) -> Problems:
        return self._selected

    def to_frame(self) -> pd.DataFrame:
        """The set that was changed, in the format of a file of problems."""
        return self._selected.to_frame()

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "sets": {k: list(x.ids) for k, x in self._sets.items()}}

    def plot(self) -> "Figure":
        """Each parameter's UPD in each set."""
        return self.comparison.plot()

    def __rich__(self) -> RenderableType:
        return Group(Text(f"{self.summary}.\n", style="bold"), self.comparison.__rich__())
