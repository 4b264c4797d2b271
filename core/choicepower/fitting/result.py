"""The result of a fit."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import Any

import pandas as pd
from rich.console import Group, RenderableType
from rich.text import Text

from choicepower.errors import InputError
from choicepower.fitting.estimation import FlaggedEstimates
from choicepower.fitting.method import Method
from choicepower.fitting.units import FittedUnit, PopulationParameter
from choicepower.interfaces.model import Model
from choicepower.modelling.stakes import in_both_forms
from choicepower.output import text
from choicepower.output.plots import AxesSource, Figure
from choicepower.output.record import RecordedSettings, footer
from choicepower.output.result import Result, validated
from choicepower.output.text import without_folder
from choicepower.registry.options import written_name
from choicepower_schemas.results import FIT

MOST_ROWS = 100
MARKS = {"at bound": "!", "flat": "~", "weak": "?", "unreliable": "*"}
MEANINGS = {
    "unseen": "unseen (it has no effect on the fit)",
    "confounded": "confounded (other parameters can imitate it exactly)",
    "at bound": "at a bound (!)",
    "flat": "on a flat top, where other values fit just as well (~)",
    "weak": "weakly identified (?)",
    "unreliable": "too few answers for this estimator's intervals to hold their level, unlike "
    "those of bayes (*)",
}


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Result):
    """Estimates of a model's parameters: the result of `fit`.

    It can be given as the `prior` of another function, and then stands for its population.

    Attributes:
        data: The name of the file or set that holds the answers.
        credit: Whom to cite for it, if it is a published one.
        by: The columns that define who gets one estimate. There are none if everyone is pooled.
        problems: How many distinct problems were answered.
        choices: How many answers there are.
        missed: How many rows have no answer.
        unsampled: How many choices were made with an option that was never sampled.
        deviance, aic, bic: Minus twice the highest log-likelihood, and the Akaike and Bayesian
            information criteria. Each is summed over the participants.
        accuracy, cv_accuracy: The share of choices that are predicted, by the fit itself and under
            cross-validation.
        rmse, cv_rmse: In their place for numeric answers, the root of the mean squared error.
        folds: The number of folds of the cross-validation.
        participants: For each participant or group its `estimates`, `standard_errors`, `intervals`,
            `flags` and `warnings`, and its own figures of fit.
        population: Each parameter's median and range among people. It is empty unless the estimator
            is hierarchical.
        method: The estimator, its bounds and any prior, and the level of the intervals.
        warnings: Reasons to doubt the whole result, such as choices that seem to be swapped.
        notes: What a reader must know before quoting the result.
        settings: The model, priors, seed and versions that gave the result.
        richer: A fit of the model's form with more parameters, if the data call for that.

    Examples:
        >>> import choicepower as cp
        >>> result = cp.fit(cp.simulate("random-gains", people=2), folds=0)
        >>> first = result.participants[0]
        >>> first.estimates["lambda"], first.flags["lambda"]
        (None, ('unseen',))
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
    settings: RecordedSettings
    richer: Fit | None
    _estimated: FlaggedEstimates
    _model: Model
    _draws: Callable[[], pd.DataFrame]

    def to_frame(self) -> pd.DataFrame:
        """One row per participant. As a prior, this table gives the separate estimates."""
        further = ["rmse", "cv_rmse"] * (self.rmse is not None)
        further += ["stake"] * (self.settings.stake is not None)
        if any(unit.catch_trials for unit in self.participants):
            further += ["catch_trials", "catch_failed"]
        return validated(FIT, (_row(unit, further) for unit in self.participants))

    def population_draws(self) -> pd.DataFrame:
        """People drawn from the hierarchical estimate of the population, which is made if need be.

        Separate estimates are more spread than the people behind them; these are not.
        """
        return self._population_draws.copy()

    def as_prior(self, model: Model) -> pd.DataFrame:
        """The table of `population_draws`, which stands for this fit as a prior of the same
        `model`."""
        if written_name(model.unit_free()) != written_name(self._model.unit_free()):
            raise InputError(
                f"This fit is of {written_name(self._model)}, not {written_name(model)}. To use "
                "its population all the same, pass its population_draws() as the prior."
            )
        return self.population_draws()

    def plot(self, *, ax: AxesSource = None) -> Figure:
        """Every estimate with its interval, in order of size, in a panel for each parameter.

        Args:
            ax: Axes of your own to draw on, one for each panel. By default it makes a figure.

        Returns:
            The matplotlib figure.
        """
        from choicepower.fitting.plots import plot_fit

        logarithmic = [x.name for x in in_both_forms(self._model.parameters) if x.logarithmic]
        return plot_fit(
            self.to_frame(), self._names, self.method.level, logarithmic, self._title, ax
        )

    def plot_convergence(self, *, ax: AxesSource = None) -> Figure:
        """The progress of a genetic algorithm, in a panel for each of the first 15 participants.

        Args:
            ax: Axes of your own to draw on, one for each panel. By default it makes a figure.

        Returns:
            The matplotlib figure.
        """
        from choicepower.fitting.plots import plot_convergence

        if (trace := self._estimated.trace) is None:
            raise InputError(f"The estimator {self.method.estimator} records no convergence.")
        return plot_convergence([x.participant for x in self.participants], trace, self._title, ax)

    def __rich__(self) -> RenderableType:
        units, names = self.participants, self._names
        noun = "participant" if self.by == ("participant",) else "group"
        answer = "choice" if self.rmse is None else "answer"
        missed = f" ({self.missed:,} missed)" if self.missed else ""
        title = (
            f"{self.data}: {text.counted(len(units), noun)}, {text.counted(self.choices, answer)}"
            f"{missed}, {text.counted(self.problems, 'distinct problem')}"
        )
        if self.rmse is None:
            form, label, own, held = ".1%", "Choices predicted", self.accuracy, self.cv_accuracy
        else:
            form, label, own, held = ".4g", "RMSE of the answers", self.rmse, self.cv_rmse
        held_out = (
            "" if held is None else f", {held:{form}} under {self.folds}-fold cross-validation"
        )
        totals = (
            f"Deviance {_fixed(self.deviance)}, AIC {_fixed(self.aic)}, BIC {_fixed(self.bic)}, "
            "at the maximum of the likelihood.\n"
            f"{label}: {own:{form}}{held_out}.\n"
        )
        more = [f"{len(units) - MOST_ROWS:,} more rows are in --json and --out."] * (
            len(units) > MOST_ROWS
        )
        return Group(
            Text(title + "\n", style="bold"),
            *text.warnings(self.warnings),
            _one(units[0]) if len(units) == 1 else _many(self, names),
            *_population(self),
            Text(totals),
            text.bullets([*_flags(self, names, noun), *self.notes, *more]),
            footer(self.settings, [self.method.describe()], [self.credit]),
            *(["", self.richer.__rich__()] if self.richer else []),
        )

    @property
    def _names(self) -> list[str]:
        return list(self.participants[0].estimates)

    @property
    def _title(self) -> str:
        return f"{without_folder(self.data)}: {self.settings.model} by {self.method.estimator}"

    @cached_property
    def _population_draws(self) -> pd.DataFrame:
        return self._draws()


