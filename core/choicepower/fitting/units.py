"""Each participant's, or each group's, estimates, flags and figures of fit."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
from immutabledict import immutabledict

from choicepower.arrays import Arrays, Flags, Floats, Indices
from choicepower.fitting.counterparts import with_counterparts
from choicepower.fitting.derived import derived_at, from_estimates
from choicepower.fitting.diagnostics import Support
from choicepower.fitting.estimation import FlaggedEstimates
from choicepower.fitting.job import FitJob, GoodnessOfFit
from choicepower.fitting.method import Method
from choicepower.interfaces.estimator import Estimator
from choicepower.interfaces.model import Parameter
from choicepower.interfaces.prior import MarginalPrior
from choicepower.modelling.population import Population
from choicepower.modelling.setup import Setup
from choicepower.modelling.stakes import completed, in_both_forms
from choicepower.output.result import scalars

WEAK_RATIO = 10
"""On a log scale, an interval is weak if it spans more than an order of magnitude."""
WEAK_SHARE = 0.5
"""Otherwise it is weak if it is wider than half the usual range of the model's prior."""
WEAK_IN_POPULATION = 0.7
"""Or, for a fitted population, than this share of its central 95%. The error of a 90% interval so
wide is over four fifths of the standard deviation between people."""


@dataclass(frozen=True)
class DerivedEstimate:
    """It has those flags of its parameters that bear on it, and no numbers if one is hidden."""

    estimate: float | None
    standard_error: float | None
    interval: tuple[float, float] | None
    flags: tuple[str, ...]
    meaning: str


