"""The figures of one parameter. Each `_error` is a numerical standard error; undefined is None."""

from dataclasses import dataclass
from typing import Literal

Verdict = Literal["very well", "well", "poorly", "not at all", "fixed"]


@dataclass(frozen=True)
class UnivariateFigures:
    upd: float
    upd_error: float
    prd: float | None
    prd_error: float | None


@dataclass(frozen=True)
class EffectFigures(UnivariateFigures):
    effect_bits: float
    effect_bits_error: float
    d_prime: float | None
    d_prime_error: float | None
    hit_rate: float | None
    hit_rate_error: float | None
    false_alarm_rate: float | None
    false_alarm_rate_error: float | None


@dataclass(frozen=True)
class ScreenedParameter(EffectFigures):
    """`spread` is the share of the prior's standard deviation that is left after the answers.

    `expected_error` is that spread in the parameter's own unit. `per_n` holds the figures of an
    average problem.
    """

    delta: float
    d_prime_reason: str | None
    spread: float | None
    spread_error: float | None
    expected_error: float | None
    seen: bool
    confounded_with: tuple[str, ...]
    verdict: Verdict
    reason: str
    per_n: EffectFigures


NEGATIVE_EFFECT = "the effect is negative: the shift offsets errors in the other parameters"
