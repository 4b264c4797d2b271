"""The answers in a table of choices. Its other columns are a problem's."""

from collections.abc import Sequence

import pandas as pd
import pandera.pandas as pa

from choicepower_schemas.columns import finite_number, row_check

LETTERS = ("a", "b")
COUNTS = ("a_count", "b_count")
RATES = ("a_rate", "b_rate")
MOST_ANSWERS = 1e9


def choice_schema() -> pa.DataFrameSchema:
    """Lower-case letters; an empty text is a missed answer."""
    known = pa.Check.isin(
        [*LETTERS, ""], error="is not a known choice; write A or B, or leave a missed answer empty"
    )
    return pa.DataFrameSchema({"choice": pa.Column(checks=known)})


def tally_schema(columns: Sequence[str]) -> pa.DataFrameSchema:
    share = pa.Check.in_range(0, 1, error="must be between 0 and 1; write 25% or 0.25")
    count = pa.Check(
        lambda cells: cells.between(0, MOST_ANSWERS) & (cells % 1 == 0),
        error="must be a whole number of answers; for shares, use a_rate and n",
    )
    return pa.DataFrameSchema(
        {column: finite_number(share if column in RATES else count) for column in columns},
        checks=row_check(RATES, _sum_to_one, "must sum to 1; correct them or give only one"),
    )


def _sum_to_one(rates: pd.DataFrame) -> "pd.Series[bool]":
    return (rates.sum(axis=1) - 1).abs() <= 0.011
