"""From a scaled difference in value to log-odds, without ever forming a probability near 1."""

import numpy as np

import choicepower as cp


def probit_log_odds(difference: cp.Floats) -> cp.Floats:
    from scipy.special import log_ndtr  # Slow to import, and the logit does without it.

    log_unlikely = log_ndtr(-np.abs(difference))
    log_odds: cp.Floats = np.copysign(np.log1p(-np.exp(log_unlikely)) - log_unlikely, difference)
    return log_odds


def with_lapses(log_odds: cp.Floats, lapse: cp.Floats) -> cp.Floats:
    """A coin toss with probability `lapse`, and the model's choice otherwise."""
    size = np.abs(log_odds)
    odds_against, half = np.exp(-size), lapse / 2
    with np.errstate(divide="ignore"):
        lapsing = np.log((1 - half + half * odds_against) / (half + (1 - half) * odds_against))
    # Without lapses the odds can underflow, and the log-odds stand as they are.
    return np.copysign(np.minimum(lapsing, size), log_odds)
