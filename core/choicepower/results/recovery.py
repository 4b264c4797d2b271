"""The result of a recovery study."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from immutabledict import immutabledict
from rich.console import Group, RenderableType
from rich.text import Text

from choicepower.errors import unknown_name
from choicepower.fitting.estimation import Estimated
from choicepower.fitting.recovery import correlation, recovery_figures
from choicepower.inputs.truths import Truths
from choicepower.interfaces.arrays import Arrays
from choicepower.results import text
from choicepower.results.base import Result, Settings, plain, scalars
from choicepower.results.method import Method
from choicepower_schemas.results import RECOVERY

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ERRORS = {"RMSE": "rmse", "RMSE by truth": "rmse_by_truth", "bias": "bias"}
OTHERS = {"r with truth": "correlation", "coverage": "coverage", "at a bound": "at_bound"}
MOST_HIDDEN = 0.5
"""Beyond this share of fits without an estimate, the rest would misrepresent the design."""


@dataclass(frozen=True)
class RecoveredParameter:
    """`rmse` pools everyone; `rmse_by_truth` averages each true vector's own, as the paper does.

    Each `_error` is the simulation's standard error. All are None if `flag` says unseen or
    confounded.
    """

    flag: str | None = None
    rmse: float | None = None
    rmse_error: float | None = None
    rmse_by_truth: float | None = None
    rmse_by_truth_error: float | None = None
    bias: float | None = None
    bias_error: float | None = None
    correlation: float | None = None
    correlation_error: float | None = None
    coverage: float | None = None
    coverage_error: float | None = None
    at_bound: float | None = None
    at_bound_error: float | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Recovery(Result):
    set: str
    credit: str
    problems: int
    scale: float
    fits: int
    repeats: int
    source: str
    parameters: Mapping[str, RecoveredParameter]
    error_correlations: Mapping[str, Mapping[str, float | None]]
    converged: float
    method: Method
    notes: tuple[str, ...]
    settings: Settings
    _fits: Arrays

    def to_frame(self, by: Literal["parameter", "fit"] = "parameter") -> pd.DataFrame:
        """One row per parameter, or one per simulated person."""
        if by == "fit":
            return pd.DataFrame(dict(self._fits), copy=True)
        if by != "parameter":
            raise unknown_name("table", by, ("parameter", "fit"))
        table = pd.DataFrame({"parameter": k, **plain(x)} for k, x in self.parameters.items())
        return RECOVERY.validate(table.astype(dict.fromkeys(table.columns[2:], float)))

    def plot(self) -> "Figure":
        """Estimated against true values."""
        from choicepower.results.fit_plots import plot_recovery

        return plot_recovery(self)

    def __rich__(self) -> RenderableType:
        pairs = [
            f"{first} and {second} {r:z.2f}"
            for first, second in combinations(self.error_correlations, 2)
            if (r := self.error_correlations[first][second]) is not None
        ]
        each_vector = f", {self.repeats:,} for each true vector" if self.repeats > 1 else ""
        return Group(
            text.heading(self.set, self.problems, self.scale),
            Text(f"{text.counted(self.fits, 'fit')}{each_vector}; truths from {self.source}.\n"),
            text.table(*self.table(ERRORS)),
            text.table(*self.table(OTHERS)),
            text.bullets(
                [f"Correlations of errors: {'; '.join(pairs)}."] * bool(pairs) + [*self.notes]
            ),
            text.footer(
                self.settings,
                [self.method.describe(), "± is the simulation's standard error."],
                [self.credit],
            ),
        )

    def table(self, shown: Mapping[str, str] = ERRORS | OTHERS) -> text.Cells:
        """As it is printed."""
        figures = {k: x for k, x in shown.items() if x != "rmse_by_truth" or self.repeats > 1}
        blanks = [""] * (len(figures) - 1)

        def cells(each: RecoveredParameter) -> list[str]:
            return [
                text.measured(getattr(each, x), getattr(each, f"{x}_error"))
                for x in figures.values()
            ]

        rows = [
            [name, *([x.flag, *blanks] if x.flag else cells(x))]
            for name, x in self.parameters.items()
        ]
        return ["parameter", *figures], rows


def summarise_recovery(names: Sequence[str], truths: Truths, found: Estimated) -> dict[str, Any]:
    true, shape = truths.of(found.units), (-1, truths.repeats)
    parameters, errors = {}, {}
    fits: dict[str, Any] = {"participant": found.units + 1}
    for k, name in enumerate(names):
        values = np.where(found.hidden[:, k], np.nan, found.values[:, k])
        intervals = np.where(found.hidden[:, k, None], np.nan, found.intervals[:, k])
        columns = {name: values, f"{name}_low": intervals[:, 0], f"{name}_high": intervals[:, 1]}
        if found.hidden[:, k].mean() > MOST_HIDDEN:
            parameters[name] = RecoveredParameter(
                "unseen" if found.unseen[:, k].any() else "confounded"
            )
            columns = dict.fromkeys(columns, np.full(len(values), np.nan))
        else:
            figures = recovery_figures(
                true[name].reshape(shape),
                values.reshape(shape),
                intervals.reshape(*shape, 2),
                found.at_bound[:, k].reshape(shape),
                truths.random,
            )
            parameters[name], errors[name] = (
                RecoveredParameter(**scalars(figures)),
                values - true[name],
            )
        fits |= {f"true_{name}": true[name], **columns, f"{name}_flat": found.flat[:, k]}
    correlations = {
        name: immutabledict(scalars({k: correlation(own, other) for k, other in errors.items()}))
        for name, own in errors.items()
    }
    return {
        "parameters": immutabledict(parameters),
        "error_correlations": immutabledict(correlations),
        "converged": float(found.converged.mean()),
        "_fits": immutabledict(fits | {"converged": found.converged}),
    }