def _row(unit: FittedUnit, further: list[str]) -> dict[str, Any]:
    row: dict[str, Any] = {"participant": unit.participant, **unit.estimates}
    for name, interval in unit.intervals.items():
        row[f"{name}_se"] = unit.standard_errors[name]
        row[f"{name}_low"], row[f"{name}_high"] = interval or (None, None)
        if unit.modes is not None:
            row[f"{name}_mode"] = unit.modes[name]
        row[f"{name}_flags"] = ", ".join(unit.flags[name])
    names = ["choices", "missed", "deviance", "aic", "bic", "accuracy", "cv_accuracy", "converged"]
    row |= {name: getattr(unit, name) for name in names + further}
    return row | {"warnings": ", ".join(unit.warnings)}


def _one(unit: FittedUnit) -> RenderableType:
    header = ["parameter", "estimate", "standard error", "interval"] + ["mode"] * bool(unit.modes)
    rows = [
        [name, _estimate(unit, name), _number(error), written_range(unit.intervals[name])]
        + ([_number(unit.modes[name])] if unit.modes else [])
        for name, error in unit.standard_errors.items()
    ]
    return text.table(header, rows)


def _many(result: Fit, names: list[str]) -> RenderableType:
    units = result.participants
    # To keep the table narrow, the errors of nuisance parameters are left to --out and --json.
    nuisance = {x.name for x in in_both_forms(result._model.parameters) if x.nuisance}
    with_error = {name: name not in nuisance for name in names}
    rows = [
        [x.participant, *(_estimate(x, k, with_error[k], 3) for k in names), _fixed(x.deviance)]
        for x in units[:MOST_ROWS]
    ]
    known = [[x for unit in units if (x := unit.estimates[name]) is not None] for name in names]
    rows.append(["median", *(_number(median(values) if values else None) for values in known), ""])
    return text.table(
        ["", *(name + " (se)" * with_error[name] for name in names), "deviance"], rows
    )


def _population(result: Fit) -> Iterator[RenderableType]:
    if result.population:
        level = f"{100 * result.method.level:g}%"
        rows = [
            [name, _number(x.median), *map(written_range, (x.median_interval, x.people_range))]
            for name, x in result.population.items()
        ]
        header = ["population", "median", f"its {level} interval", f"{level} of people"]
        yield text.table(header, rows)


def _flags(result: Fit, names: list[str], noun: str) -> Iterator[str]:
    units = result.participants
    for flag, meaning in MEANINGS.items():
        counts = {name: sum(flag in unit.flags[name] for unit in units) for name in names}
        found = [
            f"{k} ({n:,} of {len(units):,})" if len(units) > 1 else k
            for k, n in counts.items()
            if n
        ]
        if found:
            yield f"{meaning.capitalize()}: {', '.join(found)}."
    for warning in dict.fromkeys(warning for unit in units for warning in unit.warnings):
        labels = [unit.participant for unit in units if warning in unit.warnings]
        yield f"{warning.capitalize()}, {text.counted(len(labels), noun)}: {text.listed(labels)}."


def _estimate(unit: FittedUnit, name: str, with_error: bool = False, digits: int = 4) -> str:
    value, error, flags = unit.estimates[name], unit.standard_errors[name], unit.flags[name]
    if value is None:
        return flags[0]
    marks = "".join(MARKS[flag] for flag in flags)
    return f"{value:.3g}{marks} ({error:.2g})" if with_error else f"{value:.{digits}g}{marks}"


def _number(value: float | None) -> str:
    return text.UNDEFINED if value is None else f"{value:.3g}"


def _fixed(value: float | None) -> str:
    return text.UNDEFINED if value is None else f"{value:.2f}"


def written_range(ends: tuple[float, float] | None) -> str:
    return text.UNDEFINED if ends is None else f"{ends[0]:.3g} to {ends[1]:.3g}"
