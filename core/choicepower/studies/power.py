"""How many people and problems it takes to detect a difference between two groups."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Unpack

import numpy as np
from immutabledict import immutabledict

from choicepower.errors import InputError
from choicepower.execution.chunks import stream
from choicepower.execution.cluster import Scheduler
from choicepower.execution.workers import start_workers
from choicepower.fitting.power import power_curve
from choicepower.inputs.limits import checked_integer, checked_number
from choicepower.inputs.modelling import Modelling
from choicepower.inputs.problems import SetSource, resolve_problems
from choicepower.inputs.search import DEFAULT_LEVEL, Bounds, EstimatorSource, make_search
from choicepower.inputs.setup import ModelSource, Setup
from choicepower.inputs.truths import make_truths
from choicepower.measures.experiment import Experiment
from choicepower.registry.discovery import installed
from choicepower.results.base import Settings
from choicepower.results.power import Power, PowerAtLength
from choicepower.selection.selector import Selector
from choicepower.studies import notes
from choicepower.studies.recover import MAX_FITS, recover_people
from choicepower.studies.resuming import CheckpointFile, checkpoint_of
from choicepower.studies.selecting import Brief, sized_for

MAX_PEOPLE = 5000
SIZES = np.unique(np.geomspace(3, MAX_PEOPLE, 70).round()).astype(int).tolist()


def power(
    problems: SetSource,
    model: ModelSource = "cpt",
    *,
    difference: Mapping[str, float],
    keep: int | Iterable[int] | None = None,
    people: int | Iterable[int] = (),
    target: float = 0.8,
    significance: float = 0.05,
    estimator: EstimatorSource = "mle",
    bounds: Bounds | None = None,
    simulated: int = 4000,
    scheduler: Scheduler = None,
    checkpoint: CheckpointFile = None,
    **settings: Unpack[Modelling],
) -> Power:
    """The power to detect a group difference by Welch's test on each person's estimate.

    Args:
        difference: One parameter, and how much it differs between the groups.
        keep: The lengths to which the set is pruned; by default a quarter, half and all.
        people: Group sizes whose power is wanted.
        target: The power for which the group size is found.
        significance: Of the two-sided test.
        simulated: People simulated and fitted in each group, from whom the studies are drawn.

    The prior is the first group's population. See `recover` for the other arguments.
    """
    brief = Brief.of(model, settings)
    setup, whole = brief.setup, resolve_problems(problems, brief.setup.described_kind)
    name, shift = _checked_difference(setup, difference)
    lengths = _counts("keep", _usual_lengths(len(whole)) if keep is None else keep, 1, len(whole))
    asked = _counts("people", people, 2, MAX_PEOPLE)
    target = checked_number("target", target, 0.1, 0.99)
    significance = checked_number("significance", significance, 1e-4, 0.5)
    method = installed().estimators.create(estimator)
    if method.batch is None or setup.sampling.cohort > 1 or not lengths:
        raise InputError("power needs a length, and an estimate from each person's own answers.")
    count = checked_integer("simulated", simulated, 100, MAX_FITS)
    first = make_truths(setup, count, None, None, 1, default=count, most=MAX_FITS)
    second = replace(first, vectors={**first.vectors, name: first.vectors[name] + shift})
    search = make_search(
        setup.suited_to(whole), whole.largest_outcome * brief.scale, bounds, setup.free
    )
    low, high = search.box.ranges[name].support
    least, most = setup.parameters[name].domain
    bounds = {
        name: (max(low + min(shift, 0), least), min(high + max(shift, 0), most)),
        **(bounds or {}),
    }
    sizes, curves, blind = sorted({*SIZES, *asked}), [], []
    study = {"difference": (name, shift), "keep": lengths, "estimator": method, "bounds": bounds}
    saved = checkpoint_of(
        checkpoint, "power", [setup], whole.rescaled(brief.scale), simulated=count, **study
    )
    with start_workers(setup.jobs, settings.get("progress", False), scheduler, saved) as workers:
        selector = Selector(sized_for(brief.panel(whole, workers), whole), whole, workers)
        for length in lengths:
            kept = whole.take(np.sort(selector.select(length)))
            experiment = Experiment.of(setup, kept, brief.scale)
            studies = [
                recover_people(*experiment, brief.scale, x, method, bounds, DEFAULT_LEVEL, workers)
                for x in (first, second)
            ]
            if flag := studies[0].parameters[name].flag or studies[1].parameters[name].flag:
                blind.append(f"With {length:,} of the problems {name} is {flag}, and has no power.")
            else:
                curves.append((length, [x.to_frame("fit")[name].to_numpy() for x in studies]))
    if not curves:
        raise InputError(f"{blind[-1]} Keep more problems, or use another set.")
    found = [
        PowerAtLength.of(
            length,
            power_curve(a, b, sizes, significance, stream(setup.seed, "power")),
            asked,
            target,
        )
        for length, (a, b) in [*curves, (None, [first.vectors[name], second.vectors[name]])]
    ]
    advice = notes.unit_advice(whole.largest_outcome * brief.scale)
    return Power(
        set=whole.name,
        credit=whole.credit,
        problems=len(whole),
        scale=brief.scale,
        difference=immutabledict({name: shift}),
        between_people=float(first.vectors[name].std()),
        target=target,
        significance=significance,
        simulated=count,
        lengths=tuple(found),
        method=studies[0].method,
        notes=(*blind, *notes.on_units(setup, advice)),
        settings=Settings.of(setup.having_read(whole)),
    )


def _usual_lengths(size: int) -> list[int]:
    return [math.ceil(size / 4), math.ceil(size / 2), size]


def _counts(what: str, given: int | Iterable[int], low: int, high: int) -> list[int]:
    values = given if isinstance(given, Iterable) else [given]
    return sorted({checked_integer(what, value, low, high) for value in values})


def _checked_difference(setup: Setup, difference: Mapping[str, float]) -> tuple[str, float]:
    if not isinstance(difference, Mapping) or len(difference) != 1:
        raise InputError("difference names one parameter and its shift, as lambda=0.5.")
    ((name, value),) = difference.items()
    setup.require_free([name])
    shift = checked_number(f"The difference in {name}", value)
    (low, high), (least, most) = setup.true.support(name), setup.parameters[name].domain
    if low + shift < least or high + shift > most:
        raise InputError(
            f"Shifted by {shift:g}, the prior of {name} leaves its domain [{least:g}, {most:g}]. "
            "Shift it the other way, or narrow the prior."
        )
    return name, shift
