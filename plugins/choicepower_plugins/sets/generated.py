"""Seeded random sets."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
import pandas as pd
from pydantic import Field

import choicepower as cp
from choicepower_plugins.gambles.random import Domain, random_gambles


@dataclass(frozen=True)
class Generated(cp.DecisionSet):
    kind = "gambles"
    domain: ClassVar[Domain]

    size: Annotated[int, Field(ge=1, le=1_000_000)] = 100
    largest: Annotated[int, Field(ge=2, le=10**12)] = 100
    seed: Annotated[int, Field(ge=0)] = 0

    def table(self) -> pd.DataFrame:
        return random_gambles(
            self.domain, self.size, self.largest, np.random.default_rng(self.seed)
        )


class RandomGains(Generated):
    name = "random-gains"
    summary = "Random pairs of two-outcome gains (options: size, largest, seed)"
    domain = "gains"


class RandomLosses(Generated):
    name = "random-losses"
    summary = "Random pairs of two-outcome losses (options: size, largest, seed)"
    domain = "losses"


class RandomMixed(Generated):
    name = "random-mixed"
    summary = "Random pairs of gambles with one gain and one loss (options: size, largest, seed)"
    domain = "mixed"


class RandomRiskySafe(Generated):
    name = "random-risky-safe"
    summary = "Random two-outcome gains against a sure amount (options: size, largest, seed)"
    domain = "risky-safe"


SETS = (RandomGains, RandomLosses, RandomMixed, RandomRiskySafe)
