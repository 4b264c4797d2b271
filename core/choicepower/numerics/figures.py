"""From replicated integrals to the paper's figures, each with its numerical error.

Inputs are in bits, with replicates on the first axis. An undefined figure is NaN.
"""

import math

import numpy as np

from choicepower.arrays import Floats

ROUNDING = 1e-12
"""In bits. A smaller divergence is what rounding leaves of none."""
_erfc = np.vectorize(math.erfc, otypes=[float])


def without_rounding(replicates: Floats) -> Floats:
    return np.where((np.abs(replicates) < ROUNDING).all(axis=0), 0.0, replicates)


def estimate(name: str, replicates: Floats) -> dict[str, Floats]:
    return {name: replicates.mean(axis=0), f"{name}_error": standard_error(replicates)}


def standard_error(replicates: Floats) -> Floats:
    error: Floats = replicates.std(axis=0, ddof=1) / math.sqrt(len(replicates))
    return error


def reduced_discrimination(upd: Floats, alone: Floats) -> dict[str, Floats]:
    """Equation 8, never clamped. `alone` is the parameter's MPD with all others known."""
    total = alone.mean(axis=0)
    total = np.where(total > 0, total, np.nan)
    ratio = upd.mean(axis=0) / total
    error = standard_error(upd - ratio * alone) / total
    # With one free parameter the two are the same sum, up to rounding.
    return {"prd": np.round(1 - ratio, 12) + 0, "prd_error": np.round(error, 12)}


def signal_detection(effect: Floats) -> dict[str, Floats]:
    """Equation 10, and the rates of a threshold halfway between the two distributions."""
    bits, error = effect.mean(axis=0), standard_error(effect)
    bits = np.where(bits >= 0, bits, np.nan)
    # Half the width of the error's image, which stays finite where the root is steep.
    middle, low, high = (d_prime(x) for x in (bits, np.maximum(bits - error, 0), bits + error))
    false_alarms = _false_alarm_rate(middle)
    rate_error = (_false_alarm_rate(low) - _false_alarm_rate(high)) / 2
    return {
        "d_prime": middle,
        "d_prime_error": (high - low) / 2,
        "hit_rate": 1 - false_alarms,
        "hit_rate_error": rate_error,
        "false_alarm_rate": false_alarms,
        "false_alarm_rate_error": rate_error,
    }


def d_prime(bits: Floats) -> Floats:
    return np.asarray(np.sqrt(2 * math.log(2) * bits))


def _false_alarm_rate(distance: Floats) -> Floats:
    """The standard normal tail beyond half the distance."""
    rate: Floats = _erfc(distance / (2 * math.sqrt(2))) / 2
    return rate
