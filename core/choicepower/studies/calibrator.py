"""Each group's account under one model: fitted, or at given values."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from immutabledict import immutabledict

from choicepower.execution.workers import Workers, start_workers
from choicepower.fitting.agreement import Answers, agreement, residuals
from choicepower.fitting.estimation import Estimated
from choicepower.fitting.fits import FitJob
from choicepower.fitting.ratios import RATIO, RatioForm, has_ratio
from choicepower.inputs.choices import Choices
from choicepower.inputs.grouping import Grouping
from choicepower.inputs.search import Bounds, make_search
from choicepower.inputs.setup import Setup
from choicepower.inputs.true_problems import TrueOptions
from choicepower.interfaces.arrays import Indices
from choicepower.interfaces.estimator import Estimator
from choicepower.interfaces.model import Model
from choicepower.registry.discovery import installed
from choicepower.results.calibrated_groups import (
    Account,
    Compared,
    agreement_figures,
    numeric_figures,
)
from choicepower.results.fitted_units import WEAK_RATIO, fitted_units

PROFILER = "mle:intervals=profile"
SURFACE_POINTS = 81


class Accounts(NamedTuple):
    """`compared` includes ratios. Without free parameters there is no job."""

    by_group: list[Account]
    compared: dict[str, Compared]
    job: FitJob | None = None
    found: Estimated | None = None


@dataclass(frozen=True, eq=False)
class Calibrator:
    data: Choices
    grouping: Grouping
    true: TrueOptions | None
    level: float
    workers: Workers

    def fitted(
        self, setup: Setup, estimator: Estimator, bounds: Bounds | None, runs: int | None = None
    ) -> Accounts:
        if not setup.free:
            held = {name: setup.true.support(name)[0] for name in setup.parameters}
            return Accounts(self.at(setup.model, held), {})
        search = make_search(setup, self.data.problems.largest_outcome, bounds, ())
        unit, rows = self.grouping.unit, self.grouping.rows
        job = FitJob.of(search, self.data, unit, rows, self.level, setup.seed)
        job = job.with_runs(runs) if runs else job
        found, goodness = job.run(estimator, self.workers)
        units = fitted_units(self.grouping.labels, job, job.bounds(estimator), found, goodness)
        figures = [
            {k: _figures(x, unit.intervals[k], unit.flags[k]) for k, x in unit.estimates.items()}
            | {name: _figures(value) for name, value in search.fixed.items()}
            for unit in units
        ]
        compared = {
            name: Compared(each.support, found.jackknife, k)
            for k, (name, each) in enumerate(search.box.ranges.items())
        }
        for top, bottom in setup.model.comparisons.ratios:
            if has_ratio(search, top, bottom):
                form = RatioForm(search, top, bottom)
                profiler = installed().estimators.create(PROFILER)
                profiled, _ = replace(job, search=form.search()).run(profiler, self.workers)
                support = form.search().box.ranges[RATIO].support
                compared[f"{top}/{bottom}"] = Compared(support, profiled.jackknife, 0)
                for own, ratio in zip(figures, _ratios(form, found, profiled), strict=True):
                    own[f"{top}/{bottom}"] = ratio
        accounts = [
            self._account(
                setup.model,
                {name: float(x) for name, x in search.named(found.values[unit]).items()},
                unit,
                figures[unit],
                free_parameters=int(goodness.parameters[unit]),
                converged=bool(found.converged[unit]),
                objective=-float(goodness.deviance[unit]) / 2 if runs else None,
            )
            for unit in range(len(units))
        ]
        if not runs:
            # An estimator's own values need not be those of the maximum.
            maxima = zip(accounts, goodness.deviance.tolist(), strict=True)
            accounts = [replace(each, log_likelihood=-deviance / 2) for each, deviance in maxima]
        return Accounts(accounts, compared, job, found)

    def at(self, model: Model, values: Mapping[str, float]) -> list[Account]:
        figures = {name: _figures(float(value)) for name, value in values.items()}
        fixed: dict[str, Any] = {"free_parameters": 0, "converged": True, "objective": None}
        units = range(len(self.grouping.labels))
        return [self._account(model, values, unit, figures, **fixed) for unit in units]

    def rows(self, unit: int) -> Indices:
        return self.grouping.rows.compress(self.grouping.unit == unit)

    def answers(self, unit: int) -> Answers:
        return Answers.of(self.data, self.rows(unit))

    def _account(
        self,
        model: Model,
        values: Mapping[str, float],
        unit: int,
        figures: Mapping[str, Mapping[str, Any]],
        **more: Any,
    ) -> Account:
        for part in ("estimates", "intervals", "flags"):
            more[part] = immutabledict({name: each[part] for name, each in figures.items()})
        if self.data.numbers is not None:
            return Account(
                **more, **numeric_figures(*residuals(model, values, self.data, self.rows(unit)))
            )
        answers, options = self.answers(unit), self.data.chosen.shape[1]
        found = agreement(model, values, self.data, answers)
        return Account(**more, **agreement_figures(answers, found, self.true, options))


def _ratios(form: RatioForm, found: Estimated, profiled: Estimated) -> Iterator[dict[str, Any]]:
    pair = [list(form.original.box.ranges).index(name) for name in (form.top, form.bottom)]
    values = form.original.named(found.values)
    for unit, value in enumerate((values[form.top] / values[form.bottom]).tolist()):
        low, high = profiled.intervals[unit, 0].tolist()
        if profiled.hidden[unit, 0] and found.hidden[unit, pair].any():
            yield _figures(None, None, ("unseen" if profiled.unseen[unit, 0] else "confounded",))
        else:
            flags = ("weak",) * (high > WEAK_RATIO * low)
            yield _figures(value, (min(low, value), max(high, value)), flags)


def surface(
    job: FitJob, found: Estimated, labels: list[str], jobs: int | None, progress: bool
) -> pd.DataFrame:
    """Over the first two free parameters, with any others at each group's estimates."""
    box, tables = job.search.box, []
    plane = np.indices([SURFACE_POINTS] * 2).reshape(2, -1).T / (SURFACE_POINTS - 1)
    with start_workers(jobs, progress) as workers:
        for unit, best in enumerate(box.points(found.values)):
            points = np.column_stack([plane, np.tile(best[2:], (len(plane), 1))])
            own = job.unit == unit
            alone = replace(
                job,
                unit=0 * job.unit[own],
                problem=job.problem[own],
                totals=job.totals[own],
                counts=job.counts[own],
                person=None,
            )
            table = pd.DataFrame(box.values(points)[:, :2], columns=list(box.ranges)[:2])
            table.insert(0, "group", labels[unit])
            table["log_likelihood"] = alone.log_likelihoods(points, workers)[0]
            tables.append(table.assign(design_effect=found.design_effects([0, 1])[unit]))
    return pd.concat(tables, ignore_index=True)


def _figures(
    value: float | None, interval: tuple[float, float] | None = None, flags: tuple[str, ...] = ()
) -> dict[str, Any]:
    return {"estimates": value, "intervals": interval, "flags": flags}
