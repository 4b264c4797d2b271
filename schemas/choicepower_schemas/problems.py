"""Tables of problems, one schema for each kind.

Gambles: `a_x1, a_p1, a_x2, a_p2, ..., b_x1, b_p1, ...`.
Delayed amounts: `a_amount, a_delay, b_amount, b_delay, ...`.
Ambiguous gambles: `a_amount, a_probability, a_ambiguity, b_amount, ...`.
Payoffs to oneself and another: `a_self, a_other, b_self, b_other, ...`.
"""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
import pandera.pandas as pa

from choicepower_schemas.columns import AMOUNT, PROBABILITY, ZERO_OR_ONE, finite_number, row_check

SUM_TOLERANCE = 1e-6
"""Allows probabilities that were stored in single precision, and no slip in typing them."""

_DELAY = pa.Check.in_range(0, 1e12, error="must be 0 for now, or a positive time from now")

DELAYS = pa.DataFrameSchema(
    {
        f"{option}_{name}": finite_number(check)
        for option in "ab"
        for name, check in (("amount", AMOUNT), ("delay", _DELAY))
    }
)

_HIDDEN = pa.Check.in_range(0, 1, error="must be between 0 and 1; write 50% or 0.5")

AMBIGUOUS_GAMBLES = pa.DataFrameSchema(
    {
        f"{option}_{name}": finite_number(check)
        for option in "ab"
        for name, check in {
            "amount": AMOUNT,
            "probability": PROBABILITY,
            "ambiguity": _HIDDEN,
        }.items()
    }
)

CONTEXTS = ("after_kind", "after_unkind")

SOCIAL_PAYOFFS = pa.DataFrameSchema(
    {
        **{
            f"{option}_{who}": finite_number(AMOUNT) for option in "ab" for who in ("self", "other")
        },
        **{name: pa.Column(float, ZERO_OR_ONE, required=False) for name in CONTEXTS},
    },
    checks=row_check(
        CONTEXTS, lambda acts: acts.sum(axis=1) <= 1, "an act is not both; set one of them to 0"
    ),
)


def gamble_schema(branches: Mapping[str, int]) -> pa.DataFrameSchema:
    """The schema of a table with this many branches for each option letter."""
    half_empty = "a cell is missing; give both the outcome and its probability, or neither"
    columns, checks = {}, []
    for option, count in branches.items():
        pairs = [(f"{option}_x{k}", f"{option}_p{k}") for k in range(1, count + 1)]
        for outcome, chance in pairs:
            columns[outcome] = pa.Column(float, AMOUNT, nullable=True)
            columns[chance] = pa.Column(float, PROBABILITY, nullable=True)
            checks.append(row_check((outcome, chance), _both_or_neither, half_empty))
        not_one = (
            f"the probabilities of option {option.upper()} must sum to 1; "
            f"list every branch, or if the rest is nothing add --map {option}_x{count + 1}=0"
        )
        checks.append(row_check([chance for _, chance in pairs], _sum_to_one, not_one))
    return pa.DataFrameSchema(columns, checks=checks)


def chance_range_check(option: str) -> pa.Check:
    """An ambiguous gamble's range of chances lies between 0 and 1."""

    def fits(pair: pd.DataFrame) -> pd.Series[bool]:
        middle, width = pair.to_numpy(float).T
        return pd.Series(~(np.abs(middle - 0.5) + width / 2 > 0.5 + SUM_TOLERANCE), pair.index)

    return row_check(
        (f"{option}_probability", f"{option}_ambiguity"),
        fits,
        "the range of chances reaches beyond 0 or 1; give its middle as the probability, and its "
        "width as the ambiguity",
    )


def task_columns(columns: Iterable[str]) -> dict[str, pa.Column]:
    """What a learning task has beside the columns of its gambles. Only `trials` is required."""
    count = pa.Check(
        lambda x: x.between(1, 1e9) & (x % 1 == 0), error="must be a whole number of trials, from 1"
    )
    label = pa.Check(lambda x: x.between(0, 1e9) & (x % 1 == 0), error="must be a whole number")
    deviation = pa.Check.in_range(0, 1e15, error="must be 0 or a positive standard deviation")
    checks = {"block": label, "stimulus": label, "forgone": ZERO_OR_ONE, "decks": ZERO_OR_ONE}
    paired = {"sd": deviation, "available": ZERO_OR_ONE}
    found = {x: checks.get(x) or paired.get(x[2:]) for x in columns}
    return {"trials": finite_number(count)} | {k: finite_number(x) for k, x in found.items() if x}


def _both_or_neither(pair: pd.DataFrame) -> pd.Series[bool]:
    return pd.Series(np.isnan(pair.to_numpy(float)).sum(axis=1) != 1, pair.index)


def _sum_to_one(chances: pd.DataFrame) -> pd.Series[bool]:
    sums = np.nansum(chances.to_numpy(float), axis=1)
    return pd.Series(np.abs(sums - 1) <= SUM_TOLERANCE, chances.index)
