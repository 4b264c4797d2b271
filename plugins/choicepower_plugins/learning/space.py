"""The bandit tasks that a design may use."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import choicepower as cp
from choicepower_plugins.learning.tasks import Bandit, Chance, Options, OrNever

CHANCES = (0.9, 0.8, 0.7, 0.5, 0.3, 0.2, 0.1)
"""No outcome is certain, since people would then follow a rule and no longer average."""
WIN_OR_NOTHING, OPTIONS = cp.Span(0, 1), (2, 3, 4)
LENGTHS = (0, 6, 10, 15, 25, 50)
"""Of a run between reversals, and of a block. 0 is the whole task."""


@dataclass(frozen=True)
class BanditSpace(cp.TaskSpace):
    """A setting that is None is searched. The others would make it another sort of task."""

    outcomes: cp.WrittenSpan = WIN_OR_NOTHING
    forgone: bool = False
    options: Options | None = None
    best: Chance | None = None
    other: Chance | None = None
    reversal: OrNever | None = None
    block: OrNever | None = None

    def candidates(self, trials: int) -> Iterator[Bandit]:
        bests, others = (CHANCES if x is None else [x] for x in (self.best, self.other))
        searched = [k for k in LENGTHS if k < trials]
        reversals, blocks = (searched if x is None else [x] for x in (self.reversal, self.block))
        payoffs = self.outcomes.high, self.outcomes.low
        counts = OPTIONS if self.options is None else [self.options]
        for best, other, reversal, block, options in product(
            bests, others, reversals, blocks, counts
        ):
            if best > other and (self.reversal is not None or reversal < (block or trials)):
                yield Bandit(trials, best, other, reversal, block, options, *payoffs, self.forgone)
