"""Simulated people and their choices."""

from dataclasses import dataclass
from string import ascii_uppercase
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from rich.console import Group, RenderableType
from rich.text import Text

from choicepower.interfaces.arrays import Arrays, Indices
from choicepower.interfaces.problems import Problems
from choicepower.results import text
from choicepower.results.base import Result, Settings

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Simulation(Result):
    set: str
    credit: str
    problems: int
    scale: float
    people: int
    source: str
    settings: Settings
    _ids: tuple[str, ...]
    _problems: Problems
    _met: Indices
    _truths: Arrays
    _chosen: Indices

    def to_frame(self) -> pd.DataFrame:
        """The choices, in the format that `fit` reads."""
        arrays = {name: array[self._met.ravel()] for name, array in self._problems.arrays.items()}
        table = self._problems.kind.to_table(arrays)
        person, problem = np.divmod(table.index.to_numpy(), len(self._ids))
        table = table.reset_index(drop=True)
        table.insert(0, "participant", person + 1)
        table.insert(1, "problem", np.array(self._ids)[problem])
        return table.assign(choice=np.array(list(ascii_uppercase))[self._chosen[person, problem]])

    def truths(self) -> pd.DataFrame:
        """Each participant's parameters."""
        return pd.DataFrame({"participant": np.arange(self.people) + 1, **self._truths}, copy=True)

    def to_dict(self) -> dict[str, Any]:
        letters = np.array(list(ascii_uppercase))[self._chosen]
        truths = pd.DataFrame(dict(self._truths)).to_dict("records")
        participants = [
            {"participant": str(number), "truth": truth, "choices": "".join(row)}
            for number, (truth, row) in enumerate(zip(truths, letters, strict=True), 1)
        ]
        return {**super().to_dict(), "participants": participants}

    def plot(self) -> "Figure":
        """How many people chose A in each problem."""
        from choicepower.results.plots import plot_ranked

        return plot_ranked(self.set, "share choosing A", (self._chosen == 0).mean(axis=0))

    def __rich__(self) -> RenderableType:
        return Group(
            text.heading(self.set, self.problems, self.scale),
            Text(
                f"{text.counted(self.people, 'simulated participant')}, with truths from "
                f"{self.source}, chose A {np.mean(self._chosen == 0):.1%} of the time."
            ),
            text.footer(self.settings, [], [self.credit]),
        )
