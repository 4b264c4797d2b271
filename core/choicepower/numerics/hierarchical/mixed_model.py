"""The linear mixed model that results when each unit's log-likelihood is taken as quadratic.

Everything about it has a closed form. Vectors are (parameters, chains, members) and matrices
(parameters, parameters, chains, members), since many small matrices are quickest that way round.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from choicepower.arrays import Floats, Indices
from choicepower.interfaces.hierarchy import Hierarchy
from choicepower.numerics.hierarchical.population import LevelState, level_states
from choicepower.parallel.checkpoint import serialisable


@serialisable
class Quadratic(NamedTuple):
    """The log-likelihood `slope` . x - x . `curvature` x / 2."""

    curvature: Floats
    slope: Floats


@serialisable
class Bend(NamedTuple):
    """Straightens a curved ridge in each unit's likelihood, so that a quadratic fits it.

    A point moves along `direction` by a quadratic in its offset from `centre`. That quadratic does
    not change along `direction`, so the move keeps volumes and is undone by subtracting it.
    """

    centre: Floats
    direction: Floats
    matrix: Floats
    constant: Floats

    def shifts(self, scores: Floats) -> Floats:
        centre, direction = (x[:, None] if scores.ndim > 3 else x for x in self[:2])
        offsets = scores - centre
        return direction * ((times(self.matrix, offsets) * offsets).sum(axis=0) - self.constant)


@serialisable
class Approximation(NamedTuple):
    """Each unit's straightened likelihood; and the mode of the population's vector, with minus the
    second derivatives of its log posterior there. `anchors` holds each level's."""

    likelihood: Quadratic
    bend: Bend | None
    anchors: Floats
    mode: Floats
    precision: Floats


def times(matrix: Floats, vector: Floats) -> Floats:
    return np.asarray(np.einsum("ij...,j...->i...", matrix, vector))


def product(left: Floats, right: Floats) -> Floats:
    return np.asarray(np.einsum("ij...,jk...->ik...", left, right))


class Conditional(NamedTuple):
    """The normal posterior of a level's deviations, given those of the level above.

    Its precision is `root`' `root`, and its covariance `shape` `shape`'. Where the level above has
    no deviation, the mean is `shape` times `offset`. `coupling` is `shape`' times the curvature.
    """

    root: Floats
    shape: Floats
    offset: Floats
    coupling: Floats

    @classmethod
    def of(cls, likelihood: Quadratic, precision: Floats) -> Self:
        """By Gaussian elimination on all members at once."""
        (curvature, slope), count = likelihood, len(likelihood.slope)
        rows = np.zeros((count, 3 * count + 1, *slope.shape[1:]))
        rows[:, :count] = curvature + precision.transpose(1, 2, 0)[..., None]
        rows[range(count), range(count, 2 * count)] = 1
        rows[:, 2 * count], rows[:, 2 * count + 1 :] = slope, curvature
        for k in range(count):
            rows[k] /= np.sqrt(np.maximum(rows[k, k], 1e-12))
            rows[k + 1 :, k:] -= rows[k, k + 1 : count, None] * rows[k, k:]
        shape = rows[:, count : 2 * count].swapaxes(0, 1)
        return cls(rows[:, :count], shape, rows[:, 2 * count], rows[:, 2 * count + 1 :])

    def integrated(self, likelihood: Quadratic) -> Quadratic:
        """The likelihood of the level above."""
        back = self.coupling.swapaxes(0, 1)
        curvature = likelihood.curvature - product(back, self.coupling)
        return Quadratic(curvature, likelihood.slope - times(back, self.offset))


