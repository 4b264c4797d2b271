"""Estimating a model's parameters from participants' choices."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np
import pandas as pd
from immutabledict import immutabledict

from choicepower.data.choices import Choices, column_names, read_for
from choicepower.errors import InputError
from choicepower.fitting import Bounds, FitSettings, Units
from choicepower.fitting.diagnostics import RicherForm, on_fit
from choicepower.fitting.estimation import FlaggedEstimates
from choicepower.fitting.job import FitJob, Grouping
from choicepower.fitting.method import fitting_settings
from choicepower.fitting.result import Fit
from choicepower.fitting.space import checked_level, own_spaces, parameter_space
from choicepower.fitting.units import UnitFits
from choicepower.interfaces.estimator import Estimator
from choicepower.limits import checked_integer
from choicepower.modelling.setup import Setup, make_setup, workers_for
from choicepower.output.text import counted
from choicepower.parallel.workers import Workers
from choicepower.registry.discovery import installed
from choicepower.settings import Cores
from choicepower.settings.declaration import takes

POPULATION_ESTIMATOR = "hierarchical"
PEOPLE_A_POPULATION = 16
"""From each of the sampler's 256 draws of the population, for a table of 4,096."""
NAMES_A_PERSON = re.compile(r"subj|partic|person|worker|user|^[sp]?id$", re.IGNORECASE)
ACROSS_PEOPLE = (
    "One set of parameters describes several people together, not any one of them. Its errors and "
    "intervals allow for the differences between those people."
)
PEOPLE_UNKNOWN = (
    "The data do not say who gave which answer, so the intervals take all answers as one "
    "person's. If there is a column for that, name it with --map participant=COLUMN."
)


@dataclass(frozen=True, eq=False)
class Fitter:
    """Fits any model to the same units. `compare_models` and `calibrate` use it too."""

    data: Choices
    grouping: Grouping
    level: float
    workers: Workers
    own_bounds: ClassVar[bool] = True
    """Whether the bounds of a single person follow their own problems."""

    def fitted(
        self, setup: Setup, estimator: Estimator, bounds: Bounds | None, runs: int | None = None
    ) -> UnitFits:
        data, grouping = self.data, self.grouping
        setup = setup.suited_to(data.problems)
        space = parameter_space(setup, data.problems.largest_outcome, bounds, setup.given)
        job = FitJob.of(space, data, grouping, self.level, setup.seed)
        if self.own_bounds and job.person is None:
            seen = (data.problems.take(np.unique(data.problem[x])) for x in grouping.rows_of_each())
            job = replace(job, own_spaces=own_spaces(setup, seen, bounds))
        job = job.with_runs(runs) if runs else job
        return UnitFits(setup, estimator, job, *job.run(estimator, self.workers))

    def cross_validated(self, fits: UnitFits, folds: int, cores: Cores) -> Fit:
        data, job = self.data, fits.job
        warnings = tuple(on_fit(data, job, fits.goodness, self.workers))
        if folds:
            held_out = job.held_out(fits.estimator, folds, self.workers)
            fits = replace(fits, goodness=fits.goodness._replace(held_out=held_out))
        return Fit(
            data=data.problems.name,
            credit=data.problems.credit,
            by=self.grouping.columns,
            problems=len(data.problems),
            unsampled=int(data.with_unsampled().sum()),
            **fits.totals(slice(None)),
            folds=folds,
            participants=tuple(fits.units(self.grouping.labels)),
            population=immutabledict(fits.population()),
            method=fits.method,
            warnings=warnings,
            notes=tuple(_notes(job, data, self.grouping.columns)),
            settings=fitting_settings(fits.setup),
            richer=None,
            _estimated=fits.found,
            _model=fits.setup.model,
            _draws=partial(_population_draws, job, fits.found, cores),
        )


