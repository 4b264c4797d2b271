"""Which parameters change the predictions in ways that others can imitate."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from choicepower.interfaces.arrays import Flags, Floats, Indices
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


def information_rank(directions: Floats) -> Indices:
    """The rank of the Fisher information, given `Sensitivity.directions` for one or more sets."""
    ranks = (np.linalg.eigvalsh(_correlation(directions)) > EXACT).sum(axis=-1)
    return np.asarray(np.quantile(ranks, FAVOURABLE, axis=-1, method="higher"))


def exactly_confounded(directions: Floats) -> Flags:
    return _imitated(directions, FAVOURABLE, EXACT)


def find_confounding(sensitivity: Sensitivity, imprecise: Collection[str]) -> list[Confounding]:
    """Near confounding is harmless given enough problems, so only `imprecise` ones count for it."""
    names, directions = sensitivity.names, sensitivity.directions
    linked = np.median(np.abs(_correlation(_precision(directions))), axis=0) > LINKED
    exact = exactly_confounded(directions)
    near = ~exact & _imitated(directions, 0.5, NEAR) & np.isin(names, list(imprecise))
    return [
        Confounding(tuple(names[k] for k in group), exact=members is exact)
        for members in (exact, near)
        for group in _connected(linked & np.outer(members, members))
    ]


def _imitated(directions: Floats, quantile: float, share: float) -> Flags:
    unexplained = 1 / _diagonal(_precision(directions))
    seen = _diagonal(directions).any(axis=-2)
    return np.asarray(seen & (np.quantile(unexplained, quantile, axis=-2) < share))


def _precision(directions: Floats) -> Floats:
    return np.linalg.inv(_correlation(directions) + RIDGE * np.eye(directions.shape[-1]))


def _diagonal(matrices: Floats) -> Floats:
    return np.diagonal(matrices, axis1=-2, axis2=-1)


def _correlation(matrices: Floats) -> Floats:
    scale = np.sqrt(np.abs(_diagonal(matrices)))
    scale = np.where(scale > 0, scale, np.inf)
    correlation: Floats = matrices / scale[..., :, None] / scale[..., None, :]
    return correlation


def _connected(linked: Flags) -> list[tuple[int, ...]]:
    reachable = np.linalg.matrix_power(linked, len(linked))
    groups = dict.fromkeys(tuple(np.flatnonzero(row).tolist()) for row in reachable)
    return [group for group in groups if len(group) > 1]
