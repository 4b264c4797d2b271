"""The kind of problem that learning models read: what was sampled, in order."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pandera.pandas as pa

import choicepower as cp
from choicepower_schemas.samples import SAMPLE_COLUMNS, SAMPLE_NUMBERS

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy


class Histories(cp.ProblemKind):
    """`options` and `outcomes` have shape (problems, trials), with an option of -1 after the last
    sample. `unsampled`, of shape (problems, options), is the value of an option never seen."""

    name = "histories"
    example_header = "problem,trial,option,outcome"
    instructions = (
        "Each option is a lottery whose chances you are not told. You will first watch some draws "
        "from the options, one at a time, and then choose one."
    )

    def owns_column(self, column: str) -> bool:
        return column in SAMPLE_COLUMNS

    def schema(self, columns: Sequence[str]) -> pa.DataFrameSchema:
        return SAMPLE_NUMBERS

    def to_arrays(self, table: pd.DataFrame) -> cp.Arrays:
        options = table["option"].map(ascii_uppercase.index).to_numpy()
        count = max(options.max() + 1, 2)
        outcomes = table["outcome"].to_numpy(float)
        return self.from_samples(cp.Samples(np.bincount(table.index), options, outcomes, count))

    def to_table(self, arrays: cp.Arrays) -> pd.DataFrame:
        problem, trial = np.nonzero(used := arrays["options"] >= 0)
        letters = np.array(list(ascii_uppercase))[arrays["options"][used]]
        columns = {"trial": trial + 1, "option": letters, "outcome": arrays["outcomes"][used]}
        return pd.DataFrame(columns, problem)

    def largest_outcome(self, arrays: cp.Arrays) -> float:
        return float(self.stakes(arrays).max())

    def stakes(self, arrays: cp.Arrays) -> cp.Floats:
        return np.asarray(np.abs(arrays["outcomes"]).max(axis=1))

    def rescale(self, arrays: cp.Arrays, factor: float) -> cp.Arrays:
        return {**arrays, **{name: arrays[name] * factor for name in ("outcomes", "unsampled")}}

    def display(self, arrays: cp.Arrays, units: Mapping[str, str]) -> list[cp.Display]:
        def rows(seen: list[tuple[int, float]], option: int) -> list[cp.DisplayRow]:
            own = [(k, x) for k, (sampled, x) in enumerate(seen, 1) if sampled == option]
            return [cp.DisplayRow(x, "on draw {}", str(k)) for k, x in own]

        each = zip(arrays["options"].tolist(), arrays["outcomes"].tolist(), strict=True)
        sequences = [list(zip(options, outcomes, strict=True)) for options, outcomes in each]
        count = self.option_count(arrays)
        return [cp.Display([rows(x, k) for k in range(count)], style="sequence") for x in sequences]

    def option_count(self, arrays: cp.Arrays) -> int:
        return int(arrays["unsampled"].shape[1])

    def from_samples(self, samples: cp.Samples) -> cp.Arrays:
        used = np.arange(samples.lengths.max()) < samples.lengths[:, None]
        options, outcomes = np.full(used.shape, -1, np.int8), np.zeros(used.shape)
        options[used], outcomes[used] = samples.options, samples.outcomes
        unsampled = np.full((len(samples), samples.option_count), samples.unsampled)
        return {"options": options, "outcomes": outcomes, "unsampled": unsampled}

    def to_samples(self, arrays: cp.Arrays) -> cp.Samples:
        return samples_of(arrays)

    def strategy(self, options: int) -> SearchStrategy[cp.Arrays]:
        from hypothesis import strategies as st

        def of_sequences(sequences: list[list[tuple[int, int]]]) -> cp.Arrays:
            sampled, outcomes = np.concatenate(sequences).T
            lengths = np.array([len(sequence) for sequence in sequences])
            return self.from_samples(cp.Samples(lengths, sampled, 1.0 * outcomes, options))

        sample = st.tuples(st.integers(0, options - 1), st.sampled_from([0, 3, 4, -32, 100]))
        sequence = st.lists(sample, min_size=1, max_size=8)
        return st.lists(sequence, min_size=1, max_size=4).map(of_sequences)


def samples_of(arrays: cp.Arrays) -> cp.Samples:
    unsampled = arrays["unsampled"]
    return cp.Samples.of_rows(
        arrays["options"], arrays["outcomes"], unsampled.shape[1], float(unsampled[0, 0])
    )
