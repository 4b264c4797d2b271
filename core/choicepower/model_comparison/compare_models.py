"""Which model accounts best for these answers?"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from immutabledict import immutabledict
from rich.console import Group, RenderableType
from rich.text import Text

from choicepower.arrays import Floats
from choicepower.data.choices import read_for
from choicepower.errors import require_among
from choicepower.fitting import DEFAULT_LEVEL, Bounded
from choicepower.fitting.analysis import Analysis
from choicepower.fitting.fit import Fitter, checked_folds, grouping_of, is_pooled
from choicepower.fitting.result import Fit
from choicepower.model_comparison import CompareModelsSettings
from choicepower.model_comparison.separation import wins
from choicepower.modelling.rivals import named_setups, require_same_answers
from choicepower.modelling.setup import workers_for
from choicepower.output import text
from choicepower.output.plots import COLOURS, AxesSource, Figure, Panels, plot_style
from choicepower.output.record import RecordedSettings, footer
from choicepower.output.result import Result, plain, scalars, validated
from choicepower.output.text import without_folder
from choicepower.settings import Cores
from choicepower.settings.declaration import takes
from choicepower_schemas.results import MODEL_COMPARISON

CRITERIA = ("aic", "bic")
TOTALS = ("deviance", *CRITERIA, "cv_accuracy", "cv_rmse")


@dataclass(frozen=True)
class RankedModel:
    """Sums over participants. Each `_excess` is over the best model by that criterion, with its
    standard error across participants, and each `_wins` counts those best fitted; ties share."""

    deviance: float
    aic: float
    bic: float
    cv_accuracy: float | None
    cv_rmse: float | None
    aic_excess: float
    aic_excess_error: float | None
    aic_wins: float
    bic_excess: float
    bic_excess_error: float | None
    bic_wins: float


@dataclass(frozen=True, eq=False, repr=False)
class ModelComparison(Result):
    """Several models' fits of the same answers: the result of `compare_models`.

    Attributes:
        data: The name of the file or set that holds the answers.
        credit: Whom to cite for it, if it is a published one.
        best: The model with the lowest Bayesian information criterion (BIC).
        models: Each model's summed `deviance`, `aic` and `bic`, its excess over the best model, and
            its cross-validated accuracy. They run from the lowest BIC.
        warnings: Reasons to doubt the whole result, such as choices that seem to be swapped.
        notes: What a reader must know before quoting the result.
        settings: For each model its form, priors, seed and versions.

    Examples:
        >>> import choicepower as cp
        >>> choices = cp.simulate("random-gains", "eu", people=2)
        >>> result = cp.compare_models(choices, {"utility": "eu", "field": "dft"}, folds=0)
        >>> sorted(result.models), len(result.fits["utility"].participants)
        (['field', 'utility'], 2)
    """

    data: str
    credit: str
    best: str
    models: Mapping[str, RankedModel]
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    settings: Mapping[str, RecordedSettings]
    _fits: Mapping[str, Fit]

    @classmethod
    def _of(cls, given: Mapping[str, Fit]) -> Self:
        fits = dict(sorted(given.items(), key=lambda item: item[1].bic or 0))
        columns: dict[str, Any] = {}
        for name in CRITERIA:
            table = _by_participant(fits, name)
            excess, count = table - table[table.sum(axis=1).argmin()], table.shape[1]
            spread = excess.std(axis=1, ddof=1) if count > 1 else np.full(len(fits), np.nan)
            columns[f"{name}_excess"] = excess.sum(axis=1)
            columns[f"{name}_excess_error"] = spread * math.sqrt(count)
            columns[f"{name}_wins"] = wins(table).sum(axis=1)
        models = {
            label: RankedModel(
                **{name: getattr(fit, name) for name in TOTALS},
                **scalars({name: column[k] for name, column in columns.items()}),
            )
            for k, (label, fit) in enumerate(fits.items())
        }
        (best, first), *_ = fits.items()
        failed = {k: sum(not x.converged for x in fit.participants) for k, fit in fits.items()}
        remarks = [
            f"{count:,} fits of {k} did not converge." for k, count in failed.items() if count
        ]
        return cls(
            data=first.data,
            credit=first.credit,
            best=best,
            models=immutabledict(models),
            warnings=first.warnings,
            notes=(*remarks, *first.notes),
            settings=immutabledict({label: fit.settings for label, fit in fits.items()}),
            _fits=immutabledict(fits),
        )

    @property
    def fits(self) -> Mapping[str, Fit]:
        """Each model's whole `Fit`, by its label."""
        return self._fits

    def to_frame(self, by: Literal["model", "participant"] = "model") -> pd.DataFrame:
        """A table with a row for each model. If `by` is "participant", it has one for each
        participant and model, with Akaike and Schwarz weights."""
        require_among("table", by, ("model", "participant"))
        if by == "model":
            rows = ({"model": k, **plain(x)} for k, x in self.models.items())
            return validated(MODEL_COMPARISON, rows)
        labels = [unit.participant for unit in self._fits[self.best].participants]
        index = pd.MultiIndex.from_product([labels, list(self.models)], names=[by, "model"])
        columns = {name: _by_participant(self._fits, name) for name in TOTALS}
        for name in CRITERIA:
            # The floor keeps the exponential from underflowing.
            odds = np.exp(np.maximum((columns[name].min(axis=0) - columns[name]) / 2, -700))
            columns[f"{name}_weight"] = odds / odds.sum(axis=0)
        table = pd.DataFrame({name: x.T.ravel() for name, x in columns.items()}, index)
        return table.dropna(axis=1, how="all").reset_index()

    def to_dict(self) -> dict[str, Any]:
        return {
            **super().to_dict(),
            "methods": plain({label: fit.method for label, fit in self._fits.items()}),
            "participants": plain(self.to_frame("participant").to_dict("records")),
        }

    @plot_style()
    def plot(self, *, ax: AxesSource = None) -> Figure:
        """Two panels: each model's excess BIC, and each participant's Schwarz weights.

        Args:
            ax: Axes of your own to draw on, one for each panel. By default it makes a figure.

        Returns:
            The matplotlib figure.
        """
        from matplotlib.ticker import MaxNLocator

        table, labels = self.to_frame(), list(self.models)
        colours = [COLOURS[k % len(COLOURS)] for k in range(len(labels))]
        panels = Panels(ax, (11, 3.8), 2, width_ratios=[2, 3])
        sums, people = panels.axes
        errors = table["bic_excess_error"].fillna(0)
        sums.barh(range(len(labels)), table["bic_excess"], xerr=errors, color=colours)
        sums.set(yticks=range(len(labels)), yticklabels=labels, xlabel="BIC above the best model's")
        sums.invert_yaxis()
        weights = self.to_frame("participant")["bic_weight"].to_numpy().reshape(-1, len(labels))
        weights = weights[np.lexsort((-weights.max(axis=1), weights.argmax(axis=1)))]
        tops, edges = weights.cumsum(axis=1).T, np.arange(len(weights) + 1) + 0.5
        bands = [
            people.stairs(top, edges, baseline=top - own, fill=True, color=colour)
            for top, own, colour in zip(tops, weights.T, colours, strict=True)
        ]
        people.set(xlabel="participants, by their best model", ylabel="Schwarz weight", ylim=(0, 1))
        people.set_xlim(edges[0], edges[-1])
        people.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        panels.legend(bands, labels, loc="outside right center")
        return panels.finished(without_folder(self.data))

    def __rich__(self) -> RenderableType:
        first = self._fits[self.best]
        noun = "participant" if first.by == ("participant",) else "group"
        held_out = "held-out RMSE" if first.rmse is not None else "held-out accuracy"
        rows = [
            [label, *(f"{x:.2f}" for x in (each.deviance, each.aic, each.bic)), _held_out(each)]
            for label, each in self.models.items()
        ]
        ranks = [
            [
                label,
                text.measured(each.bic_excess, each.bic_excess_error),
                f"{each.bic_wins:.4g}",
                text.measured(each.aic_excess, each.aic_excess_error),
                f"{each.aic_wins:.4g}",
            ]
            for label, each in self.models.items()
        ]
        method = [
            f"± is the standard error across {noun}s.",
            *(f"{label}: {fit.method.describe()}" for label, fit in self._fits.items()),
        ]
        return Group(
            Text(f"{self.data}: {text.counted(len(first.participants), noun)}\n", style="bold"),
            *text.warnings(self.warnings),
            Text(self._verdict() + "\n"),
            text.table(["model", "deviance", "AIC", "BIC", held_out], rows),
            text.table(["model", "excess BIC", "best for", "excess AIC", "best for"], ranks),
            text.bullets(self.notes),
            footer(list(self.settings.values()), method, [self.credit]),
        )

    def _verdict(self) -> str:
        _, (second, runner_up), *_ = self.models.items()
        by_aic = min(self.models, key=lambda label: self.models[label].aic)
        # Clearly ahead is by two standard errors, and by at least 2 in BIC.
        clear = runner_up.bic_excess > 2 * max(runner_up.bic_excess_error or 0, 1)
        return (
            f"{self.best} has the lowest BIC"
            + f", but is not clearly ahead of {second}" * (not clear)
            + ("." if by_aic == self.best else f". AIC favours {by_aic}.")
        )


