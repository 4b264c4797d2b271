"""What a set as a whole must respect: quotas, and no near repeats."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from choicepower.interfaces.arrays import Arrays, Flags, Indices
from choicepower.interfaces.space import ProblemSpace


@dataclass(frozen=True)
class Rules:
    """Categories without a quota share the rest of `size`."""

    space: ProblemSpace
    quotas: Mapping[str, int]
    size: int

    @property
    def capacities(self) -> Indices:
        return np.array([*self.quotas.values(), self.size - sum(self.quotas.values())])

    def buckets(self, problems: Arrays) -> Indices:
        """Each problem's place in `capacities`."""
        named = list(self.quotas)
        places = [named.index(x) if x in named else len(named) for x in self.space.categories]
        return np.array(places)[self.space.categorise(problems)]

    def has_room(self, taken: Indices) -> Flags:
        """For each bucket, given those of the problems chosen so far."""
        return np.asarray(np.bincount(taken, minlength=len(self.capacities)) < self.capacities)

    def novel(self, problems: Arrays, rows: Indices, chosen: Sequence[int]) -> Flags:
        first, second = ({k: x[list(at)] for k, x in problems.items()} for at in (rows, chosen))
        if not chosen:
            return np.ones(len(rows), bool)
        return np.asarray(~self.space.alike(first, second).any(axis=1))