@dataclass(frozen=True)
class FittedUnit:
    """An unseen or confounded parameter is None throughout.

    `flags` holds, per parameter, any of: unseen, confounded, at bound, flat, weak, unreliable.
    `warnings` holds any of: not converged, one option only, perfectly consistent, no answers,
    failed a catch trial. `deviance`, `aic` and `bic` are those of the maximum likelihood. Numeric
    answers have an `rmse` in place of an `accuracy`. `stake` is that of the problems answered.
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
    rmse: float | None
    cv_rmse: float | None
    stake: float | None
    catch_trials: int
    catch_failed: int
    by: Mapping[str, str] = field(default_factory=immutabledict)
    """Its value in each column that defines the units."""
    derived: Mapping[str, DerivedEstimate] = field(default_factory=immutabledict)
    """Whatever the model derives from its parameters."""


@dataclass(frozen=True)
class PopulationParameter:
    """The median person with its interval, and the range that holds the same share of people."""

    median: float
    median_interval: tuple[float, float]
    people_range: tuple[float, float]


@dataclass(frozen=True, eq=False)
class UnitFits:
    """One model fitted to each unit's answers, and the figures that results show of that."""

    setup: Setup
    estimator: Estimator
    job: FitJob
    found: FlaggedEstimates
    goodness: GoodnessOfFit
    stakes: Floats | None = None
    """Each unit's typical stake, if the model has parameters with a unit."""

    @property
    def support(self) -> Support:
        deviance, parameters = self.goodness.deviance.sum(), self.goodness.parameters.sum()
        return Support(-float(deviance) / 2, int(parameters))

    @property
    def method(self) -> Method:
        job = self.job
        return Method.of(
            self.estimator, job.space, job.level, job.bounds(self.estimator), job.regression
        )

    def units(self, labels: Sequence[str], caught: Indices | None = None) -> Iterator[FittedUnit]:
        """`caught` holds each unit's catch trials, and how many of them were failed."""
        job, answers = self.job, self._sums["choices"]
        caught = np.zeros((len(labels), 2), np.intp) if caught is None else caught
        names, found = with_counterparts(self.setup, self.found, self.stakes)
        hidden = found.hidden
        flags = {
            "unseen": found.unseen,
            "confounded": found.confounded,
            "at bound": found.at_bound,
            "flat": found.flat,
            "weak": self._weak(names) & ~hidden,
            "unreliable": self._too_few_errors[:, None] & ~hidden,
        }
        all_correct = (answers > 0) & (self.goodness.correct >= answers)
        warnings = {
            "not converged": ~found.converged,
            "one option only": _one_option_only(job, answers),
            "perfectly consistent": all_correct & self._is_choice,
            "no answers": answers == 0,
            "failed a catch trial": caught[:, 1] > 0,
        }

        def shown(table: Floats, row: int) -> Any:
            cells = (tuple(x) if isinstance(x, list) else x for x in table[row].tolist())
            return immutabledict(
                {k: None if h else x for k, h, x in zip(names, hidden[row], cells, strict=True)}
            )

        derived = dict(self._derived(names, flags))
        for row, label in enumerate(labels):
            yield FittedUnit(
                participant=label,
                estimates=shown(found.values, row),
                standard_errors=shown(found.standard_errors, row),
                intervals=shown(found.intervals, row),
                modes=None if found.modes is None else shown(found.modes, row),
                flags=immutabledict({x: _raised(flags, row, k) for k, x in enumerate(names)}),
                warnings=_raised(warnings, row),
                converged=bool(found.converged[row]),
                **self.totals(row),
                stake=None if self.stakes is None else float(self.stakes[row]),
                catch_trials=int(caught[row, 0]),
                catch_failed=int(caught[row, 1]),
                derived=immutabledict({name: each[row] for name, each in derived.items()}),
            )

    def totals(self, units: int | slice) -> dict[str, Any]:
        """The counts of answers and the figures of fit, of one unit or of several together."""
        sums = {name: float(table[units].sum()) for name, table in self._sums.items()}
        figures: dict[str, Any] = dict.fromkeys(["accuracy", "cv_accuracy", "rmse", "cv_rmse"])
        for prefix, scores in (("", self.goodness.correct), ("cv_", self.goodness.held_out)):
            if scores is not None and sums["choices"]:
                mean = float(scores[units].sum() / sums["choices"])
                if self._is_choice:
                    figures[f"{prefix}accuracy"] = mean
                else:
                    figures[f"{prefix}rmse"] = math.sqrt(max(-mean, 0))
        return figures | scalars(sums) | {name: round(sums[name]) for name in ("choices", "missed")}

    def population(self) -> Iterator[tuple[str, PopulationParameter]]:
        if (people := self.found.population) is None:
            return
        levels = [0.5 - self.job.level / 2, 0.5 + self.job.level / 2]
        setup = self.setup
        names, found = with_counterparts(setup, self.found, self.stakes)
        values = {**setup.fixed, **dict(zip(setup.free, np.moveaxis(people, -1, 0), strict=True))}
        both = completed(setup.form.parameters, values, setup.stake or 1)
        for name in compress(names, ~found.hidden.all(axis=0)):
            medians = np.median(both[name], axis=1)
            ranges = (tuple(np.quantile(x, levels).tolist()) for x in (medians, both[name]))
            yield name, PopulationParameter(float(np.median(medians)), *ranges)

    def _derived(
        self, names: Sequence[str], flags: Mapping[str, Flags]
    ) -> Iterator[tuple[str, list[DerivedEstimate]]]:
        """`flags` has a column for each of the `names`."""
        found, space, problems, level = (
            self.found,
            self.job.space,
            self.job.problems,
            self.job.level,
        )
        if not (quantities := derived_at(space, problems, found.values)):
            return
        # A quantity can be well known while its parameters, each alone, are not.
        inherited = ["unseen", "confounded"]
        # Posterior draws know nothing of the differences between a group's people.
        if (table := found.derived) is None or found.jackknife:
            factors = found.jackknife.small_sample_factors(level) if found.jackknife else 1
            table = from_estimates(space, problems, found, level, factors)
            inherited += ["at bound", "flat", "unreliable"]
        for each, rows in zip(quantities, table.swapaxes(0, 1).tolist(), strict=True):
            behind = np.isin(names, each.parameters)
            own = {name: flags[name][:, behind].any(axis=1) for name in inherited}
            hidden = own["unseen"] | own["confounded"]
            yield (
                each.name,
                [
                    DerivedEstimate(None, None, None, _raised(own, row), each.meaning)
                    if hidden[row]
                    else DerivedEstimate(value, error, (low, high), _raised(own, row), each.meaning)
                    for row, (value, error, low, high) in enumerate(rows)
                ],
            )

    def _weak(self, names: Sequence[str]) -> Flags:
        """Both forms of a parameter are judged by the one that was fitted."""
        parameters, free = self.setup.model.parameters, self.setup.free
        usual, bounds = Population.default(parameters), self.job.bounds(self.estimator)
        weak = {
            name: _is_wide(usual, self.setup.parameters[name], *self.found.intervals[:, k].T)
            # Narrow bounds cut an interval short without making the data any stronger.
            | (np.diff(self.found.intervals[:, k]) > 0.9 * np.diff(bounds[:, k]))[:, 0]
            for k, name in enumerate(free)
        }
        for each in self.setup.form.parameters:
            pair = [x.name for x in in_both_forms([each])]
            weak |= {name: weak[x] for name in pair for x in pair if x in free}
        return np.column_stack([weak[name] for name in names])

    @cached_property
    def _too_few_errors(self) -> Flags:
        """Mispredicted choices play the part of the events in a logistic regression."""
        answers = self._sums["choices"]
        errors = answers - self.goodness.correct if self._is_choice else answers
        return np.asarray(errors < self.estimator.errors_a_parameter * self.goodness.parameters)

    @cached_property
    def _is_choice(self) -> bool:
        return self.setup.model.response.is_choice

    @cached_property
    def _sums(self) -> Arrays:
        """For each unit, the figures that add up over units."""
        answers = np.bincount(self.job.unit, self.job.counts)
        deviance, parameters = self.goodness.deviance, self.goodness.parameters
        return {
            "choices": answers,
            "missed": np.bincount(self.job.unit, self.job.counts == 0),
            "deviance": deviance,
            "aic": deviance + 2 * parameters,
            "bic": deviance + parameters * [math.log(count or 1) for count in answers],
        }


def _one_option_only(job: FitJob, answers: Floats) -> Flags:
    response = job.space.model.response
    if not response.is_choice:
        return np.zeros(len(answers), bool)
    totals = np.column_stack([np.bincount(job.unit, channel) for channel in job.totals.T])
    always = answers[:, None, None] * response.option_statistics
    return np.asarray(np.isclose(totals[:, None], always, 1e-12).all(-1).any(-1) & (answers > 0))


def _raised(flags: Mapping[str, Flags], *index: int) -> tuple[str, ...]:
    return tuple(name for name, table in flags.items() if table[index])


def _is_wide(usual: Population, parameter: Parameter, low: Floats, high: Floats) -> Flags:
    prior, (least, most) = usual.priors[parameter.name], usual.usual_range(parameter.name)
    if isinstance(prior, MarginalPrior) and prior.widened():
        if prior.geometric:
            return high > low * min((most / least) ** WEAK_IN_POPULATION, WEAK_RATIO)
        return high - low > WEAK_IN_POPULATION * (most - least)
    if parameter.logarithmic:
        return high > WEAK_RATIO * low
    return high - low > WEAK_SHARE * (most - least)
