"""The result of a screen."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd
from rich.console import Group, RenderableType
from rich.text import Text

from choicepower.errors import unknown_name
from choicepower.execution.chunks import even_chunks
from choicepower.execution.memory import require_memory
from choicepower.interfaces.arrays import Floats
from choicepower.measures.confounding import Confounding
from choicepower.measures.discrimination import Discrimination, per_problem
from choicepower.measures.joint import Information
from choicepower.results import text
from choicepower.results.base import Result, Settings, plain
from choicepower.results.divergence import Divergence
from choicepower.results.parameters import NEGATIVE_EFFECT, ScreenedParameter
from choicepower.results.screening_text import describe_screening, problem_table
from choicepower_schemas.results import SCREEN_PARAMETERS, SCREEN_PROBLEMS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BYTES_A_RECORD = 1000
PROBLEMS_A_PART = 2000
MOST_PRINTED, BEST_PRINTED = 20_000, 100


@dataclass(frozen=True, eq=False, repr=False)
class Screening(Result):
    """Divergences are in bits. `problems` is the number of problems, N."""

    set: str
    credit: str
    problems: int
    scale: float
    largest_outcome: float
    mpd: float
    mpd_error: float
    mpd_per_n: float
    mpd_per_n_error: float
    parameters: Mapping[str, ScreenedParameter]
    subsets: tuple[Divergence, ...]
    information: Information
    rank: int
    confounded: tuple[Confounding, ...]
    uninformative: tuple[str, ...]
    floor_share: float
    method: str
    resolution: int
    spread_method: str
    notes: tuple[str, ...]
    settings: Settings
    _ids: tuple[str, ...]
    _bits: Discrimination

    def to_frame(self, by: Literal["parameter", "problem"] = "parameter") -> pd.DataFrame:
        """One row per parameter, or one per problem and parameter."""
        if by == "problem":
            return SCREEN_PROBLEMS.validate(self._problem_table())
        if by != "parameter":
            raise unknown_name("table", by, ("parameter", "problem"))
        rows = [{"parameter": name, **plain(each)} for name, each in self.parameters.items()]
        for row in rows:
            row["confounded_with"] = ", ".join(row["confounded_with"])
            row.update({f"{name}_per_n": value for name, value in row.pop("per_n").items()})
        texts = ("parameter", "d_prime_reason", "seen", "confounded_with", "verdict", "reason")
        table = pd.DataFrame(rows)
        numbers = dict.fromkeys(table.columns.difference(list(texts)), float)
        return SCREEN_PARAMETERS.validate(table.astype(numbers))

    def to_dict(self) -> dict[str, Any]:
        size = self.problems * len(self.parameters) * BYTES_A_RECORD
        require_memory(size, "A dictionary of every problem", 'Use to_frame("problem").')
        return {**self._totals(), "per_problem": self._problem_records(slice(None))}

    def plot(self) -> "Figure":
        """d' and posterior spread per parameter, and every problem's MPD."""
        from choicepower.results.plots import plot_screening

        return plot_screening(self, self._bits.mpd_figures(self.parameters, per_problem)["mpd"])

    def problem_listing(self) -> RenderableType:
        """Each problem's MPD and UPDs, for printing with rich."""
        if self.problems <= MOST_PRINTED:
            return text.table(*problem_table(self))
        note = f'The {BEST_PRINTED} of highest MPD. --out, or to_frame("problem"), gives them all.'
        return Group(text.table(*problem_table(self, BEST_PRINTED)), Text(note))

    def __rich__(self) -> RenderableType:
        return describe_screening(self)

    def _json_parts(self) -> Iterator[str]:
        yield json.dumps(self._totals(), allow_nan=False)[:-1] + ', "per_problem": ['
        for rows in even_chunks(self.problems, PROBLEMS_A_PART):
            listed = json.dumps(self._problem_records(rows), allow_nan=False)
            yield ", " * (rows.start > 0) + listed[1:-1]
        yield "]}"

    def _totals(self) -> dict[str, Any]:
        return {**super().to_dict(), "subsets": [subset.to_dict() for subset in self.subsets]}

    def _problem_records(self, rows: slice) -> list[dict[str, Any]]:
        def these(bits: Floats) -> Floats:
            return bits[:, rows]

        totals = _records(self._bits.mpd_figures(self.parameters, these))
        by_name = {x: _records(self._bits.parameter_figures(x, these)) for x in self.parameters}
        for records in by_name.values():
            for record in records:
                record["d_prime_reason"] = NEGATIVE_EFFECT if record["d_prime"] is None else None
        return [
            {"problem": problem, **total, "parameters": {k: x[row] for k, x in by_name.items()}}
            for row, (problem, total) in enumerate(zip(self._ids[rows], totals, strict=True))
        ]

    def _problem_table(self) -> pd.DataFrame:
        totals = self._bits.mpd_figures(self.parameters, per_problem)
        tables = [
            pd.DataFrame(
                {"problem": self._ids, "parameter": name}
                | totals
                | self._bits.parameter_figures(name, per_problem)
            )
            for name in self.parameters
        ]
        return pd.concat(tables).sort_index(kind="stable").reset_index(drop=True)


def _records(columns: Mapping[str, Any]) -> list[dict[str, Any]]:
    values = [
        [None if math.isnan(x) else x for x in column.tolist()] for column in columns.values()
    ]
    return [dict(zip(columns, row, strict=True)) for row in zip(*values, strict=True)]
