"""Can this set tell these models apart?"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, TypeAlias, get_args

from choicepower.errors import unknown_name
from choicepower.execution.chunks import stream
from choicepower.execution.cluster import Scheduler
from choicepower.execution.workers import Workers, start_workers
from choicepower.fitting.fits import MAXIMUM_LIKELIHOOD
from choicepower.fitting.model_recovery import contest
from choicepower.inputs.limits import checked_integer, checked_scale
from choicepower.inputs.problems import SetSource, resolve_problems
from choicepower.inputs.rivals import (
    RIVAL_KEYS,
    Rivals,
    labels_of,
    listed_rivals,
    on_one_kind,
    require_same_answers,
)
from choicepower.inputs.sampling import SamplerSource
from choicepower.inputs.search import Bounds, Search, make_search
from choicepower.inputs.setup import DEFAULT_FLOOR, Setup, make_setup
from choicepower.inputs.truths import Truths
from choicepower.interfaces.problems import Problems
from choicepower.measures.between_models import expected_divergences
from choicepower.measures.experiment import Experiment
from choicepower.registry.discovery import installed
from choicepower.results.base import Settings
from choicepower.results.distinction import Distinction
from choicepower.studies import notes
from choicepower.studies.resuming import CheckpointFile, checkpoint_of

InformationCriterion: TypeAlias = Literal["bic", "aic"]

PEOPLE = 200
MAX_ANSWERS = 10_000_000


def distinguish(
    problems: SetSource,
    models: Rivals,
    *,
    people: int = PEOPLE,
    select: InformationCriterion = "bic",
    scale: float = 1.0,
    samples: object = None,
    sampler: SamplerSource = None,
    cohort: int = 1,
    floor: float = DEFAULT_FLOOR,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool = False,
    scheduler: Scheduler = None,
    checkpoint: CheckpointFile = None,
) -> Distinction:
    """How far apart models' predictions are on a set, and how often a fit picks the true one.

    Args:
        models: A list, or a mapping from labels. Each is a model, or a mapping with `model` and
            any of `option`, `prior`, `fix` and `bounds`.
        people: Simulated from each model's prior, and fitted by every model as `fit` would. With 0,
            only the expected divergences are given.
        select: The criterion that picks a model for each person.

    See `screen` for the other arguments.
    """
    rivals = listed_rivals(models, (*RIVAL_KEYS, "bounds"))
    bounds = [rival.pop("bounds", None) for rival in rivals]
    setups = [
        make_setup(**rival, floor=floor, seed=seed, jobs=jobs).sampled(samples, sampler, cohort)
        for rival in rivals
    ]
    if select not in get_args(InformationCriterion):
        raise unknown_name("value of select", select, get_args(InformationCriterion))
    given = resolve_problems(problems, on_one_kind(setups)[0].described_kind)
    named = dict(zip(labels_of(models, setups), setups, strict=True))
    scale = checked_scale(scale)
    saved = checkpoint_of(
        checkpoint,
        "distinguish",
        on_one_kind(setups),
        given.rescaled(scale),
        people=people,
        bounds=[x or {} for x in bounds],
    )
    with start_workers(setups[0].jobs, progress, scheduler, saved) as workers:
        return distinction(given, named, bounds, scale, people, select, workers)


def distinction(
    problems: Problems,
    named: Mapping[str, Setup],
    bounds: Sequence[Bounds | None],
    scale: float,
    people: int,
    select: InformationCriterion,
    workers: Workers,
    *,
    with_closest: bool = True,
) -> Distinction:
    stated = [setup.suited_to(problems) for setup in named.values()]
    require_same_answers(stated)
    setups = on_one_kind(stated)
    experiment = Experiment(problems.rescaled(scale), setups[0].sampling, setups[0].kind)
    size = max(experiment.cells, experiment.answers)
    people = checked_integer("With this set, people", people, 0, MAX_ANSWERS // size)
    searches = [
        make_search(setup, experiment.problems.largest_outcome, own, ())
        for setup, own in zip(setups, bounds, strict=True)
        if people
    ]
    estimator, seed = installed().estimators.create(MAXIMUM_LIKELIHOOD), setups[0].seed
    truths = [
        Truths(setup.true.sample(people, stream(seed, "truths", k)), 1, "the prior", random=True)
        for k, setup in enumerate(setups[: len(searches)])
    ]
    contests = [
        contest(searches, k, own, experiment, estimator, seed, workers, with_closest=with_closest)
        for k, own in enumerate(truths)
    ]
    advice = notes.unit_advice(experiment.problems.largest_outcome)
    remarks = [
        *_beyond_bounds(list(named), searches, truths),
        *(note for setup in stated for note in notes.on_units(setup, advice)),
    ]
    return Distinction.of(
        dict(zip(named, map(Settings.of, stated), strict=True)),
        problems,
        expected_divergences(setups, experiment, workers),
        contests,
        scale=scale,
        people=people,
        select=select,
        notes=tuple(dict.fromkeys(remarks)),
    )


def _beyond_bounds(
    labels: Sequence[str], searches: Sequence[Search], truths: Sequence[Truths]
) -> Iterator[str]:
    for label, search, own in zip(labels, searches, truths, strict=False):
        yield from (f"Under {label}, {note}" for note in notes.on_bounds(search, own))
