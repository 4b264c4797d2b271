"""Probability weighting functions, for probabilities strictly between 0 and 1.

Each takes log p and log(1 - p), which keep their digits at both ends.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

import choicepower as cp

GAMMA = cp.Parameter("gamma", (0, 1), (0, np.inf), delta=0.1, meaning="probability weighting")
ETA = cp.Parameter("eta", (0.5, 1.5), (0, np.inf), delta=0.1, meaning="elevation of the weights")


@dataclass(frozen=True)
class Weighting:
    function: Callable[..., cp.Floats]
    parameters: tuple[cp.Parameter, ...]


def linear(log_p: cp.Floats, log_q: cp.Floats) -> cp.Floats:
    return np.exp(log_p)


def prelec(
    log_p: cp.Floats, log_q: cp.Floats, gamma: cp.Floats, eta: cp.Floats | float = 1.0
) -> cp.Floats:
    """Prelec (1998): exp(-eta (-ln p)^gamma)."""
    return np.exp(-eta * np.exp(np.minimum(gamma * np.log(-log_p), 700)))


def tversky_kahneman(log_p: cp.Floats, log_q: cp.Floats, gamma: cp.Floats) -> cp.Floats:
    """Tversky & Kahneman (1992): p^gamma / (p^gamma + q^gamma)^(1 / gamma)."""
    gamma = np.maximum(gamma, 1e-100)  # The weights vanish in the limit; avoid dividing by 0.
    return np.exp(gamma * log_p - np.logaddexp(gamma * log_p, gamma * log_q) / gamma)


def goldstein_einhorn(
    log_p: cp.Floats, log_q: cp.Floats, gamma: cp.Floats, eta: cp.Floats
) -> cp.Floats:
    """Goldstein & Einhorn (1987): eta p^gamma / (eta p^gamma + q^gamma)."""
    odds = eta * np.exp(np.minimum(gamma * (log_p - log_q), 600))
    return odds / (1 + odds)


WEIGHTINGS: Mapping[str, Weighting] = {
    "prelec": Weighting(prelec, (GAMMA,)),
    "prelec2": Weighting(prelec, (GAMMA, ETA)),
    # Below a gamma of 0.279 this function is not monotone.
    "tversky-kahneman": Weighting(tversky_kahneman, (replace(GAMMA, prior=(0.28, 1)),)),
    "goldstein-einhorn": Weighting(goldstein_einhorn, (GAMMA, ETA)),
    "linear": Weighting(linear, ()),
}
