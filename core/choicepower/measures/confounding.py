"""Which parameters change the predictions in ways that others can imitate."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from choicepower.interfaces.arrays import Floats
from choicepower.measures.fisher import Sensitivity

EXACT = 1e-7
NEAR = 0.02
"""Confounded when the others imitate all but this share of a parameter's effect."""
LINKED = 0.05
RIDGE = 1e-11
FAVOURABLE = 0.9
"""Rank is read at this quantile of the draws: where predictions saturate it only seems lower."""


@dataclass(frozen=True)
class Confounding:
    parameters: tuple[str, ...]
    exact: bool
    """Whether no number of answers to these problems could separate them."""


def information_rank(sensitivity: Sensitivity) -> int:
    """The rank of the Fisher information at a favourable draw."""
    ranks = (np.linalg.eigvalsh(_correlation(sensitivity.directions)) > EXACT).sum(axis=1)
    return int(np.quantile(ranks, FAVOURABLE, method="higher"))


def find_confounding(sensitivity: Sensitivity, imprecise: Collection[str]) -> list[Confounding]:
    """Near confounding is harmless given enough problems, so only `imprecise` ones count for it."""
    names = sensitivity.names
    correlation = _correlation(sensitivity.directions)
    seen = np.diagonal(correlation, axis1=1, axis2=2).any(axis=0)
    precision = np.linalg.inv(correlation + RIDGE * np.eye(len(names)))
    unexplained = 1 / np.diagonal(precision, axis1=1, axis2=2)
    typical, favourable = np.quantile(unexplained, [0.5, FAVOURABLE], axis=0)
    linked = np.median(np.abs(_correlation(precision)), axis=0) > LINKED
    exact = seen & (favourable < EXACT)
    near = seen & ~exact & (typical < NEAR) & np.isin(names, list(imprecise))
    return [
        Confounding(tuple(names[k] for k in group), exact=members is exact)
        for members in (exact, near)
        for group in _connected(linked & np.outer(members, members))
    ]


def _correlation(matrices: Floats) -> Floats:
    scale = np.sqrt(np.abs(np.diagonal(matrices, axis1=1, axis2=2)))
    scale = np.where(scale > 0, scale, np.inf)
    correlation: Floats = matrices / scale[:, :, None] / scale[:, None, :]
    return correlation


def _connected(linked: np.typing.NDArray[np.bool_]) -> list[tuple[int, ...]]:
    reachable = np.linalg.matrix_power(linked, len(linked))
    groups = dict.fromkeys(tuple(np.flatnonzero(row).tolist()) for row in reachable)
    return [group for group in groups if len(group) > 1]
