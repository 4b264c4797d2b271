"""Joint draws from a table, such as a pilot study's estimates."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

import choicepower as cp


@dataclass(frozen=True, eq=False)
class Draws(cp.JointPrior):
    """Every row is equally likely."""

    name = "draws"
    example = "a file or DataFrame with one column per parameter"

    columns: cp.Arrays

    @classmethod
    def from_spec(cls, spec: object, parameters: Sequence[cp.Parameter]) -> Self | None:
        if isinstance(spec, str) and not Path(spec).suffix[1:].isalpha():
            return None
        if not isinstance(spec, str | os.PathLike | pd.DataFrame):
            return None
        columns = cp.read_parameter_table(spec, parameters)
        # A fixed order makes the result independent of how the rows were sorted.
        order = np.lexsort(list(columns.values())[::-1])
        return cls({name: values[order] for name, values in columns.items()})

    @property
    def supports(self) -> Mapping[str, tuple[float, float]]:
        return {name: (float(x.min()), float(x.max())) for name, x in self.columns.items()}

    @property
    def dimensions(self) -> int:
        return 1

    @property
    def rows(self) -> int:
        return len(next(iter(self.columns.values())))

    def draw(self, unit: cp.Floats) -> cp.Arrays:
        rows = np.minimum((unit[:, 0] * self.rows).astype(int), self.rows - 1)
        return {name: values[rows] for name, values in self.columns.items()}

    def smoothed(self) -> cp.JointPrior:
        return SmoothedDraws(self.columns) if self.rows > 1 else self

    def to_spec(self) -> object:
        return {name: values.tolist() for name, values in self.columns.items()}

    def describe(self) -> str:
        digest = hashlib.sha256(np.array(list(self.columns.values())).tobytes()).hexdigest()
        return f"table({self.rows} rows, sha256 {digest[:8]})"


class SmoothedDraws(Draws):
    """The table's marginals, interpolated and joined by a Gaussian copula.

    Under the table itself, recognising which row a person is would reveal every parameter, even
    one that the problems cannot see.
    """

    @property
    def dimensions(self) -> int:
        return len(self.columns)

    def draw(self, unit: cp.Floats) -> cp.Arrays:
        from scipy.special import ndtr, ndtri  # Slow to import, and most priors do without it.

        scores = pd.DataFrame(ndtri(pd.DataFrame(dict(self.columns)).rank() / (self.rows + 1)))
        # One row's worth of independence keeps a short table from looking perfectly dependent.
        correlation = scores.corr().fillna(0).to_numpy() * self.rows / (self.rows + 1)
        np.fill_diagonal(correlation, 1)
        levels = ndtr(ndtri(unit) @ np.linalg.cholesky(correlation).T)
        return {
            name: np.quantile(values, level, method="hazen")
            for (name, values), level in zip(self.columns.items(), levels.T, strict=True)
        }

    def smoothed(self) -> cp.JointPrior:
        return self
