"""Random pairs of two-outcome gambles, in whole amounts and whole percents."""

from typing import Literal

import numpy as np
import pandas as pd

import choicepower as cp
from choicepower_plugins.gambles.dominance import has_dominant_option
from choicepower_plugins.gambles.kind import Gambles

Domain = Literal["gains", "losses", "mixed", "risky-safe"]
BATCH = 1024


def random_gambles(
    domain: Domain, size: int, largest: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Problems without a dominant option. A larger set begins with the smaller one."""
    batches, count = [], 0
    while count < size:
        outcomes, probabilities = _candidates(domain, largest, rng)
        keep = ~has_dominant_option(outcomes, probabilities)
        batches.append((outcomes[keep], probabilities[keep]))
        count += int(keep.sum())
    outcomes, probabilities = (np.concatenate(part)[:size] for part in zip(*batches, strict=True))
    arrays = {"outcomes": outcomes, "probabilities": probabilities, "given": probabilities > 0}
    return Gambles().to_table(arrays)


def _candidates(
    domain: Domain, largest: int, rng: np.random.Generator
) -> tuple[cp.Floats, cp.Floats]:
    least = 1 if domain == "mixed" else 0
    outcomes = rng.integers(least, largest, (BATCH, 2, 2), endpoint=True)
    percent = rng.integers(1, 100, (BATCH, 2))
    if domain == "losses":
        outcomes *= -1
    elif domain == "mixed":
        outcomes[..., 1] *= -1
    elif domain == "risky-safe":
        percent[:, 1] = 100
    return outcomes.astype(float), np.stack([percent, 100 - percent], axis=-1) / 100