@takes(FitSettings)
def fit(settings: FitSettings) -> Fit:
    """Fit a model to each participant's choices, to groups of them, or to all.

    Returns:
        A `Fit`, with estimates, intervals and flags for each participant or group.

    Examples:
        >>> import choicepower as cp
        >>> choices = cp.simulate("random-gains", "eu", people=3, fix={"alpha": 0.8, "epsilon": 1})
        >>> result = cp.fit(choices, "eu", pooled=True)
        >>> round(result.participants[0].estimates["alpha"], 1)
        0.8
    """
    setup = make_setup(settings.model, settings, floor=0)
    estimator = installed().estimators.create(settings.estimator)
    if not estimator.uses_prior and setup.given & set(setup.free):
        raise InputError(f"{estimator.name} uses no prior. Give bounds, or an estimator that does.")
    level, folds = checked_level(settings.level), checked_folds(settings.folds)
    data, cores = read_for(setup, settings.choices, settings.unsampled), settings.only(Cores)
    with workers_for(settings) as workers:
        fitter = Fitter(data, grouping_of(data, settings), level, workers)
        own = fitter.fitted(setup, estimator, settings.bounds)
        result = fitter.cross_validated(own, folds, cores)
        if not (estimator.maximises_likelihood and (form := RicherForm.of(own.setup))):
            return result
        richer = fitter.fitted(form.setup, estimator, settings.bounds)
        chance = data.chance_log_likelihood(slice(None))
        design_effect = float(richer.found.design_effects(form.places).mean())
        if not (found := form.shortcomings(own.support, richer.support, chance, design_effect)):
            return result
        notes = (f"The log-likelihood {found}. {form.advice}", *result.notes)
        return replace(result, richer=fitter.cross_validated(richer, folds, cores), notes=notes)


def grouping_of(data: Choices, settings: Units) -> Grouping:
    if settings.by and settings.pooled:
        raise InputError("Give by or pooled, not both.")
    columns = column_names(settings.by)
    if not (columns or settings.pooled):
        if "participant" in data.table.cells:
            columns = ["participant"]
        elif _row_per_answer(data) and _seems_several_people(data):
            raise InputError(
                f"{data.table.source} has no column participant, yet seems to hold several people. "
                "Name the column that tells people apart with --map participant=COLUMN, or fit "
                "them together with --pooled."
            )
    return Grouping(tuple(columns), *data.groups(columns), np.arange(len(data.problem)))


def checked_folds(folds: int) -> int:
    if checked_integer("folds", folds, 0, 100) == 1:
        raise InputError("folds must be at least 2, or 0 to skip cross-validation.")
    return int(folds)


def _seems_several_people(data: Choices) -> bool:
    # One person seldom answers most of the problems twice.
    recurring = len(data.problem) > 1.5 * len(data.problems)
    return recurring or _name_people(data.table.cells.columns) or not _row_per_answer(data)


def _row_per_answer(data: Choices) -> bool:
    return "choice" in data.table.cells or data.numbers is not None


def _name_people(columns: Iterable[str]) -> bool:
    return any(map(NAMES_A_PERSON.search, columns))


def _notes(job: FitJob, data: Choices, columns: Sequence[str]) -> Iterator[str]:
    if job.person is not None:
        yield ACROSS_PEOPLE
    elif data.people() is None and not _name_people(columns) and _seems_several_people(data):
        yield PEOPLE_UNKNOWN
    yield from on_log(data)


def _population_draws(job: FitJob, found: FlaggedEstimates, cores: Cores) -> pd.DataFrame:
    if found.population is None:
        with workers_for(cores) as workers:
            found, _ = job.run(installed().estimators.create(POPULATION_ESTIMATOR), workers)
    assert found.population is not None
    people = found.population[:, :PEOPLE_A_POPULATION].reshape(-1, len(job.space.box))
    columns = zip(job.space.box.ranges, people.T, np.all(found.hidden, axis=0), strict=True)
    if found.converged.mean() < 0.5:
        raise InputError(
            "The estimate of the population did not converge. Fit with the estimator "
            f"{POPULATION_ESTIMATOR}:draws=10000, or fix a parameter that the data barely see."
        )
    return pd.DataFrame(
        {name: x for name, x, hidden in columns if not hidden} | {**job.space.fixed}
    )


def on_log(data: Choices) -> Iterator[str]:
    if data.log and (count := int(data.with_unsampled().sum())):
        yield (
            f"In {count:,} of {counted(len(data.problem), 'sequence')} an option was never "
            f"sampled. It counts as a sure {data.log.samples.unsampled:g}; --unsampled sets that."
        )
