"""How many people and problems it takes to detect a difference between two groups."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import compress

import numpy as np
from immutabledict import immutabledict

from choicepower.arrays import Floats
from choicepower.data.problems import resolve_problems
from choicepower.designing import Selecting
from choicepower.designing.selector import Selector
from choicepower.designing.spec import DesignSpec, sized_for
from choicepower.errors import InputError
from choicepower.fitting.analysis import Analysis
from choicepower.interfaces.prior import MarginalPrior
from choicepower.limits import checked_integer, checked_number
from choicepower.modelling.catch_trials import without_catch_trials
from choicepower.modelling.experiment import Experiment
from choicepower.modelling.setup import Setup, workers_for
from choicepower.output.record import RecordedSettings, on_units, set_fields, unit_advice
from choicepower.output.resuming import checkpoint_of
from choicepower.planning import PowerSettings
from choicepower.planning.result import Power, PowerAtLength
from choicepower.planning.welch import power_curve
from choicepower.randomness import stream
from choicepower.recovery import TrueValues
from choicepower.recovery.recover import MAX_FITS, described, recover_people
from choicepower.recovery.truths import Truths, make_truths
from choicepower.settings.declaration import takes

MAX_PEOPLE = 5000
SIZES = np.unique(np.geomspace(3, MAX_PEOPLE, 70).round()).astype(int).tolist()
"""Group sizes about 11% apart, between which the power is interpolated."""


@takes(PowerSettings)
def power(settings: PowerSettings) -> Power:
    """The power to detect a difference between two groups by Welch's test on people's estimates.

    The prior is the first group's population, and the second's is shifted in one parameter. The
    estimates are those that `fit` makes, and are tested on the parameter's scale of analysis.

    Returns:
        A `Power`, with the group size that each length of the set needs.

    Examples:
        >>> import choicepower as cp
        >>> result = cp.power("random-gains:size=20", "eu", difference={"alpha": 0.2}, keep=20)
        >>> with_20_problems, known_exactly = result.lengths
        >>> with_20_problems.people > known_exactly.people
        True
    """
    spec = DesignSpec.of(settings.model, settings, Selecting())
    setup, whole = spec.setup, resolve_problems(settings.problems, spec.setup.described_kind)
    whole = without_catch_trials(whole)
    name, shift = _checked_difference(setup, settings.difference)
    usual = [math.ceil(len(whole) / parts) for parts in (4, 2, 1)]
    lengths = _counts("keep", usual if settings.keep is None else settings.keep, 1, len(whole))
    asked = _counts("people", settings.people, 2, MAX_PEOPLE)
    target = checked_number("target", settings.target, 0.1, 0.99)
    significance = checked_number("significance", settings.significance, 1e-4, 0.5)
    analysis = Analysis.of(setup, settings, settings.fit_prior)
    if analysis.estimator.batch is None or not lengths:
        raise InputError("power needs a length, and an estimate from each person's own answers.")
    count = checked_integer("simulated", settings.simulated, 100, MAX_FITS)
    first = make_truths(setup, TrueValues(), count, MAX_FITS)
    second = replace(first, vectors={**first.vectors, name: _shifted(setup, name, first, shift)})
    experiment = Experiment.of(setup, whole)
    largest, sizes = experiment.problems.largest_outcome, sorted({*SIZES, *asked})
    logarithmic = name in compress(setup.scales.names, setup.scales.logarithmic)
    curves, unidentified = [], []
    study = {"difference": (name, shift), "keep": lengths, **described(analysis)}
    checkpoint = checkpoint_of(settings, [experiment], simulated=count, **study)
    with workers_for(settings, checkpoint) as workers:
        selector = Selector(sized_for(spec.compound(whole, workers), whole), whole)
        for length in lengths:
            kept = Experiment.of(setup, whole.take(np.sort(selector.select(length))))
            studies = [recover_people(kept, x, workers, analysis) for x in (first, second)]
            if flag := studies[0].parameters[name].flag or studies[1].parameters[name].flag:
                unidentified.append(
                    f"With {length:,} of the problems {name} is {flag}, and has no power."
                )
            else:
                curves.append((length, [x.to_frame("fit")[name].to_numpy() for x in studies]))
    if not curves:
        raise InputError(f"{unidentified[-1]} Keep more problems, or use another set.")
    found = []
    for problems, (a, b) in [*curves, (None, [first.vectors[name], second.vectors[name]])]:
        if logarithmic:
            a, b = (np.log(np.maximum(x, 1e-300)) for x in (a, b))
        curve = power_curve(a, b, sizes, significance, stream(setup.seed, "power"))
        found.append(PowerAtLength.of(problems, curve, asked, target))
    return Power(
        **set_fields(experiment),
        difference=immutabledict({name: shift}),
        between_people=float(a.std()),
        logarithmic=logarithmic,
        target=target,
        significance=significance,
        simulated=count,
        lengths=tuple(found),
        method=studies[0].method,
        notes=(*unidentified, *on_units(setup, unit_advice(largest))),
        settings=RecordedSettings.of(experiment.setup),
    )


def _counts(what: str, given: int | Iterable[int], low: int, high: int) -> list[int]:
    values = given if isinstance(given, Iterable) else [given]
    return sorted({checked_integer(what, value, low, high) for value in values})


def _is_geometric(setup: Setup, name: str) -> bool:
    prior = setup.true.priors[name]
    return isinstance(prior, MarginalPrior) and prior.geometric


def _shifted(setup: Setup, name: str, people: Truths, shift: float) -> Floats:
    """A log-normal population is shifted in its logarithm, so that it stays one."""
    values = people.vectors[name]
    if not _is_geometric(setup, name):
        return values + shift
    moved = values * (1 + shift / setup.true.summaries()[name].median)
    return moved.clip(*setup.parameters[name].domain)


def _checked_difference(setup: Setup, difference: Mapping[str, float]) -> tuple[str, float]:
    if not isinstance(difference, Mapping) or len(difference) != 1:
        raise InputError("difference names one parameter and its shift, as lambda=0.5.")
    ((name, value),) = difference.items()
    setup.require_free([name])
    shift = checked_number(f"The difference in {name}", value)
    (low, high), (least, most) = setup.true.support(name), setup.parameters[name].domain
    if _is_geometric(setup, name):
        low = high = setup.true.summaries()[name].median
        least = math.nextafter(least, math.inf)
    elif isinstance(prior := setup.true.priors[name], MarginalPrior):
        low, high = (low, high) if prior.widened() is None else prior.usual_range
    if low + shift < least or high + shift > most:
        raise InputError(
            f"Shifted by {shift:g}, the prior of {name} leaves its domain "
            f"[{round(least, 12):g}, {most:g}]. Shift it the other way, or narrow the prior."
        )
    return name, shift
