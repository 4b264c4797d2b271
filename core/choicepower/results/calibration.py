"""The result of a calibration."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd
from rich.console import RenderableType

from choicepower.errors import InputError, unknown_name
from choicepower.interfaces.arrays import Floats
from choicepower.interfaces.box import Box
from choicepower.results.base import Result, Settings, validated
from choicepower.results.calibrated_groups import Account, CalibratedGroup, Difference
from choicepower.results.calibration_text import describe_calibration
from choicepower.results.method import Method
from choicepower_schemas.results import CALIBRATION

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Panel = Literal["choices", "surface", "convergence"]


@dataclass(frozen=True, eq=False, repr=False)
class Calibration(Result):
    """`groups` begins with `all`. `without_ratio` counts single samples left out of LM and GM."""

    data: str
    credit: str
    by: tuple[str, ...]
    median_switch_ratio: float | None
    without_ratio: int
    unsampled_value: float
    runs: int | None
    groups: Mapping[str, CalibratedGroup]
    differences: tuple[Difference, ...]
    method: Method | None
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    settings: Settings
    _box: Box | None
    _trace: Floats | None
    _make_surface: Callable[[], pd.DataFrame] | None

    @property
    def numeric(self) -> bool:
        """Whether the answers are numbers, not choices."""
        return not next(iter(self.groups.values())).human_shares

    def accounts(self) -> Iterator[tuple[str, str, Account]]:
        """Each group's label, a model's label, and that model's account of the group."""
        for label, group in self.groups.items():
            yield label, self.settings.model, group
            yield from ((label, model, account) for model, account in group.beside.items())

    def to_frame(self, by: Literal["group", "surface"] = "group") -> pd.DataFrame:
        """One row per group and model, or the log-likelihood over the first two parameters."""
        if by == "surface":
            return self._surface.copy()
        if by != "group":
            raise unknown_name("table", by, ("group", "surface"))
        rows = (
            {"group": group, "model": model, "choices": self.groups[group].choices, **_row(account)}
            for group, model, account in self.accounts()
        )
        return validated(CALIBRATION, rows)

    def plot(self, *panels: Panel) -> "Figure":
        """The paper's Figure 1, the likelihood surface, and a search's convergence: by default,
        each that there is."""
        from choicepower.results.calibration_plots import plot_calibration

        there: list[Panel] = [] if self.numeric else ["choices"]
        if self._make_surface:
            there.append("surface")
        if self._trace is not None:
            there.append("convergence")
        for panel in set(panels) - set(there):
            raise unknown_name("panel of this result", panel, there)
        if not there:
            raise InputError("A plot of numeric answers needs at least two free parameters.")
        return plot_calibration(self, panels or there, self._box, self._trace)

    def __rich__(self) -> RenderableType:
        return describe_calibration(self)

    @cached_property
    def _surface(self) -> pd.DataFrame:
        if self._make_surface is None:
            raise InputError("A likelihood surface needs at least two free parameters.")
        return self._make_surface()


def _row(account: Account) -> dict[str, Any]:
    names = ("log_likelihood", "objective", "error_proportion", "ties", "converged")
    row = {name: getattr(account, name) for name in names}
    row |= {} if account.shares else {"rmse": account.rmse}
    row |= {f"cell_{name}": share for name, share in (account.cells or {}).items()}
    for name, value in account.estimates.items():
        row[name] = value
        row[f"{name}_low"], row[f"{name}_high"] = account.intervals[name] or (None, None)
        row[f"{name}_flags"] = ", ".join(account.flags[name])
    return row
