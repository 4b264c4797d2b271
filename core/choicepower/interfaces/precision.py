"""The normal approximation to the posterior, at many draws from the prior at once."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from choicepower.interfaces.arrays import Floats

CELLS = 60_000
"""Draws times problems in one pass, which then stays in the cache."""


@dataclass(frozen=True, eq=False)
class Precision:
    """Parameters are in units of their prior deviations.

    A problem's Fisher information is the sum of the outer products of its *factors*, which have
    shape (rank, draws, parameters, problems). A *total* is that sum over a set.
    """

    prior: Floats

    @staticmethod
    def total(factors: Floats) -> Floats:
        wide = factors.astype(float)
        return np.asarray((wide @ wide.mT).sum(axis=0))

    def variances(self, total: Floats) -> Floats:
        """Each parameter's posterior variance, averaged over the draws."""
        return np.asarray(np.diagonal(self._covariance(total), axis1=1, axis2=2).mean(axis=0))

    def log_determinant(self, total: Floats) -> float:
        """The mean over draws of the precision's, less the prior's."""
        own, prior = (np.linalg.slogdet(x).logabsdet for x in (self.prior + total, self.prior))
        return float(own.mean() - prior)

    def variances_with(self, total: Floats, factors: Floats, sign: int = 1) -> Floats:
        """Of shape (parameters, problems): with each problem added, or removed if `sign` is -1."""
        covariance = self._covariance(total)
        before = np.diagonal(covariance, axis1=1, axis2=2).mean(axis=0)[:, None]
        change = sum(
            np.einsum("djn,djn->jn", step, step)
            for step, _ in self._updates(covariance, factors, sign)
        )
        return np.asarray(np.maximum(before - sign * change / len(total), 1e-9 * before))

    def log_determinant_gains(self, total: Floats, factors: Floats) -> Floats:
        updates = self._updates(self._covariance(total), factors, 1)
        return np.asarray(sum(np.log(ratio).sum(axis=0) for _, ratio in updates) / len(total))

    def _covariance(self, total: Floats) -> Floats:
        return np.linalg.inv(self.prior + total)

    def _updates(
        self, covariance: Floats, factors: Floats, sign: int
    ) -> Iterator[tuple[Floats, Floats]]:
        """Sherman and Morrison's, one factor after another: a step whose outer product the
        covariance loses, and the ratio by which the precision's determinant grows."""
        together = max(CELLS // factors.shape[-1], 1)
        for start in range(0, len(covariance), together):
            draws = slice(start, start + together)
            own, earlier = covariance[draws].astype(factors.dtype), list[Floats]()
            for factor in factors[:, draws]:
                step = own @ factor
                for other in earlier:
                    step -= sign * other * _dot(other, factor)[:, None]
                ratio = 1 + sign * np.maximum(_dot(step, factor), 0)
                step /= np.sqrt(np.maximum(ratio, 1e-9))[:, None]
                earlier.append(step)
                yield step, ratio


def _dot(left: Floats, right: Floats) -> Floats:
    return np.asarray(np.einsum("djn,djn->dn", left, right))
