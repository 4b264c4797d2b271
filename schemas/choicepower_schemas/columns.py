"""Columns and checks that several schemas share."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import pandera.pandas as pa

LARGEST_OUTCOME = 1e15
"""Double precision holds every whole amount up to this exactly."""
AMOUNT = pa.Check.in_range(
    -LARGEST_OUTCOME, LARGEST_OUTCOME, error=f"must be within ±{LARGEST_OUTCOME:g}"
)
PROBABILITY = pa.Check.in_range(0, 1, error="must be between 0 and 1; write 25% or 0.25")
WHOLE = pa.Check(lambda cells: cells % 1 == 0, error="must be a whole number")
ZERO_OR_ONE = pa.Check.isin([0, 1], error="must be 0 or 1")


def finite_number(*checks: pa.Check, nullable: bool = False) -> pa.Column:
    finite = pa.Check(np.isfinite, error="must be a finite number")
    return pa.Column(float, [finite, *checks], nullable=nullable)


def row_check(
    columns: Sequence[str], passes: Callable[[pd.DataFrame], pd.Series[bool]], error: str
) -> pa.Check:
    """A check across some cells of a row. It is skipped if a column is missing altogether."""
    names = list(columns)

    def check(table: pd.DataFrame) -> pd.Series[bool] | bool:
        return passes(table[names]) if set(names) <= set(table.columns) else True

    return pa.Check(check, error=error, ignore_na=False, statistics={"columns": names})
