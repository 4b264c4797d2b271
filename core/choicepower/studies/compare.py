"""Several sets under the same model and priors (Figures 1 and 2 of Broomell & Bhatia)."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from itertools import product

from immutabledict import immutabledict

from choicepower.errors import InputError
from choicepower.execution.workers import Workers, start_workers
from choicepower.inputs.limits import checked_scale, checked_values
from choicepower.inputs.problems import SetSource, resolve_problems
from choicepower.inputs.rivals import told_apart
from choicepower.inputs.sampling import SamplerSource
from choicepower.inputs.setup import DEFAULT_FLOOR, ModelSource, Setup, make_setup
from choicepower.interfaces.problems import ProblemKind, Problems
from choicepower.measures.discrimination import discriminate, in_total, parameter_request
from choicepower.measures.experiment import Experiment
from choicepower.results.base import Settings, scalars
from choicepower.results.comparison import ComparedSet, Comparison
from choicepower.results.parameters import UnivariateFigures
from choicepower.studies import notes
from choicepower.studies.screen import mpd_totals, screen_problems

MAX_POINTS = 10_000


def compare(
    sets: Sequence[SetSource] | Mapping[str, SetSource],
    model: ModelSource = "cpt",
    *,
    equate: float | None = None,
    scale: float | Iterable[float] = 1.0,
    sweep: Mapping[str, Iterable[float]] | None = None,
    samples: object = None,
    sampler: SamplerSource = None,
    cohort: int = 1,
    option: Mapping[str, object] | None = None,
    prior: object = None,
    alt_prior: object = None,
    fix: Mapping[str, float] | None = None,
    delta: Mapping[str, float] | None = None,
    floor: float = DEFAULT_FLOOR,
    resolution: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool = False,
) -> Comparison:
    """Screen several sets alike. A sweep gives MPD, UPD and PRD at each of its points.

    Args:
        sets: A list of sets, or a mapping from labels to sets.
        equate: First rescale each set so that its largest absolute outcome is this.
        scale: Then multiply the outcomes by this, or by each of several values.
        sweep: Hold parameters at each of these values, such as `{"epsilon": [0.5, 1, 2]}`.

    See `screen` for the other arguments.
    """
    setup = make_setup(model, option, prior, alt_prior, fix, floor, seed, resolution, jobs)
    setup = setup.sampled(samples, sampler, cohort)
    scales = [checked_scale(value) for value in checked_values("scale", scale)]
    grid = {name: checked_values(name, values) for name, values in (sweep or {}).items()}
    named = _named(sets, setup.described_kind)
    if len(named) * len(scales) * math.prod(map(len, grid.values())) > MAX_POINTS:
        raise InputError(f"The sweep is over the limit of {MAX_POINTS:,} points. Use fewer values.")
    points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    setups = [setup.holding(point) for point in points]
    deltas = setups[0].deltas(delta)
    cells = list(product(named, zip(points, setups, strict=True), scales))
    factors = {problems.name: _equating_factor(problems, equate) for problems in named}
    entries = []
    with start_workers(setup.jobs, progress) as workers:
        for number in workers.bars.track("Sets", len(cells)):
            problems, (point, held), multiplier = cells[number]
            factor = factors[problems.name] * multiplier
            held, scaled = Experiment.of(held, problems, factor)
            if grid or len(scales) > 1:
                entries.append(_swept(held, scaled, factor, point, workers))
            else:
                entries.append(_screened(held, scaled, factor, deltas, workers))
    settings = Settings.of(setup.having_read(*named))
    swept = dict.fromkeys(grid, "swept")
    advice = "Equate the sets unless their units are the same." if equate is None else ""
    return Comparison(
        sets=tuple(entries),
        equate=None if equate is None else float(equate),
        credits=tuple(dict.fromkeys(problems.credit for problems in named if problems.credit)),
        notes=tuple(note.strip() for note in notes.on_priors(setup, advice)),
        settings=replace(
            settings,
            prior=immutabledict({**settings.prior, **swept}),
            alt_prior=immutabledict({**settings.alt_prior, **swept}),
        ),
    )


def _named(
    sets: Sequence[SetSource] | Mapping[str, SetSource], kind: ProblemKind
) -> list[Problems]:
    if isinstance(sets, Mapping) and sets:
        return [replace(resolve_problems(x, kind), name=str(label)) for label, x in sets.items()]
    if not isinstance(sets, list | tuple) or not sets:
        raise InputError("compare takes a list of sets, or a mapping from labels to sets.")
    named = [resolve_problems(source, kind) for source in sets]
    names = told_apart([problems.name for problems in named])
    return [replace(problems, name=name) for problems, name in zip(named, names, strict=True)]


def _equating_factor(problems: Problems, equate: float | None) -> float:
    if equate is None:
        return 1.0
    if problems.largest_outcome == 0:
        raise InputError(f"{problems.name} cannot be equated: all its outcomes are 0.")
    return checked_scale(equate, "equate") / problems.largest_outcome


def _screened(
    setup: Setup, experiment: Experiment, scale: float, deltas: dict[str, float], workers: Workers
) -> ComparedSet:
    screening = screen_problems(setup, experiment, scale, deltas, (), workers)
    shared = [field.name for field in fields(ComparedSet) if field.name != "swept"]
    return ComparedSet(swept=immutabledict(), **{name: getattr(screening, name) for name in shared})


def _swept(
    setup: Setup, experiment: Experiment, scale: float, point: dict[str, float], workers: Workers
) -> ComparedSet:
    problems = experiment.problems
    found = discriminate(setup, experiment, parameter_request(setup, {}), workers)
    parameters = {
        name: UnivariateFigures(**scalars(found.parameter_figures(name, in_total)))
        for name in setup.free
    }
    return ComparedSet(
        set=problems.name,
        problems=len(problems),
        scale=scale,
        largest_outcome=problems.largest_outcome,
        swept=immutabledict(point),
        **mpd_totals(setup, found),
        parameters=immutabledict(parameters),
        confounded=None,
        floor_share=found.floor_share,
        method=found.method,
    )
