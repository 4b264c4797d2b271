"""The answers in a table of choices. Its other columns are a problem's."""

from collections.abc import Sequence
from functools import partial
from string import ascii_lowercase

import pandas as pd
import pandera.pandas as pa

from choicepower_schemas.columns import AMOUNT, PROBABILITY, finite_number, row_check

MOST_ANSWERS = 1e9
ROUNDING = 0.0055
"""Of one rate printed to two places, 0.005, with a little to spare."""

NUMERIC_ANSWERS = pa.DataFrameSchema({"answer": finite_number(AMOUNT, nullable=True)})


def choice_schema(options: int = 2) -> pa.DataFrameSchema:
    """Lower-case letters; an empty text is a missed answer."""
    *first, last = letters = list(ascii_lowercase[:options])
    written = f"{', '.join(first).upper()} or {last.upper()}"
    known = pa.Check.isin(
        [*letters, ""],
        error=f"is not a known choice; write {written}, or leave a missed answer empty",
    )
    return pa.DataFrameSchema({"choice": pa.Column(checks=known)})


def tally_schema(columns: Sequence[str], options: int = 2) -> pa.DataFrameSchema:
    """Counts, or `n` with the rates of all options or of all but one."""
    rates = [column for column in columns if column.endswith("_rate")]
    count = pa.Check(
        lambda cells: cells.between(0, MOST_ANSWERS) & (cells % 1 == 0),
        error="must be a whole number of answers; for shares, use a_rate and n",
    )
    adds_up = row_check(
        rates, partial(_add_up, options), "must sum to 1; correct them or leave one column out"
    )
    return pa.DataFrameSchema(
        {column: finite_number(PROBABILITY if column in rates else count) for column in columns},
        checks=[adds_up] * (len(rates) > 1),
    )


def _add_up(options: int, rates: pd.DataFrame) -> pd.Series[bool]:
    excess = rates.sum(axis=1) - 1
    return (excess.abs() if rates.shape[1] == options else excess) <= ROUNDING * options
