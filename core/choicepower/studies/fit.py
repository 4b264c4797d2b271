"""Estimating a model's parameters from participants' choices."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from immutabledict import immutabledict

from choicepower.errors import InputError
from choicepower.execution.workers import Workers, start_workers
from choicepower.fitting.estimation import Estimated
from choicepower.fitting.fits import FitJob
from choicepower.inputs.choices import Choices, ChoiceSource, column_names, read_for
from choicepower.inputs.limits import checked_integer
from choicepower.inputs.search import (
    DEFAULT_LEVEL,
    Bounds,
    EstimatorSource,
    checked_level,
    make_search,
    own_searches,
)
from choicepower.inputs.setup import ModelSource, Setup, make_setup
from choicepower.interfaces.estimator import Estimator
from choicepower.registry.discovery import installed
from choicepower.results.base import scalars
from choicepower.results.fit import Fit
from choicepower.results.fitted_units import accuracies, fitted_units, population_summary
from choicepower.results.method import Method, fitting_settings
from choicepower.studies import miscoding, notes, richer

POPULATION_ESTIMATOR = "hierarchical"
PEOPLE_A_POPULATION = 16
NAMES_A_PERSON = re.compile(r"subj|partic|person|worker|user|^[sp]?id$", re.IGNORECASE)


def fit(
    choices: ChoiceSource,
    model: ModelSource = "cpt",
    *,
    estimator: EstimatorSource = "mle",
    by: str | Sequence[str] | None = None,
    pooled: bool = False,
    option: Mapping[str, object] | None = None,
    bounds: Bounds | None = None,
    fix: Mapping[str, float] | None = None,
    prior: object = None,
    unsampled: float = 0.0,
    level: float = DEFAULT_LEVEL,
    folds: int = 5,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool = False,
) -> Fit:
    """Fit a model to each participant's choices, to groups of them, or to all.

    Args:
        choices: A file, a DataFrame, a simulation, or a registered set that comes with choices.
            It may be a sampling log.
        estimator: A registered `NAME` or `NAME:KEY=VALUE`, or an `Estimator` class or instance.
        by: The columns that define who gets one estimate; by default `participant`.
        pooled: One estimate from everyone's choices.
        bounds: `{name: (low, high)}`, in place of the model's wide bounds.
        prior: For an estimator that uses one. Other parameters are flat on their search scale.
        unsampled: In a sampling log, the value of an option that was never sampled.
        level: The coverage of the intervals.
        folds: For the cross-validated accuracy; 0 skips it.

    See `screen` for the other arguments.
    """
    setup = make_setup(model, option, prior, fix=fix, floor=0, seed=seed, jobs=jobs)
    method = installed().estimators.create(estimator)
    if not method.uses_prior and setup.given & set(setup.free):
        raise InputError(f"{method.name} uses no prior. Give bounds, or an estimator that does.")
    level, folds = checked_level(level), checked_folds(folds)
    data = read_for(setup, choices, unsampled)
    setup = setup.suited_to(data.problems)
    columns = unit_columns(data, by, pooled)
    with start_workers(setup.jobs, progress) as workers:
        run = partial(fit_choices, data, columns, method, bounds, level, workers, progress)
        result, richer_form = run(setup)(folds), setup.model.comparisons.richer
        if not (richer_form and method.maximises_likelihood):
            return result
        other = richer.setup_for(richer_form, setup)
        beside, added = run(other), richer.added_parameters(other, setup)
        chance = data.chance_log_likelihood(slice(None))
        alone = beside(0)
        effect = alone._estimated.design_effects(richer.added_places(other, setup)).mean()
        if found := richer.shortcomings(_support(result), _support(alone), chance, added, effect):
            remark = f"The log-likelihood {' and '.join(found)}. {richer.advice(setup, added)}"
            return replace(result, richer=beside(folds), notes=(remark, *result.notes))
    return result


def checked_folds(folds: int) -> int:
    if checked_integer("folds", folds, 0, 100) == 1:
        raise InputError("folds must be at least 2, or 0 to skip cross-validation.")
    return int(folds)


def _support(result: Fit) -> tuple[float, int]:
    """The log-likelihood, and the number of free parameters."""
    assert result.deviance is not None and result.aic is not None
    return -result.deviance / 2, round((result.aic - result.deviance) / 2)


def fit_choices(
    data: Choices,
    columns: Sequence[str],
    method: Estimator,
    bounds: Bounds | None,
    level: float,
    workers: Workers,
    progress: bool,
    setup: Setup,
) -> Callable[[int], Fit]:
    """Fits at once. What it returns cross-validates with so many folds, and gives the result."""
    labels, unit = data.groups(columns)
    search = make_search(setup, data.problems.largest_outcome, bounds, setup.given)
    job = FitJob.of(search, data, unit, np.arange(len(unit)), level, setup.seed)
    if job.person is None:
        rows_of = np.split(np.argsort(unit, kind="stable"), np.cumsum(np.bincount(unit))[:-1])
        seen = (data.problems.take(np.unique(data.problem[rows])) for rows in rows_of)
        job = replace(job, own_searches=own_searches(setup, seen, bounds, setup.given))
    found, in_sample = job.run(method, workers)
    limits, warnings = job.bounds(method), tuple(miscoding.on_fit(data, job, in_sample, workers))

    def with_folds(folds: int) -> Fit:
        held_out = job.held_out(method, folds, workers) if folds else None
        goodness = in_sample._replace(held_out=held_out)
        participants = fitted_units(labels, job, limits, found, goodness)
        answers = np.bincount(unit, data.counts).astype(float)
        totals = scalars(
            {
                name: np.array([getattr(each, name) for each in participants], float).sum()
                for name in ("deviance", "aic", "bic")
            }
        )
        return Fit(
            data=data.problems.name,
            credit=data.problems.credit,
            by=tuple(columns),
            problems=len(data.problems),
            choices=round(answers.sum()),
            missed=sum(each.missed for each in participants),
            unsampled=int(data.with_unsampled().sum()),
            **totals,
            **accuracies(goodness, answers, slice(None), setup.model.response.is_choice),
            folds=folds,
            participants=participants,
            population=immutabledict(population_summary(list(search.box.ranges), found, level)),
            method=Method.of(method, search, level, limits),
            warnings=warnings,
            notes=tuple(_notes(job, data, columns)),
            settings=fitting_settings(setup, search),
            richer=None,
            _estimated=found,
            _model=setup.model,
            _draws=partial(_population_draws, job, found, setup.jobs, progress),
        )

    return with_folds


def unit_columns(data: Choices, by: str | Sequence[str] | None, pooled: bool) -> list[str]:
    if by and pooled:
        raise InputError("Give by or pooled, not both.")
    if by:
        return column_names(by)
    if pooled or "participant" in data.table.cells:
        return [] if pooled else ["participant"]
    if _row_per_answer(data) and _seems_several_people(data):
        raise InputError(
            f"{data.table.source} has no column participant, yet seems to hold several people. "
            "Name the column that tells people apart with --map participant=COLUMN, or fit them "
            "together with --pooled."
        )
    return []


def _seems_several_people(data: Choices) -> bool:
    recurring = len(data.problem) > 1.5 * len(data.problems)
    return recurring or _name_people(data.table.cells.columns) or not _row_per_answer(data)


def _row_per_answer(data: Choices) -> bool:
    return "choice" in data.table.cells or data.numbers is not None


def _name_people(columns: Iterable[str]) -> bool:
    return any(map(NAMES_A_PERSON.search, columns))


def _notes(job: FitJob, data: Choices, columns: Sequence[str]) -> Iterator[str]:
    if job.person is not None:
        yield notes.ACROSS_PEOPLE
    elif data.people() is None and not _name_people(columns) and _seems_several_people(data):
        yield notes.PEOPLE_UNKNOWN
    yield from notes.on_log(data)


def _population_draws(
    job: FitJob, found: Estimated, jobs: int | None, progress: bool
) -> pd.DataFrame:
    if found.population is None:
        with start_workers(jobs, progress) as workers:
            found, _ = job.run(installed().estimators.create(POPULATION_ESTIMATOR), workers)
    assert found.population is not None
    people = found.population[:, :PEOPLE_A_POPULATION].reshape(-1, len(job.search.box))
    columns = zip(job.search.box.ranges, people.T, np.all(found.hidden, axis=0), strict=True)
    if found.converged.mean() < 0.5:
        raise InputError(
            "The estimate of the population did not converge. Fit with the estimator "
            f"{POPULATION_ESTIMATOR}:draws=10000, or fix a parameter that the data barely see."
        )
    return pd.DataFrame(
        {name: x for name, x, hidden in columns if not hidden} | {**job.search.fixed}
    )
