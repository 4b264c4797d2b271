"""One divergence, in total and problem by problem."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import pandas as pd
from rich.console import Group, RenderableType
from rich.text import Text

from choicepower.interfaces.arrays import Floats
from choicepower.interfaces.problems import Problems
from choicepower.measures import figures
from choicepower.results import text
from choicepower.results.base import Result, Settings, plain, scalars
from choicepower_schemas.results import DIVERGENCE_PROBLEMS

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Divergence(Result):
    """`parameters` are those in which the two people differ."""

    measure: str
    parameters: tuple[str, ...]
    set: str
    credit: str
    problems: int
    scale: float
    bits: float
    bits_error: float
    bits_per_n: float
    bits_per_n_error: float
    floor_share: float
    method: str
    settings: Settings
    _ids: tuple[str, ...]
    _replicates: Floats

    @classmethod
    def of(
        cls,
        measure: str,
        parameters: Sequence[str],
        problems: Problems,
        replicates: Floats,
        **more: Any,
    ) -> Self:
        return cls(
            measure=measure,
            parameters=tuple(parameters),
            set=problems.name,
            credit=problems.credit,
            problems=len(problems),
            **scalars(figures.estimate("bits", replicates.sum(axis=1))),
            **scalars(figures.estimate("bits_per_n", replicates.mean(axis=1))),
            _ids=problems.ids,
            _replicates=replicates,
            **more,
        )

    @property
    def label(self) -> str:
        return f"{self.measure} of {', '.join(self.parameters) or 'no parameter'}"

    def to_frame(self) -> pd.DataFrame:
        """One row per problem."""
        columns = {"problem": self._ids, **figures.estimate("bits", self._replicates)}
        return DIVERGENCE_PROBLEMS.validate(pd.DataFrame(columns))

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "per_problem": plain(self.to_frame().to_dict("records"))}

    def plot(self) -> "Figure":
        """Every problem's share, largest first."""
        from choicepower.results.plots import plot_ranked

        return plot_ranked(self.set, f"{self.label} (bits)", self._replicates.mean(axis=0))

    def summary(self) -> str:
        return text.in_bits(
            self.label, self.bits, self.bits_error, self.bits_per_n, self.bits_per_n_error
        )

    def __rich__(self) -> RenderableType:
        return Group(
            text.heading(self.set, self.problems, self.scale),
            Text(self.summary()),
            text.floor_footer(self.settings, self.floor_share, self.method, [self.credit]),
        )
