"""Sampling logs: `participant, problem, trial, option, outcome, choice`, a row per sample."""

from string import ascii_lowercase

import pandera.pandas as pa

from choicepower_schemas.columns import AMOUNT, finite_number

SAMPLE_COLUMNS = ("trial", "option", "outcome")
LOG_HEADER = "participant,problem,trial,option,outcome,choice"
SAMPLE_NUMBERS = pa.DataFrameSchema({"trial": finite_number(), "outcome": finite_number(AMOUNT)})


def letter_schema(column: str, optional: bool) -> pa.DataFrameSchema:
    """An option's letter, in lower case."""
    known = pa.Check.isin(
        [*ascii_lowercase, *[""] * optional], error="is not an option's letter; write A, B, ..."
    )
    return pa.DataFrameSchema({column: pa.Column(checks=known)})
