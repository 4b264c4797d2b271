"""Whether chains agree and have enough independent draws, by ArviZ's diagnostics."""

from collections.abc import Iterator

import numpy as np

from choicepower.arrays import Floats
from choicepower.interfaces.hierarchy import Convergence, HierarchicalDraws

LEVELS = ("between people", "within people")
TAILS = (0.05, 0.95)


def convergence_of(draws: Floats) -> Convergence:
    """Of each quantity in (chains, draws, ...)."""
    from arviz_stats.base import array_stats  # Slow to import.

    if not draws.size:
        return Convergence(*[np.empty(draws.shape[2:])] * 3)
    table = np.ascontiguousarray(np.moveaxis(draws, (0, 1), (-2, -1)), float)
    with np.errstate(all="ignore"):  # A chain that never moved has no variance.
        return Convergence(
            np.nan_to_num(array_stats.rhat(table, method="rank"), nan=np.inf, posinf=np.inf),
            np.nan_to_num(array_stats.ess(table, method="bulk")),
            np.nan_to_num(array_stats.ess(table, method="tail", prob=TAILS)),
        )


def deviations_and_correlations(covariances: Floats) -> tuple[Floats, Floats]:
    deviations = np.sqrt(np.linalg.diagonal(covariances))
    return deviations, covariances / deviations[..., None] / deviations[..., None, :]


def population_quantities(draws: HierarchicalDraws) -> Iterator[tuple[str, Floats]]:
    """The coefficients in the model, and each level's deviations and correlations."""
    levels = zip(draws.hierarchy.levels, draws.coefficients, strict=True)
    yield "medians and effects", np.dstack([x[:, :, level.widths > 0] for level, x in levels])
    for name, covariances in zip(LEVELS, draws.covariances, strict=False):
        deviations, correlations = deviations_and_correlations(covariances)
        yield f"standard deviations {name}", deviations
        if deviations.shape[-1] > 1:
            below = np.tri(deviations.shape[-1], k=-1, dtype=bool)
            yield f"correlations {name}", correlations[:, :, below]
