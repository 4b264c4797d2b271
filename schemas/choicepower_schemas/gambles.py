"""Problems between gambles: `a_x1, a_p1, a_x2, a_p2, ..., b_x1, b_p1, ...`."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import pandera.pandas as pa

from choicepower_schemas.columns import AMOUNT, row_check

SUM_TOLERANCE = 1e-6


def gamble_schema(branches: Mapping[str, int]) -> pa.DataFrameSchema:
    """The schema of a table with this many branches for each option letter."""
    probability = pa.Check.in_range(0, 1, error="must be between 0 and 1; write 25% or 0.25")
    columns, checks = {}, []
    for option, count in branches.items():
        pairs = [(f"{option}_x{k}", f"{option}_p{k}") for k in range(1, count + 1)]
        for outcome, chance in pairs:
            columns[outcome] = pa.Column(float, AMOUNT, nullable=True)
            columns[chance] = pa.Column(float, probability, nullable=True)
            checks.append(
                row_check(
                    (outcome, chance),
                    _both_or_neither,
                    "a cell is missing; give both the outcome and its probability, or neither",
                )
            )
        checks.append(
            row_check(
                [chance for _, chance in pairs],
                _sum_to_one,
                f"the probabilities of option {option.upper()} must sum to 1; "
                f"list every branch, or if the rest is nothing add --map {option}_x{count + 1}=0",
            )
        )
    return pa.DataFrameSchema(columns, checks=checks)


def _both_or_neither(pair: pd.DataFrame) -> "pd.Series[bool]":
    return pd.Series(np.isnan(pair.to_numpy(float)).sum(axis=1) != 1, pair.index)


def _sum_to_one(chances: pd.DataFrame) -> "pd.Series[bool]":
    sums = np.nansum(chances.to_numpy(float), axis=1)
    return pd.Series(np.abs(sums - 1) <= SUM_TOLERANCE, chances.index)