@dataclass(frozen=True, eq=False)
class MixedModel:
    """At given coefficients and covariances: the `states`, of people and then of any conditions.

    A *z-score* is a deviation in standard deviations of its `Conditional`.
    """

    likelihood: Quadratic
    bend: Bend | None
    states: Sequence[LevelState]
    person: Indices

    @classmethod
    def at(cls, vectors: Floats, approximation: Approximation, hierarchy: Hierarchy) -> Self:
        likelihood, bend, anchors, *_ = approximation
        return cls(likelihood, bend, level_states(hierarchy, anchors, vectors), hierarchy.person)

    @property
    def conditionals(self) -> list[Conditional]:
        return [conditional for conditional, _ in self._upwards]

    def of_units(self, by_level: Sequence[Floats]) -> Floats:
        """The sum of one table for each level."""
        people, *conditions = by_level
        return people.take(self.person, -1) + conditions[0] if conditions else people

    def of_people(self, table: Floats) -> Floats:
        """The sum over each person's units, which are on the last axis."""
        return np.add.reduceat(table, self._starts, -1) if len(self.states) > 1 else table

    def scores(self, deviations: Sequence[Floats]) -> Floats:
        """Each unit's parameters. Deviations may have further axes before that of the chains."""
        means = self._means
        return self.of_units(deviations) + (means[:, None] if deviations[0].ndim > 3 else means)

    def deviations(self, z_scores: Sequence[Floats], bent: bool = True) -> list[Floats]:
        found: list[Floats] = []
        for each, z in zip(self.conditionals, z_scores, strict=True):
            offset = each.offset[:, None] if z.ndim > 3 else each.offset
            found.append(times(each.shape, z + offset - self._pull(each, found)))
        return self._shifted(found, 1) if bent else found

    def z_scores(self, deviations: Sequence[Floats], bent: bool = True) -> list[Floats]:
        deviations = self._shifted(deviations, -1) if bent else deviations
        return [
            times(each.root, deviations[k]) - each.offset + self._pull(each, deviations[:k])
            for k, each in enumerate(self.conditionals)
        ]

    def log_density(self, deviations: Sequence[Floats]) -> Floats:
        """The prior's, of the states and of the z-scores behind these deviations."""
        levels = zip(self.states, self.conditionals, deviations, strict=True)
        return np.sum(
            [
                state.log_density(own) - np.log(np.diagonal(each.root)).sum(axis=(1, 2))
                for state, each, own in levels
            ],
            axis=0,
        )

    def gradient(self) -> Floats:
        """Of the states' log posterior, with all deviations integrated out."""
        (people, (curvature, slope)), *conditions = self._upwards
        parts = [self.states[0].gradient(slope, _by_covariance(curvature, slope))]
        for _, (curvature, slope) in conditions:
            spread = product(curvature, people.shape.take(self.person, -1))
            slope = slope - times(spread, people.offset.take(self.person, -1))
            curvature = curvature - product(spread, spread.swapaxes(0, 1))
            parts.append(self.states[1].gradient(slope, _by_covariance(curvature, slope)))
        return np.hstack(parts)

    def marginals(self) -> tuple[Floats, Floats]:
        """The first chain's posterior mean and covariance of each unit, with the units first."""
        people, *conditions = self.conditionals
        mean = self.scores(self.deviations([0 * x.offset for x in self.conditionals], bent=False))
        shapes = [people.shape.take(self.person, -1)]
        for each in conditions:
            shapes = [each.shape, shapes[0] - product(each.shape, product(each.coupling, *shapes))]
        covariance = np.sum([product(x, x.swapaxes(0, 1)) for x in shapes], axis=0)
        return mean[:, 0].T, covariance[:, :, 0].T

    def _shifted(self, deviations: Sequence[Floats], sign: int) -> list[Floats]:
        """A person takes the mean shift of their conditions, and these the rest."""
        if self.bend is None:
            return list(deviations)
        shifts = sign * self.bend.shifts(self.scores(deviations))
        if len(deviations) == 1:
            return [deviations[0] + shifts]
        means = self.of_people(shifts) / np.bincount(self.person)
        return [deviations[0] + means, deviations[1] + shifts - means.take(self.person, -1)]

    def _pull(self, conditional: Conditional, above: Sequence[Floats]) -> Floats | float:
        return times(conditional.coupling, above[0].take(self.person, -1)) if above else 0.0

    @cached_property
    def _means(self) -> Floats:
        return self.of_units([state.means for state in self.states])

    @cached_property
    def _starts(self) -> Indices:
        return np.flatnonzero(np.diff(self.person, prepend=-1))

    @cached_property
    def _upwards(self) -> list[tuple[Conditional, Quadratic]]:
        """For each level: its conditional, and the likelihood with its deviations integrated."""
        curvature, slope = self.likelihood
        likelihood, found = Quadratic(curvature, slope - times(curvature, self._means)), []
        for state in reversed(self.states):
            conditional = Conditional.of(likelihood, state.precision)
            found.append((conditional, above := conditional.integrated(likelihood)))
            if state is not self.states[0]:
                likelihood = Quadratic(*map(self.of_people, above))
        return found[::-1]


def _by_covariance(curvature: Floats, slope: Floats) -> Floats:
    slopes = slope.swapaxes(0, 1)
    return np.asarray((slopes @ slopes.mT - curvature.sum(axis=-1).transpose(2, 0, 1)) / 2)
