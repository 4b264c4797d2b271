"""One participant's, or one group's, estimates and flags."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from immutabledict import immutabledict

from choicepower.fitting.estimation import Estimated
from choicepower.fitting.fits import FitJob, Goodness
from choicepower.inputs.population import Population
from choicepower.inputs.search import Search
from choicepower.interfaces.arrays import Flags, Floats
from choicepower.results.base import plain

WEAK_RATIO = 10
WEAK_SHARE = 0.5
"""An interval is weak beyond this share of the model's prior, or that ratio on a log scale."""


@dataclass(frozen=True)
class FittedUnit:
    """An unseen or confounded parameter is None throughout.

    `flags` holds, per parameter, any of: unseen, confounded, at bound, weak. `warnings` holds any
    of: not converged, one option only, perfectly consistent, no answers.
    """

    participant: str
    choices: int
    missed: int
    estimates: Mapping[str, float | None]
    standard_errors: Mapping[str, float | None]
    intervals: Mapping[str, tuple[float, float] | None]
    modes: Mapping[str, float | None] | None
    flags: Mapping[str, tuple[str, ...]]
    warnings: tuple[str, ...]
    converged: bool
    deviance: float | None
    aic: float | None
    bic: float | None
    accuracy: float | None
    cv_accuracy: float | None


@dataclass(frozen=True)
class PopulationParameter:
    """The median person with its interval, and the range that holds the same share of people."""

    median: float
    median_interval: tuple[float, float]
    people_range: tuple[float, float]


def fitted_units(
    labels: Sequence[str], job: FitJob, found: Estimated, goodness: Goodness
) -> tuple[FittedUnit, ...]:
    names = list(job.search.box.ranges)
    chosen = np.column_stack([np.bincount(job.unit, option) for option in job.chosen.T])
    missed = np.bincount(job.unit, job.chosen.sum(axis=1) == 0)
    hidden, answers = found.hidden, chosen.sum(axis=1)
    flags = {
        "unseen": found.unseen,
        "confounded": found.confounded,
        "at bound": found.at_bound,
        "weak": _weak(job.search, found.intervals) & ~hidden,
    }
    warnings = {
        "not converged": ~found.converged,
        "one option only": (chosen > 0).sum(axis=1) == 1,
        "perfectly consistent": (answers > 0) & (goodness.correct >= answers),
        "no answers": answers == 0,
    }

    def shown(table: Floats, row: int) -> Any:
        cells = (tuple(x) if isinstance(x, list) else x for x in table[row].tolist())
        return immutabledict(
            {k: None if h else x for k, h, x in zip(names, hidden[row], cells, strict=True)}
        )

    def share(counts: Floats | None, row: int) -> float | None:
        return float(counts[row] / answers[row]) if counts is not None and answers[row] else None

    return tuple(
        FittedUnit(
            participant=label,
            choices=round(answers[row]),
            missed=int(missed[row]),
            estimates=shown(found.values, row),
            standard_errors=shown(found.standard_errors, row),
            intervals=shown(found.intervals, row),
            modes=None if found.modes is None else shown(found.modes, row),
            flags=immutabledict({x: _raised(flags, row, k) for k, x in enumerate(names)}),
            warnings=_raised(warnings, row),
            converged=bool(found.converged[row]),
            deviance=plain(goodness.deviance[row]),
            aic=plain(goodness.deviance[row] + 2 * found.rank[row]),
            bic=plain(goodness.deviance[row] + math.log(answers[row] or 1) * found.rank[row]),
            accuracy=share(goodness.correct, row),
            cv_accuracy=share(goodness.held_out, row),
        )
        for row, label in enumerate(labels)
    )


def population_summary(
    names: Sequence[str], found: Estimated, level: float
) -> Iterator[tuple[str, PopulationParameter]]:
    if found.population is None:
        return
    levels = [0.5 - level / 2, 0.5 + level / 2]
    for k in np.flatnonzero(~found.hidden.all(axis=0)).tolist():
        medians = np.median(found.population[..., k], axis=1)
        ranges = (
            tuple(np.quantile(x, levels).tolist()) for x in (medians, found.population[..., k])
        )
        yield names[k], PopulationParameter(float(np.median(medians)), *ranges)


def _raised(flags: Mapping[str, Flags], *index: int) -> tuple[str, ...]:
    return tuple(name for name, table in flags.items() if table[index])


def _weak(search: Search, intervals: Floats) -> Flags:
    usual = Population.default(search.model.parameters)
    columns = []
    for (name, each), (low, high) in zip(
        search.box.ranges.items(), intervals.transpose(1, 2, 0), strict=True
    ):
        least, most = usual.usual_range(name)
        wide = (
            high > WEAK_RATIO * low
            if each.logarithmic
            else high - low > WEAK_SHARE * (most - least)
        )
        # Narrow bounds cut an interval short without making the data any stronger.
        columns.append(wide | (high - low > 0.9 * (each.high - each.low)))
    return np.column_stack(columns)
