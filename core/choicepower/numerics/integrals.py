"""What an integration rule is asked for, and what it returns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from choicepower.arrays import Floats
from choicepower.interfaces.model import Parameter
from choicepower.parallel.checkpoint import serialisable


@dataclass(frozen=True)
class Request:
    """MPD for each subset; UPD for each of `targets`; effect sizes for none or all of those."""

    subsets: tuple[frozenset[str], ...]
    targets: tuple[str, ...]
    deltas: Mapping[str, float]


@serialisable
class Integrals(NamedTuple):
    """One replicate's figures in nats: one array over problems for each item of the request."""

    mpd: Sequence[Floats]
    upd: Sequence[Floats]
    effect: Sequence[Floats]
    floored: Floats

    @staticmethod
    def mean_of(parts: Iterable[Integrals]) -> Integrals:
        return Integrals(*(np.mean(figure, axis=0) for figure in zip(*parts, strict=True)))


def shifted(values: Floats, delta: float, parameter: Parameter) -> Floats:
    """Up by delta, which may leave the prior; down instead where it would leave the domain."""
    return np.where(values + delta <= parameter.domain[1], values + delta, values - delta)
