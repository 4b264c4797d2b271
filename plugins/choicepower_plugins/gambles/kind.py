"""Choices between gambles, with branches kept as the user gave them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from string import ascii_lowercase
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pandera.pandas as pa

import choicepower as cp
from choicepower_plugins.gambles import naming
from choicepower_plugins.gambles.implied import ask_about_sure_losses, complete
from choicepower_plugins.gambles.space import GambleSpace, dominant_option
from choicepower_plugins.wording import amount, percent
from choicepower_schemas.problems import gamble_schema

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

COLUMN = re.compile(r"([a-z])_[xp]([1-9][0-9]{0,8})")
MAX_BRANCHES = 100


class Gambles(cp.ProblemKind):
    """Arrays of shape (problems, options, branches): `outcomes`, `probabilities`, and `given`,
    which is False for an unused branch (whose outcome and probability are 0)."""

    name = "gambles"
    example_header = "problem,a_x1,a_p1,a_x2,a_p2,b_x1,b_p1,b_x2,b_p2"
    instructions = (
        "Each option shows the amounts that it can bring, and the chance of each. A longer bar "
        "means a higher chance. An amount with a minus sign is a loss."
    )

    def owns_column(self, column: str) -> bool:
        return COLUMN.fullmatch(column) is not None

    def resembles_column(self, column: str) -> bool:
        return naming.resembles_a_column(column)

    def is_typical_column(self, column: str) -> bool:
        return re.fullmatch(r"(\w+_)?(prob|probability|chance)", column) is not None

    def adapt(self, draft: cp.Draft) -> None:
        # A mapping that leaves out the first option only adds to what is recognised.
        stated = set(draft.mapped)
        if "a_x1" not in stated:
            naming.recognise(draft)
        if columns := list(filter(self.owns_column, draft.mapped)):
            complete(draft, _branch_counts(columns))
            if "b_x1" not in stated:
                ask_about_sure_losses(draft)

    def schema(self, columns: Sequence[str]) -> pa.DataFrameSchema:
        return gamble_schema(_branch_counts(columns))

    def to_arrays(self, table: pd.DataFrame) -> cp.Arrays:
        counts = _branch_counts(table.columns)
        shape = (len(table), len(counts), max(counts.values()))
        outcomes, chances = (
            table.reindex(columns=_columns(letter, *shape[1:])).to_numpy(float).reshape(shape)
            for letter in "xp"
        )
        return {
            "outcomes": np.nan_to_num(outcomes),
            "probabilities": np.nan_to_num(chances),
            "given": ~np.isnan(outcomes),
        }

    def to_table(self, arrays: cp.Arrays) -> pd.DataFrame:
        given = arrays["given"]
        columns = {}
        for option, branch in np.ndindex(given.shape[1:]):
            if given[:, option, branch:].any():
                for letter, name in (("x", "outcomes"), ("p", "probabilities")):
                    columns[f"{ascii_lowercase[option]}_{letter}{branch + 1}"] = np.where(
                        given[:, option, branch], arrays[name][:, option, branch], np.nan
                    )
        return pd.DataFrame(columns)

    def largest_outcome(self, arrays: cp.Arrays) -> float:
        return float(self.stakes(arrays).max())

    def stakes(self, arrays: cp.Arrays) -> cp.Floats:
        return np.asarray(
            np.abs(arrays["outcomes"] * (arrays["probabilities"] > 0)).max(axis=(1, 2))
        )

    def rescale(self, arrays: cp.Arrays, factor: float) -> cp.Arrays:
        return {**arrays, "outcomes": arrays["outcomes"] * factor}

    def describe(self, arrays: cp.Arrays, units: Mapping[str, str]) -> list[list[str]]:
        each = zip(arrays["outcomes"].tolist(), arrays["probabilities"].tolist(), strict=True)
        return [list(map(_worded, outcomes, chances, strict=True)) for outcomes, chances in each]

    def display(self, arrays: cp.Arrays, units: Mapping[str, str]) -> list[cp.Display]:
        each = zip(arrays["outcomes"].tolist(), arrays["probabilities"].tolist(), strict=True)
        return [cp.Display(list(map(_rows, x, p, strict=True)), style="lottery") for x, p in each]

    def dominant_option(self, arrays: cp.Arrays) -> cp.Indices:
        return dominant_option(arrays["outcomes"], arrays["probabilities"])

    def option_count(self, arrays: cp.Arrays) -> int:
        return int(arrays["outcomes"].shape[1])

    def from_samples(self, samples: cp.Samples) -> cp.Arrays:
        return of_counts(samples.instances.outcomes, samples.instances.counts)

    def strategy(self, options: int) -> SearchStrategy[cp.Arrays]:
        """With gains, losses, zeros, ties, sure amounts, and branches that cannot occur. The
        probabilities sum to 1 by construction."""
        from hypothesis import strategies as st

        amounts = st.integers(-100, 100) | st.integers(-10_000, 10_000).map(lambda k: k / 10)

        @st.composite
        def gambles(draw: st.DrawFn) -> cp.Arrays:
            shape = (draw(st.integers(1, 4)), options, draw(st.integers(2, 3)))
            outcomes, percents = np.zeros(shape), np.zeros(shape)
            for gamble in np.ndindex(shape[:2]):
                cuts = sorted(draw(st.lists(st.integers(0, 100), max_size=shape[2] - 1)))
                percents[gamble][: len(cuts) + 1] = np.diff([0, *cuts, 100])
                outcomes[gamble][: len(cuts) + 1] = [draw(amounts) for _ in range(len(cuts) + 1)]
            given = (percents > 0) | (outcomes != 0)
            return {"outcomes": outcomes, "probabilities": percents / 100, "given": given}

        return gambles()

    def space(self) -> cp.ProblemSpace:
        return GambleSpace()

    def with_options_in(self, arrays: cp.Arrays, order: cp.Indices) -> cp.Arrays:
        return {name: np.take_along_axis(x, order[..., None], 1) for name, x in arrays.items()}

    def moments(self, arrays: cp.Arrays) -> tuple[cp.Floats, cp.Floats]:
        outcomes, chances = arrays["outcomes"], arrays["probabilities"]
        mean = (chances * outcomes).sum(axis=-1)
        return mean, (chances * (outcomes - mean[..., None]) ** 2).sum(axis=-1)

    def can_show(self, arrays: cp.Arrays, samples: cp.Samples) -> cp.Flags:
        where = samples.sequence, samples.options
        same = np.isclose(arrays["outcomes"][where], samples.outcomes[:, None])
        return np.asarray((same & (arrays["probabilities"][where] > 0)).any(axis=-1))


def _worded(outcomes: list[float], chances: list[float]) -> str:
    *first, (last, _) = [(amount(x), p) for x, p in zip(outcomes, chances, strict=True) if p > 0]
    if not first:
        return f"{last} for sure"
    return ", ".join([*(f"{x} at {100 * p:.4g}%" for x, p in first), f"else {last}"])


def _rows(outcomes: list[float], chances: list[float]) -> list[cp.DisplayRow]:
    branches = [(x, p) for x, p in zip(outcomes, chances, strict=True) if p > 0]
    if len(branches) == 1:
        return [cp.DisplayRow(branches[0][0], "for sure", chance=1)]
    return [cp.DisplayRow(x, "with {} chance", percent(p), p) for x, p in branches]


def of_counts(outcomes: cp.Floats, counts: cp.Indices) -> cp.Arrays:
    """Gambles with these relative frequencies: the outcomes seen, from the highest."""
    order = np.lexsort((-outcomes, counts == 0))
    outcomes = np.take_along_axis(outcomes, order, -1)
    counts = np.take_along_axis(counts, order, -1)
    return {
        "outcomes": np.where(counts > 0, outcomes, 0),
        "probabilities": counts / counts.sum(axis=-1, keepdims=True),
        "given": counts > 0,
    }


def _branch_counts(columns: Iterable[str]) -> dict[str, int]:
    """Options run from A, and branches from 1, with no gaps; the schema reports any."""
    found = [(match[1], int(match[2])) for match in map(COLUMN.fullmatch, columns) if match]
    last = max(["a", *(option for option, _ in found)])
    counts = dict.fromkeys(ascii_lowercase[: ascii_lowercase.index(last) + 1], 1)
    for option, branch in found:
        counts[option] = max(counts[option], branch)
    if max(counts.values()) > MAX_BRANCHES:
        raise cp.InputError(f"An option has more than the limit of {MAX_BRANCHES} branches.")
    return counts


def _columns(letter: str, options: int, branches: int) -> list[str]:
    return [
        f"{option}_{letter}{branch + 1}"
        for option in ascii_lowercase[:options]
        for branch in range(branches)
    ]
