"""Logs of learning tasks: a row for each trial."""

import re
from collections.abc import Iterable

import pandera.pandas as pa

from choicepower_schemas.columns import AMOUNT, finite_number

TRIAL_HEADER = "participant,block,trial,choice,outcome"
FORGONE = re.compile(r"([a-z]_)?forgone")


def trial_schema(columns: Iterable[str]) -> pa.DataFrameSchema:
    """An outcome is empty where the person was not told it."""
    amounts = ["outcome", *filter(FORGONE.fullmatch, columns)]
    return pa.DataFrameSchema(
        {"trial": finite_number()} | {x: finite_number(AMOUNT, nullable=True) for x in amounts}
    )
