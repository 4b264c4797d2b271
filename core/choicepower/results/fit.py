"""The result of a fit."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd
from rich.console import Group, RenderableType

from choicepower.errors import InputError
from choicepower.fitting.estimation import Estimated
from choicepower.interfaces.model import Model
from choicepower.registry.options import options_of, written_name
from choicepower.results.base import Result, Settings, validated
from choicepower.results.fit_text import describe_fit
from choicepower.results.fitted_units import FittedUnit, PopulationParameter
from choicepower.results.method import Method
from choicepower_schemas.results import FIT

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Result):
    """Deviance, AIC and BIC are summed over `participants`, which may be groups or `all`.

    `population` is empty unless the estimator pools people partially. `unsampled` counts choices
    made with an option never sampled. `richer` is a fit with more parameters, if this one is poor.
    `warnings` are reasons to doubt the whole fit.
    """

    data: str
    credit: str
    by: tuple[str, ...]
    problems: int
    choices: int
    missed: int
    unsampled: int
    deviance: float | None
    aic: float | None
    bic: float | None
    accuracy: float | None
    cv_accuracy: float | None
    rmse: float | None
    cv_rmse: float | None
    folds: int
    participants: tuple[FittedUnit, ...]
    population: Mapping[str, PopulationParameter]
    method: Method
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    settings: Settings
    richer: "Fit | None"
    _estimated: Estimated
    _model: Model
    _draws: Callable[[], pd.DataFrame]

    def to_frame(self) -> pd.DataFrame:
        """One row per participant. As a prior, this table gives the separate estimates."""
        return validated(FIT, (_row(unit, self.rmse is not None) for unit in self.participants))

    def population_draws(self) -> pd.DataFrame:
        """People drawn from the hierarchical estimate of the population, which is made if need be.

        Separate estimates are more spread than the people behind them; these are not.
        """
        return self._population_draws.copy()

    def as_prior(self, model: Model) -> pd.DataFrame:
        if (model.name, options_of(model)) != (self._model.name, options_of(self._model)):
            raise InputError(
                f"This fit is of {written_name(self._model)}, not {written_name(model)}. To use "
                "its population all the same, pass its population_draws() as the prior."
            )
        return self.population_draws()

    def plot(self) -> "Figure":
        """Every estimate with its interval, in order of size."""
        from choicepower.results.fit_plots import plot_fit

        return plot_fit(self, [each.name for each in self._model.parameters if each.logarithmic])

    def plot_convergence(self) -> "Figure":
        """The progress of an estimator that records it, such as a genetic algorithm."""
        from choicepower.results.fit_plots import plot_convergence

        if (trace := self._estimated.trace) is None:
            raise InputError(f"The estimator {self.method.estimator} records no convergence.")
        return plot_convergence(self, trace)

    def __rich__(self) -> RenderableType:
        own = describe_fit(self)
        return Group(own, "", self.richer.__rich__()) if self.richer else own

    @cached_property
    def _population_draws(self) -> pd.DataFrame:
        return self._draws()


def _row(unit: FittedUnit, numeric: bool) -> dict[str, Any]:
    row: dict[str, Any] = {"participant": unit.participant, **unit.estimates}
    for name, interval in unit.intervals.items():
        row[f"{name}_se"] = unit.standard_errors[name]
        row[f"{name}_low"], row[f"{name}_high"] = interval or (None, None)
        if unit.modes is not None:
            row[f"{name}_mode"] = unit.modes[name]
        row[f"{name}_flags"] = ", ".join(unit.flags[name])
    names: tuple[str, ...] = (
        "choices",
        "missed",
        "deviance",
        "aic",
        "bic",
        "accuracy",
        "cv_accuracy",
        "converged",
    )
    names += ("rmse", "cv_rmse") * numeric
    return (
        row | {name: getattr(unit, name) for name in names} | {"warnings": ", ".join(unit.warnings)}
    )
