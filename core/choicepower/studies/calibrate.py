"""One set of parameters for each group's final choices, as in Sharma & Dutt (2017)."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
from immutabledict import immutabledict

from choicepower.errors import InputError
from choicepower.execution.workers import start_workers
from choicepower.fitting.fits import FitJob
from choicepower.inputs.choices import ChoiceSource, column_names, read_for
from choicepower.inputs.grouping import make_grouping
from choicepower.inputs.limits import checked_integer
from choicepower.inputs.problems import SetSource
from choicepower.inputs.search import DEFAULT_LEVEL, Bounds, EstimatorSource, checked_level
from choicepower.inputs.setup import ModelSource, Setup, make_setup
from choicepower.inputs.true_problems import true_options
from choicepower.interfaces.estimator import Estimator
from choicepower.registry.discovery import installed
from choicepower.registry.options import options_of
from choicepower.results import text
from choicepower.results.base import Settings
from choicepower.results.calibrated_groups import (
    Account,
    CalibratedGroup,
    choice_shares,
    differences,
)
from choicepower.results.calibration import Calibration
from choicepower.results.method import Method, fitting_settings
from choicepower.studies import miscoding, notes, richer
from choicepower.studies.calibrator import PROFILER, Calibrator, surface

MAX_RUNS = 100
MOST_REMARKS = 6


def calibrate(
    samples: ChoiceSource,
    model: ModelSource = "ibl",
    *,
    by: str | Sequence[str] | None = None,
    problems: SetSource | None = None,
    estimator: EstimatorSource = "mle",
    runs: int | None = None,
    option: Mapping[str, object] | None = None,
    bounds: Bounds | None = None,
    fix: Mapping[str, float] | None = None,
    unsampled: float = 0.0,
    level: float = DEFAULT_LEVEL,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool = False,
) -> Calibration:
    """Fit one set of parameters to everyone's final choices, and one to each group's.

    Args:
        samples: A sampling log, or anything else that `fit` reads.
        by: Columns that define the groups, or `"switch-ratio"` for the paper's median split.
        problems: The true problems, by the log's ids. The cells of Table 2 need them.
        estimator: As in `fit`, but intervals come from the profile likelihood where it has them.
        runs: Maximise the mean log-likelihood of this many noisy runs (10 in the paper), in place
            of the likelihood with the noise integrated out.
        fix: With every parameter fixed, the model is only scored.

    See `fit` for the other arguments.
    """
    setup = make_setup(model, option, fix=fix, floor=0, seed=seed, jobs=jobs)
    method, level = _with_profiles(estimator), checked_level(level)
    if runs is not None:
        runs = checked_integer("runs", runs, 1, MAX_RUNS)
        if not setup.free:
            raise InputError("runs changes what is maximised, but every parameter is fixed.")
    data = read_for(setup, samples, unsampled)
    setup, columns = setup.suited_to(data.problems), column_names(by)
    grouping, true = make_grouping(data, columns), true_options(data, problems)
    with start_workers(setup.jobs, progress) as workers:
        calibrator = Calibrator(data, grouping, true, level, workers)
        own = calibrator.fitted(setup, method, bounds, runs)
        beside, remarks = _beside(calibrator, setup, bounds, own.by_group)
    groups = {
        label: _group(calibrator, unit, own.by_group[unit], beside)
        for unit, label in enumerate(grouping.labels)
    }
    search, make_surface = own.job.search if own.job else None, None
    if own.job and own.found and len(setup.free) > 1:
        make_surface = partial(surface, own.job, own.found, grouping.labels, setup.jobs, progress)
    return Calibration(
        data=data.problems.name,
        credit=data.problems.credit,
        by=tuple(columns),
        median_switch_ratio=grouping.median_switch_ratio,
        without_ratio=grouping.without_ratio,
        unsampled_value=float(unsampled),
        runs=runs,
        groups=immutabledict(groups),
        differences=tuple(differences(groups, own.compared, level)),
        method=Method.of(method, search, level) if search else None,
        warnings=tuple(miscoding.on_accuracy(data, 1 - (own.by_group[0].error_proportion or 0))),
        notes=(*remarks, *_notes(calibrator, runs, own.job)),
        settings=fitting_settings(setup, search) if search else Settings.of(setup),
        _box=search.box if search else None,
        _trace=own.found.trace if own.found else None,
        _make_surface=make_surface,
    )


def _with_profiles(estimator: EstimatorSource) -> Estimator:
    """Ridges make intervals from the curvature misleading, so they are given only on request."""
    method = installed().estimators.create(estimator)
    if method.batch is None:
        raise InputError(f"{method.name} pools people partially, so it suits fit, not calibrate.")
    unstated = isinstance(estimator, str) and "intervals" not in estimator
    if unstated and "intervals" in options_of(method):
        return installed().estimators.create(method, {"intervals": "profile"})
    return method


def _beside(
    calibrator: Calibrator, setup: Setup, bounds: Bounds | None, own: list[Account]
) -> tuple[dict[str, list[Account]], list[str]]:
    comparisons, profiler = setup.model.comparisons, installed().estimators.create(PROFILER)
    beside = {
        f"{setup.model.name} at {source}": calibrator.at(setup.model, values)
        for source, values in comparisons.published.items()
    }
    remarks = []
    if comparisons.richer and setup.free:
        other = richer.setup_for(comparisons.richer, setup)
        accounts, _, _, estimated = calibrator.fitted(other, profiler, bounds)
        assert estimated is not None
        effects = estimated.design_effects(richer.added_places(other, setup))
        added = richer.added_parameters(other, setup)
        for unit, label in enumerate(calibrator.grouping.labels):
            fits = [
                (each[unit].log_likelihood, each[unit].free_parameters) for each in (own, accounts)
            ]
            chance = _chance(calibrator, unit)
            if found := richer.shortcomings(fits[0], fits[1], chance, added, effects[unit]):
                remarks.append(f"The fit of {label} {' and '.join(found)}.")
        if remarks:
            beside = {f"{setup.model.name} with {added}": accounts, **beside}
            remarks[MOST_REMARKS:] = [richer.advice(setup, added)]
    if baseline := comparisons.baseline:
        other = richer.setup_for(baseline, setup)
        beside[baseline.name] = calibrator.fitted(other, profiler, None).by_group
    return beside, remarks


def _group(
    calibrator: Calibrator, unit: int, own: Account, beside: Mapping[str, list[Account]]
) -> CalibratedGroup:
    data, rows = calibrator.data, calibrator.rows(unit)
    answers = calibrator.answers(unit)
    return CalibratedGroup(
        **vars(own),
        choices=round(float(answers.counts.sum())),
        unsampled=int(data.with_unsampled()[rows].sum()),
        chance_log_likelihood=_chance(calibrator, unit),
        human_shares=immutabledict()
        if data.numbers is not None
        else choice_shares(answers, answers.human, calibrator.true, data.chosen.shape[1]),
        beside=immutabledict({label: accounts[unit] for label, accounts in beside.items()}),
    )


def _chance(calibrator: Calibrator, unit: int) -> float:
    return calibrator.data.chance_log_likelihood(calibrator.rows(unit))


def _notes(calibrator: Calibrator, runs: int | None, job: FitJob | None) -> Iterator[str]:
    grouping, true = calibrator.grouping, calibrator.true
    if grouping.median_switch_ratio is not None:
        single = f" Left out of both: {text.counted(grouping.without_ratio, 'single sample')}."
        yield (
            "LM holds the sequences with a switch ratio below the median of "
            f"{grouping.median_switch_ratio:.3g}, and GM the rest."
            + single
            * bool(grouping.without_ratio)
        )
    yield from notes.on_log(calibrator.data)
    if true is None and calibrator.data.log:
        yield "For the maximising and non-maximising cells, give the true problems with --problems."
    if true and (tied := int(np.sum(true.maximising < 0))):
        yield f"The cells leave out {text.counted(tied, 'choice')} between equal expected values."
    if true and true.impossible:
        yield (
            f"{text.counted(true.impossible, 'sample')} showed an outcome that the true problem "
            "does not have. Check that the problems' ids and unit are the log's."
        )
    if runs:
        yield (
            f"The estimates maximise the mean log-likelihood of {runs} noisy runs, drawn once from "
            "the seed. That is not the model's likelihood: it is biased, so the intervals describe "
            "that objective alone. The log-likelihoods shown have the noise integrated out."
        )
    if job and job.person is not None:
        yield notes.ACROSS_PEOPLE
    elif job and calibrator.data.people() is None:
        yield notes.PEOPLE_UNKNOWN
