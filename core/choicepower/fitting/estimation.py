"""Running an estimator on a share of the units, and joining the shares."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from choicepower.errors import PluginError
from choicepower.execution.serialisation import serialisable
from choicepower.fitting.identifiability import identifiability, switched_off
from choicepower.fitting.jackknife import Jackknife
from choicepower.fitting.likelihood import BlockLikelihood
from choicepower.interfaces.arrays import Flags, Floats, Indices
from choicepower.interfaces.estimator import Estimates, Estimator

NEAR_BOUND = 1e-5
FLAT = 2.0
"""A standard error of this many times the bounds' width, on the search scale, is a flat top."""


@serialisable
@dataclass(frozen=True, eq=False)
class Estimated:
    """`Estimates` and their flags, a row per unit. `values` are raw: see `hidden`."""

    units: Indices
    values: Floats
    standard_errors: Floats
    intervals: Floats
    converged: Flags
    modes: Floats | None
    unseen: Flags
    confounded: Flags
    at_bound: Flags
    flat: Flags
    """Other values fit as well, so that this one depends on where the search began."""
    rank: Indices
    population: Floats | None
    trace: Floats | None
    jackknife: Jackknife | None = None

    @property
    def hidden(self) -> Flags:
        """Where the likelihood is flat, so that a number would be arbitrary."""
        return self.unseen | self.confounded

    def design_effects(self, parameters: Sequence[int]) -> Floats:
        """For each unit, by how much a likelihood ratio on these parameters overstates the
        evidence, since people differ (Rao & Scott's first-order correction)."""
        if self.jackknife is None or not parameters:
            return np.ones(len(self.units))
        return np.asarray(self.jackknife.design_effects[:, parameters].mean(axis=1))

    def of(self, units: Indices) -> Estimates:
        errors, intervals = self.standard_errors[units], self.intervals[units]
        return Estimates(self.values[units], errors, intervals, self.converged[units])

    @classmethod
    def joined(cls, shares: Iterable[Self]) -> Self:
        parts = list(shares)
        order = np.argsort(np.concatenate([part.units for part in parts]))
        columns: dict[str, Any] = {"population": parts[0].population}
        for name in {field.name for field in fields(cls)} - columns.keys():
            tables = [getattr(part, name) for part in parts]
            whole = all(table is not None for table in tables)
            columns[name] = np.concatenate(tables)[order] if whole else None
        return cls(**columns)


def estimate(
    estimator: Estimator, likelihood: BlockLikelihood, level: float, rng: np.random.Generator
) -> Estimated:
    found = estimator.estimate(likelihood, level, rng)
    wanted = (likelihood.units, len(likelihood.box))
    if found.values.shape != wanted or not np.isfinite(found.values).all():
        raise PluginError(f"The estimator {estimator.name} must return {wanted} finite values.")
    known = identifiability(likelihood, estimator.score)
    points = likelihood.box.points(found.values)
    at_bound = np.abs(points - 0.5) > 0.5 - NEAR_BOUND
    flat = (found.standard_errors > FLAT * likelihood.box.slopes(points)) & ~known.confounded
    if estimator.maximises_likelihood and likelihood.thorough:
        known = known._replace(
            unseen=known.unseen | switched_off(likelihood, points, flat, estimator.score)
        )
    shown = ~known.unseen & ~known.confounded
    return Estimated(
        units=likelihood.numbers,
        **vars(found),
        **known._asdict(),
        at_bound=at_bound & shown,
        flat=flat & ~at_bound & shown,
    )
