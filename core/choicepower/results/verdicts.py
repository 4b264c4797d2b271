"""The rule behind "recovered well", "poorly" and "not at all".

The paper's d' asks whether a shift in one parameter changes the answers. It can be high when
other parameters imitate that shift, so a good grade also needs a small posterior spread.
"""

from collections.abc import Sequence
from typing import NamedTuple

from choicepower.measures.joint import IMPRECISE
from choicepower.results.parameters import Verdict
from choicepower.results.text import listed


class Grade(NamedTuple):
    verdict: Verdict
    d_prime: float
    spread: float


GRADES = (Grade("very well", 6, 0.25), Grade("well", 4, IMPRECISE))
NOTHING_LEARNED = 0.95


def judge(
    seen: bool, d_prime: float | None, spread: float | None, confounded_with: Sequence[str]
) -> tuple[Verdict, str]:
    """The verdict and its reason."""
    if not seen:
        return "not at all", "no problem depends on it"
    if spread is None:
        return "fixed", "the true prior holds it at one value"
    confounded = [f"confounded with {listed(confounded_with)}"] if confounded_with else []
    if spread >= NOTHING_LEARNED:
        return "not at all", "; ".join(["the answers barely narrow its prior", *confounded])
    for grade in GRADES:
        if not confounded and (d_prime or 0) >= grade.d_prime and spread <= grade.spread:
            return grade.verdict, f"d' reaches {grade.d_prime}; spread within {grade.spread:.0%}"
    least = GRADES[-1]
    weak = [f"d' below {least.d_prime}"] if (d_prime or 0) < least.d_prime else []
    wide = [f"spread above {least.spread:.0%}"] if spread > least.spread else []
    return "poorly", "; ".join([*weak, *wide, *confounded])
