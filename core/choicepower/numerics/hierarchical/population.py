"""One level's coefficients and covariance, their prior, and their place in one free vector.

The covariance has Huang & Wand's (2013) prior, which makes standard deviations half-t and draws
correlations gently to 0. The vector holds the coefficients over their priors' widths, then the
standard deviations, then the entries of the Cholesky factor over their row's diagonal one. A
standard deviation is a softplus of its entry: its logarithm would have a long tail, which chains
cross slowly. The first axis of every array is the chain.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np

from choicepower.arrays import Floats, Indices
from choicepower.interfaces.hierarchy import Hierarchy, Level

FREEDOM = 6
"""Huang & Wand's nu. At 2, correlations would be uniform; more draws them gently to 0."""
LARGEST, SHARPNESS = 40, 4
"""The first limits the covariance's entries in the vector, which cuts next to none of the prior.
Below about its anchor over the second, a standard deviation falls exponentially with its entry."""
SMALLEST = -4
"""The least entry for a standard deviation, which is then 3e-8 of its anchor."""


@dataclass(frozen=True, eq=False)
class LevelState:
    level: Level
    anchors: Floats
    """A typical value of each standard deviation. Any would give the same posterior."""
    vector: Floats

    @classmethod
    def of(cls, level: Level, anchors: Floats, standardised: Floats, covariance: Floats) -> Self:
        factor = np.linalg.cholesky(covariance)
        below = (factor / np.linalg.diagonal(factor)[..., None])[:, *_below(len(anchors))]
        sizes = SHARPNESS * np.sqrt(np.linalg.diagonal(covariance)) / anchors
        entries = (sizes + np.log(-np.expm1(-sizes))) / SHARPNESS
        return cls(level, anchors, np.hstack([standardised, entries, below]))

    @property
    def count(self) -> int:
        return len(self.level.spreads)

    @property
    def standardised(self) -> Floats:
        return self.vector[:, : self.level.widths.size]

    @cached_property
    def coefficients(self) -> Floats:
        widths = self.level.widths
        return self.standardised.reshape(len(self.vector), *widths.shape) * widths

    @cached_property
    def means(self) -> Floats:
        """Of shape (parameters, chains, members)."""
        return np.asarray(self.coefficients.transpose(2, 0, 1) @ self.level.design.T)

    @cached_property
    def deviations(self) -> Floats:
        """The standard deviations between members."""
        return np.asarray(self.anchors * np.logaddexp(0, SHARPNESS * self._entries) / SHARPNESS)

    @cached_property
    def factor(self) -> Floats:
        return self._multiples * self._diagonal[..., None]

    @cached_property
    def covariance(self) -> Floats:
        return np.asarray(self.factor @ self.factor.mT)

    @cached_property
    def precision(self) -> Floats:
        inverse = np.linalg.inv(self.factor)
        return np.asarray(inverse.mT @ inverse)

    def energy(self, deviations: Floats) -> Floats:
        """Minus the log density of (parameters, ..., chains, members), but for its constant."""
        scaled = np.einsum("cij,j...cn->i...cn", self.precision, deviations)
        return np.asarray((scaled * deviations).sum(axis=0) / 2)

    def log_density(self, deviations: Floats) -> Floats:
        """Of the vector and of the members' deviations from their means."""
        powers = FREEDOM + self.count - 1 + len(self.level.design)
        terms = powers * np.log(self._diagonal) - np.log(self._growth)
        terms += (FREEDOM + self.count) / 2 * np.log(self._rates)
        energy = self.energy(deviations).sum(axis=-1) + (self.standardised**2).sum(axis=1) / 2
        own = self.vector[:, self.level.widths.size :]
        allowed = (np.abs(own).max(axis=1) < LARGEST) & (self._entries > SMALLEST).all(axis=1)
        return np.asarray(np.where(allowed, -terms.sum(axis=1) - energy, -np.inf))

    def gradient(self, by_means: Floats, by_covariance: Floats) -> Floats:
        """Of the log posterior, from those of the log-likelihood."""
        shares = FREEDOM * (FREEDOM + self.count) / 2 / self._rates
        by_covariance = by_covariance + (self.precision * shares[:, None]) @ self.precision
        by_factor = 2 * by_covariance @ self.factor
        by_logs = np.vecdot(by_factor, self.factor) - (FREEDOM + self.count - 1)
        by_entries = (by_logs - 1) * self._growth + SHARPNESS / (
            1 + np.exp(SHARPNESS * self._entries)
        )
        by_below = by_factor - self.factor * (by_logs / self.deviations**2)[..., None]
        by_below = (by_below * self._diagonal[..., None])[:, *_below(self.count)]
        by_terms = (by_means @ self.level.design).transpose(1, 2, 0) * self.level.widths
        by_terms = by_terms.reshape(self.standardised.shape) - self.standardised
        return np.hstack([by_terms, by_entries, by_below])

    def redrawn(self, totals: Floats, rng: np.random.Generator) -> Self:
        """A Gibbs step, given the members' means plus deviations, (parameters, chains, members)."""
        (count, chains, members), (design, widths, _) = totals.shape, self.level
        deviations = (totals - self.means).swapaxes(0, 1)
        inverse_scales = rng.gamma((FREEDOM + count) / 2, size=(chains, count)) / self._rates
        prior = 2 * FREEDOM * np.eye(count) * inverse_scales[:, None]
        normal = rng.standard_normal((chains, count, members + FREEDOM + count - 1))
        root = np.linalg.cholesky(np.linalg.inv(deviations @ deviations.mT + prior)) @ normal
        precision, size = root @ root.mT, widths.size
        information = np.einsum("ab,cij->caibj", design.T @ design, precision)
        information = information.reshape(chains, size, size) * np.outer(widths, widths)
        weighted = ((totals @ design).transpose(1, 2, 0) @ precision * widths).reshape(chains, size)
        shape = np.linalg.inv(np.linalg.cholesky(information + np.eye(size)))
        drawn = np.vecmat(np.matvec(shape, weighted) + rng.standard_normal((chains, size)), shape)
        return self.of(self.level, self.anchors, drawn, np.linalg.inv(precision))

    @cached_property
    def _entries(self) -> Floats:
        return self.vector[:, self.level.widths.size :][:, : self.count].clip(SMALLEST, LARGEST)

    @cached_property
    def _growth(self) -> Floats:
        """The derivative of each standard deviation's logarithm by its entry."""
        return self.anchors / (1 + np.exp(-SHARPNESS * self._entries)) / self.deviations

    @cached_property
    def _multiples(self) -> Floats:
        table = np.tile(np.eye(self.count), (len(self.vector), 1, 1))
        table[:, *_below(self.count)] = self.vector[:, self.level.widths.size + self.count :]
        return table.clip(-LARGEST, LARGEST)

    @cached_property
    def _diagonal(self) -> Floats:
        return np.asarray(self.deviations / np.sqrt(np.vecdot(self._multiples, self._multiples)))

    @cached_property
    def _rates(self) -> Floats:
        """Of the scales in Huang & Wand's prior, which are otherwise integrated out."""
        return np.asarray(FREEDOM * np.linalg.diagonal(self.precision) + self.level.spreads**-2)


def level_states(hierarchy: Hierarchy, anchors: Floats, vectors: Floats) -> list[LevelState]:
    """From (chains, all levels' vectors in a row)."""
    count = len(hierarchy.scales)
    first = hierarchy.levels[0].widths.size + count * (count + 1) // 2
    parts = vectors[:, :first], vectors[:, first:]
    return list(map(LevelState, hierarchy.levels, anchors, parts, strict=False))


@cache
def _below(count: int) -> tuple[Indices, Indices]:
    return np.tril_indices(count, -1)