def _by_participant(fits: Mapping[str, Fit], figure: str) -> Floats:
    return np.array(
        [[getattr(x, figure) for x in fit.participants] for fit in fits.values()], float
    )


def _held_out(model: RankedModel) -> str:
    if model.cv_accuracy is None:
        return text.measured(model.cv_rmse, None)
    return f"{model.cv_accuracy:.1%}"


@takes(CompareModelsSettings)
def compare_models(settings: CompareModelsSettings) -> ModelComparison:
    """Fit several models to the same answers, and rank them by BIC, with AIC and cross-validation.

    Returns:
        A `ModelComparison`, which also holds each model's whole `Fit`.

    Examples:
        >>> import choicepower as cp
        >>> choices = cp.simulate("random-mixed", people=3, fix={"lambda": 3, "alpha": 0.9})
        >>> cp.compare_models(choices, ["eu", "cpt"], folds=0).best
        'cpt'
    """
    keys = ("model", "option", "fix")
    setups, bounds = named_setups(settings.models, keys, settings, floor=0)
    folds, fits = checked_folds(settings.folds), {}
    require_same_answers(list(setups.values()))
    kinds = {setup.kind.name: setup for setup in setups.values()}
    data = {name: read_for(x, settings.choices, settings.unsampled) for name, x in kinds.items()}
    with workers_for(settings) as workers:
        for (label, setup), own in zip(setups.items(), bounds, strict=True):
            answers = data[setup.kind.name]
            grouping = grouping_of(answers, settings)
            fitter = Fitter(answers, grouping, DEFAULT_LEVEL, workers)
            asked = Bounded(estimator=settings.estimator, bounds=own)
            pooled = is_pooled(answers, grouping, settings)
            found = fitter.fitted(Analysis.of(setup, asked, pooled=pooled, model=setup.requested))
            fits[label] = fitter.cross_validated(found, folds, settings.only(Cores))
    return ModelComparison._of(fits)
