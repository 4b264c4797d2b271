"""Simulating people with known parameters, and recovering those from their answers."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial

import numpy as np

from choicepower.execution.chunks import even_chunks, stream
from choicepower.execution.cluster import Scheduler
from choicepower.execution.workers import Workers, start_workers
from choicepower.fitting.designs import largest_block
from choicepower.fitting.estimation import Estimated, estimate
from choicepower.fitting.likelihood import BlockLikelihood
from choicepower.fitting.simulation import simulate_blocks
from choicepower.inputs.limits import checked_scale
from choicepower.inputs.problems import SetSource
from choicepower.inputs.sampling import SamplerSource
from choicepower.inputs.search import (
    DEFAULT_LEVEL,
    Bounds,
    EstimatorSource,
    Search,
    checked_level,
    make_search,
)
from choicepower.inputs.setup import ModelSource, Setup, make_setup
from choicepower.inputs.truths import Truths, make_truths
from choicepower.interfaces.estimator import Estimator
from choicepower.measures.experiment import Experiment
from choicepower.reading.tables import TableSource
from choicepower.registry.discovery import installed
from choicepower.results.base import Settings
from choicepower.results.method import Method
from choicepower.results.recovery import MOST_HIDDEN, Recovery, summarise_recovery
from choicepower.studies import notes
from choicepower.studies.resuming import CheckpointFile, checkpoint_of

MAX_FITS = 2_000_000
MAX_JOINT_ANSWERS = 20_000_000
SAMPLED_FITS_A_TASK = 256
"""With problems of their own, fits are slow enough to share out in small parts."""


def recover(
    problems: SetSource,
    model: ModelSource = "cpt",
    *,
    people: int | None = None,
    grid: Mapping[str, Iterable[float]] | None = None,
    truths: TableSource | None = None,
    repeats: int = 1,
    estimator: EstimatorSource = "mle",
    option: Mapping[str, object] | None = None,
    prior: object = None,
    bounds: Bounds | None = None,
    fix: Mapping[str, float] | None = None,
    scale: float = 1.0,
    samples: object = None,
    sampler: SamplerSource = None,
    cohort: int = 1,
    level: float = DEFAULT_LEVEL,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool = False,
    scheduler: Scheduler = None,
    checkpoint: CheckpointFile = None,
) -> Recovery:
    """Simulate people, fit each, and measure how far the estimates fall from the truth.

    By default 1,000 people come from the prior, and fits stay within its support. See `simulate`,
    `fit` and `screen` for the arguments.
    """
    setup = make_setup(model, option, prior, fix=fix, floor=0, seed=seed, jobs=jobs)
    method, level = installed().estimators.create(estimator), checked_level(level)
    scale = checked_scale(scale)
    setup, experiment = Experiment.of(setup.sampled(samples, sampler, cohort), problems, scale)
    most = MAX_FITS if method.batch else MAX_JOINT_ANSWERS // experiment.cells
    true = make_truths(
        setup,
        people,
        grid,
        truths,
        repeats,
        default=1000,
        most=most,
        held=0 if method.batch else experiment.cells,
    )
    asked = {"people": (true.vectors, true.repeats), "estimator": method, "level": level}
    saved = checkpoint_of(
        checkpoint, "recover", [setup], experiment.problems, bounds=bounds or {}, **asked
    )
    with start_workers(setup.jobs, progress, scheduler, saved) as workers:
        return recover_people(setup, experiment, scale, true, method, bounds, level, workers)


def recover_people(
    setup: Setup,
    experiment: Experiment,
    scale: float,
    true: Truths,
    method: Estimator,
    bounds: Bounds | None,
    level: float,
    workers: Workers,
) -> Recovery:
    scaled = experiment.problems
    search = make_search(setup, scaled.largest_outcome, bounds, setup.free)
    size = largest_block(experiment.cells, method.batch) if method.batch else len(true)
    if experiment.is_sampled and method.batch:
        size = min(size, SAMPLED_FITS_A_TASK)
    study = partial(_recover_some, search, experiment, method, level, setup.seed, workers)
    tasks = [partial(study, true.only(chunk), chunk) for chunk in even_chunks(len(true), size)]
    found = Estimated.joined(workers.run("Recovering", tasks))
    return Recovery(
        set=scaled.name,
        credit=scaled.credit,
        problems=len(scaled),
        scale=scale,
        fits=len(true),
        repeats=true.repeats,
        source=true.source,
        **summarise_recovery(list(search.box.ranges), true, found),
        method=Method.of(method, search, level),
        notes=tuple(_notes(search, true, found)),
        settings=Settings.of(setup),
    )


def _recover_some(
    search: Search,
    experiment: Experiment,
    estimator: Estimator,
    level: float,
    seed: int,
    workers: Workers,
    truths: Truths,
    people: slice,
) -> Estimated:
    units, rng = np.arange(people.start, people.stop), stream(seed, "answers", people.start)
    problems, blocks = simulate_blocks(search.model, experiment, truths, units, rng)
    # Slips average out over separate fits, but not within one fit of everyone.
    thorough = estimator.batch is None
    likelihood = BlockLikelihood(search, problems, blocks, workers.track, thorough)
    return estimate(estimator, likelihood, level, stream(seed, "fit", people.start))


def _notes(search: Search, truths: Truths, found: Estimated) -> Iterator[str]:
    yield from notes.on_bounds(search, truths)
    for name, value in search.fixed.items():
        if (truths.vectors[name] != value).any():
            yield f"The fits hold {name} at {value:g}, while its true values differ from that."
    for name, share in zip(search.box.ranges, found.hidden.mean(axis=0), strict=True):
        if 0 < share < 1:
            so = "Its figures are of the others" if share <= MOST_HIDDEN else "It has no figures"
            yield f"The samples left {name} unseen or confounded in {share:.1%} of fits. {so}."
    if share := found.flat.any(axis=1).mean():
        yield (
            f"In {share:.1%} of the fits the likelihood is flat at its top, so that other values "
            "fit just as well as the estimate. They are included in the figures."
        )
    if failed := int((~found.converged).sum()):
        yield f"{failed:,} of the fits did not converge. They are included in the figures."
