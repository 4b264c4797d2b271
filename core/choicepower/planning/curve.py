"""Power against the number of people."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from choicepower.arrays import Floats


class PowerCurve(NamedTuple):
    people: Sequence[int]
    power: Floats
    error: Floats

    def needed(self, wanted: float, errors: float = 0) -> int | None:
        """The fewest people a group, with the curve moved by this many standard errors."""
        monotone = np.maximum.accumulate(self.power + errors * self.error)
        if monotone[-1] < wanted:
            return None
        above = int(np.searchsorted(monotone, wanted))
        near = slice(max(above - 1, 0), above + 1)
        return math.ceil(np.interp(wanted, monotone[near], self.people[near]) - 1e-9)
