"""Running an estimator on some of the units, and what the core adds to its estimates."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from choicepower.arrays import Flags, Floats, Indices
from choicepower.errors import PluginError
from choicepower.fitting.derived import derived_at, from_draws
from choicepower.fitting.identifiability import identifiability, without_effect
from choicepower.fitting.jackknife import Jackknife
from choicepower.fitting.likelihood import BlockLikelihood
from choicepower.interfaces.estimator import Estimates, Estimator, inverse_information
from choicepower.modelling.stakes import original_of
from choicepower.numerics.fisher import correlations_of
from choicepower.parallel.checkpoint import serialisable

NEAR_BOUND = 1e-5
"""As a share of the search scale. A bounded search ends on the bound, up to rounding."""
FLAT = 2.0
"""A standard error of this many times the bounds' width, on the search scale, is a flat top."""


@serialisable
@dataclass(frozen=True, eq=False, kw_only=True)
class FlaggedEstimates(Estimates):
    """`Estimates` and their flags, a row per unit. `values` are raw: see `hidden`."""

    units: Indices
    unseen: Flags
    confounded: Flags
    at_bound: Flags
    flat: Flags
    """Other values fit as well, so that this one depends on where the search began."""
    rank: Indices
    jackknife: Jackknife | None = None
    derived: Floats | None = None
    """The posterior of the model's derived quantities, as `from_draws` summarises it."""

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
    def joined(cls, each: Iterable[Self]) -> Self:
        parts = list(each)
        order = np.argsort(np.concatenate([part.units for part in parts]))
        columns: dict[str, Any] = {x: getattr(parts[0], x) for x in ("population", "hierarchical")}
        for name in {field.name for field in fields(cls)} - columns.keys():
            tables = [getattr(part, name) for part in parts]
            whole = all(table is not None for table in tables)
            columns[name] = np.concatenate(tables)[order] if whole else None
        return cls(**columns)


def estimate(
    estimator: Estimator, likelihood: BlockLikelihood, level: float, rng: np.random.Generator
) -> FlaggedEstimates:
    found = estimator.estimate(likelihood, level, rng)
    parameters = original_of(likelihood.space.model).parameters
    wanted = (likelihood.units, len(likelihood.box))
    if found.values.shape != wanted or not np.isfinite(found.values).all():
        raise PluginError(f"The estimator {estimator.name} must return {wanted} finite values.")
    space, problems = likelihood.space, likelihood.problems
    derives = likelihood.thorough and bool(derived_at(space, problems, found.values))
    draws = (
        _posterior_draws(found, likelihood.numbers) if derives and estimator.uses_prior else None
    )
    if found.correlations is None and (derives or any(x.per_stake for x in parameters)):
        at = likelihood.local(likelihood.box.points(found.values), np.arange(likelihood.units))
        found = replace(found, correlations=correlations_of(inverse_information(at.curvature)))
    unseen, confounded, rank = identifiability(likelihood, estimator.score)
    points = likelihood.box.points(found.values)
    at_bound = np.abs(points - 0.5) > 0.5 - NEAR_BOUND
    flat = (found.standard_errors > FLAT * likelihood.box.derivatives(points)) & ~confounded
    if estimator.maximises_likelihood and likelihood.thorough:
        unseen |= without_effect(likelihood, points, flat, estimator.score)
    shown = ~unseen & ~confounded
    return FlaggedEstimates(
        units=likelihood.numbers,
        # Everyone's draws would fill the memory, so they are made again when they are needed.
        **vars(replace(found, draws=None)),
        unseen=unseen,
        confounded=confounded,
        rank=rank,
        at_bound=at_bound & shown,
        flat=flat & ~at_bound & shown,
        derived=None if draws is None else from_draws(space, problems, draws, level),
    )


def _posterior_draws(found: Estimates, units: Indices) -> Floats | None:
    """Of shape (units, draws, parameters)."""
    if (chains := found.hierarchical) is None:
        return found.draws
    scores = chains.units[:, :, units]
    return chains.hierarchy.values(np.concatenate(scores).swapaxes(0, 1).astype(float))
