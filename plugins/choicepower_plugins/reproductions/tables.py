"""The form of a reproduced table."""

from collections.abc import Iterable
from typing import Any

import pandas as pd


def side_by_side(rows: Iterable[tuple[Any, ...]], *labels: str) -> pd.DataFrame:
    """Each row holds two labels, a measure, our figure, its error and the paper's figure."""
    figures = ["ours", "error", "paper"]
    table = pd.DataFrame(list(rows), columns=[*labels, "measure", *figures])
    return table.astype(dict.fromkeys(figures, float))
