"""The gambles that a design may use."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field, FiniteFloat

import choicepower as cp
from choicepower_plugins.valuing import only_best
from choicepower_schemas.columns import LARGEST_OUTCOME

NEAR_OUTCOME, NEAR_CHANCE = 0.1, 0.05
"""Problems are alike if no outcome differs by over this share of the largest, and no probability by
over this much."""
PROBABILITY_STEP = 0.05
"""Of new problems. Such round probabilities cost no reliability."""
SMALLEST_STAKES = 4
"""In steps. Smaller stakes would leave an option too few distinct outcomes."""


def _ends(written: Any) -> Any:
    return written.split(":") if isinstance(written, str) else written


@dataclass(frozen=True)
class GambleSpace(cp.ProblemSpace):
    categories = ("gain", "loss", "mixed")

    outcomes: Annotated[tuple[FiniteFloat, FiniteFloat], BeforeValidator(_ends)] | None = None
    outcome_step: Annotated[FiniteFloat, Field(ge=1e-9)] | None = None
    probability_step: Annotated[float, Field(ge=1e-6, le=0.5)] | None = None
    branches: Annotated[int, Field(ge=2, le=10)] | None = None
    sure: bool = False
    """Whether one option of every problem is a sure amount. In new problems it is the last."""
    max_payout: FiniteFloat | None = None
    """No option's expected value is above this."""
    allow_dominated: bool = False
    options: Annotated[int, Field(ge=1, le=10)] | None = None

    def __post_init__(self) -> None:
        ends = self.outcomes
        if ends and not -LARGEST_OUTCOME <= ends[0] < ends[1] <= LARGEST_OUTCOME:
            raise cp.InputError(
                f"outcomes are LOW:HIGH, the low one first, within ±{LARGEST_OUTCOME:g}."
            )
        if abs(self._parts * (self.probability_step or PROBABILITY_STEP) - 1) > 1e-3:
            raise cp.InputError("probability_step must divide 1, as 0.01, 0.05 and 0.25 do.")

    def categorise(self, problems: cp.Arrays) -> cp.Indices:
        amounts = problems["outcomes"] * (problems["probabilities"] > 0)
        gains, losses = (amounts > 0).any(axis=(1, 2)), (amounts < 0).any(axis=(1, 2))
        return np.asarray(losses * (1 + gains))

    def salient_values(self, problems: cp.Arrays) -> list[cp.Floats]:
        amounts = problems["outcomes"] * (problems["probabilities"] > 0)
        return [amounts.reshape(len(amounts), -1)]

    def catch_trials(self, count: int, rng: np.random.Generator) -> cp.Arrays:
        """The same chances in every option, with all amounts of one far above the others'."""
        (low, high), shape = self._range, (count, self.options or 2, self.branches or 2)
        low, better = (
            max(low, 0) if high > 2 * shape[2] else low,
            rng.integers(shape[1], size=count),
        )
        places = rng.uniform(0, 0.3, shape) + 0.7 * np.eye(shape[1])[better][..., None]
        chances = np.broadcast_to(rng.dirichlet([3] * shape[2], (count, 1)), shape)
        return self._tidied(np.round(low + (high - low) * -np.sort(-places)), chances)

    def checks(self, problems: cp.Arrays) -> Mapping[str, cp.Flags]:
        outcomes, chances = problems["outcomes"], problems["probabilities"]
        used, checks = chances > 0, dict[str, Any]()
        counts = _distinct_outcomes(outcomes, used)
        if self.outcomes:
            inside = (self.outcomes[0] <= outcomes) & (outcomes <= self.outcomes[1])
            checks["the range of outcomes"] = (inside | ~used).all(axis=(1, 2))
        for name, values, step in (
            ("the outcome step", outcomes * used, self.outcome_step),
            ("the probability step", chances, self.probability_step and 1 / self._parts),
        ):
            if step:
                steps = values / step
                checks[name] = (np.abs(steps - np.round(steps)) < 1e-6).all(axis=(1, 2))
        if self.branches:
            checks["the number of outcomes"] = (counts <= self.branches).all(axis=1)
        if self.options:
            checks["the number of options"] = np.full(len(used), used.shape[1] == self.options)
        if self.sure:
            checks["the sure option"] = (counts == 1).any(axis=1)
        if self.max_payout is not None:
            expected = (outcomes * chances).sum(axis=-1)
            checks["the cap on payout"] = expected.max(axis=1) <= self.max_payout
        if not self.allow_dominated:
            checks["no dominated option"] = ~has_dominant_option(outcomes, chances)
        return checks

    def random(self, count: int, rng: np.random.Generator) -> cp.Arrays:
        """Stakes of every size: small ones reveal how noisy people are, and large ones the rest."""
        low, high = self._range
        shape, nearest = (count, self.options or 2, self.branches or 2), min(max(0, low), high)
        reach = max(high - nearest, nearest - low)
        least = min(SMALLEST_STAKES, reach)
        stakes = least * (2 * reach / least) ** rng.random((count, 1, 1))
        sides = rng.choice([1, -1, 0] if low < 0 < high else [1 if low >= 0 else -1], (count, 1, 1))
        sides = np.where(sides, sides, rng.choice([1, -1], shape))
        room = np.minimum(stakes, np.where(sides > 0, high - nearest, nearest - low))
        # Clipping puts some outcomes at each end, and a Dirichlet below 1 favours uneven chances.
        steps = nearest + sides * np.round(room * rng.uniform(-0.2, 1.1, shape).clip(0, 1))
        return self._tidied(steps, rng.dirichlet([0.7] * shape[2], shape[:2]))

    def neighbours(self, problems: cp.Arrays, rng: np.random.Generator) -> cp.Arrays:
        steps, chances = problems["outcomes"] / self._step, problems["probabilities"]
        count = len(steps)
        # Moves of every size from 3% to 100%, in 40% of the cells and 30% of the problems' stakes.
        sizes = np.exp(rng.uniform(math.log(0.03), math.log(1), (count, 1, 1)))
        moves = rng.normal(size=(2, *steps.shape)) * sizes * (rng.random((2, *steps.shape)) < 0.4)
        stakes = np.exp(rng.normal(size=(count, 1, 1)) * sizes * (rng.random((count, 1, 1)) < 0.3))
        steps = np.round(steps * stakes + moves[0] * (np.abs(steps) + 2))
        return self._tidied(steps, np.maximum(chances, 1e-9) * np.exp(2 * moves[1]))

    def alike(self, first: cp.Arrays, second: cp.Arrays) -> cp.Flags:
        (x, p), (y, q) = (_ranked(each) for each in (first, second))
        x, p = x[:, None], p[:, None]
        largest = np.maximum(*(np.abs(z).max(axis=(-2, -1), keepdims=True) for z in (x, y)))
        near_x, near_p = NEAR_OUTCOME * largest, NEAR_CHANCE + 1e-9
        close = [
            np.all((np.abs(x - y[:, [k]]) <= near_x) & (np.abs(p - q[:, [k]]) <= near_p), -1)
            for k in range(y.shape[1])
        ]
        return cp.each_has_a_twin(np.stack(close, axis=-1))

    @property
    def _step(self) -> float:
        return self.outcome_step or cp.Span(*self.outcomes or (0, 100)).round_step

    @property
    def _parts(self) -> int:
        return round(1 / (self.probability_step or PROBABILITY_STEP))

    @property
    def _range(self) -> tuple[int, int]:
        """In steps."""
        if not self.outcomes:
            raise cp.InputError("Give the range of outcomes, as --outcomes=-100:100, or a pool.")
        (low, high), branches = cp.Span(*self.outcomes, self._step).in_steps, self.branches or 2
        if (most := max(min(high - low + 1, self._parts), 0)) < branches:
            raise cp.InputError(
                f"With these steps an option can have at most {most} "
                f"outcomes, not {branches}. Use finer steps, or a wider range."
            )
        if self.max_payout is not None and self.max_payout <= low * self._step:
            raise cp.InputError(
                f"Every gamble pays more than the lowest outcome, {low * self._step:g}, so "
                f"max_payout must be above that, not {self.max_payout:g}."
            )
        return low, high

    def _tidied(self, steps: cp.Floats, weights: cp.Floats) -> cp.Arrays:
        """On the grid, from the highest outcome."""
        low, high = self._range
        branches = steps.shape[-1]
        order = np.argsort(-steps, axis=-1, kind="stable")
        if self.sure:
            order[:, -1] = 0
        steps, weights = (np.take_along_axis(x, order, -1) for x in (steps, weights))
        # Each outcome is at least a step below the last, and each branch has at least one part.
        gaps = np.arange(branches)
        within = np.clip(steps + gaps, low + branches - 1, high)
        spaced = np.minimum.accumulate(within, axis=-1) - gaps
        shares = np.cumsum(weights, axis=-1) / weights.sum(axis=-1, keepdims=True)
        ends = np.clip(np.round(shares * self._parts) - gaps - 1, 0, self._parts - branches)
        parts = np.diff(np.maximum.accumulate(ends, axis=-1) + gaps + 1, prepend=0)
        if self.sure:
            parts[:, -1] = self._parts * (gaps == 0)
            spaced[:, -1] = np.clip(steps[:, -1], low, high) * (gaps == 0)
        return {
            "outcomes": np.round(spaced * self._step, 10) + 0,
            "probabilities": parts / self._parts,
            "given": parts > 0,
        }


def _distinct_outcomes(outcomes: cp.Floats, used: cp.Flags) -> cp.Indices:
    ranked = np.sort(np.where(used, outcomes, np.nan))
    return np.asarray(1 + (np.diff(ranked) > 0).sum(axis=-1))


def _ranked(problems: cp.Arrays) -> tuple[cp.Floats, cp.Floats]:
    chances = problems["probabilities"]
    outcomes = problems["outcomes"] * (chances > 0)
    order = np.lexsort((outcomes, chances == 0))
    return np.take_along_axis(outcomes, order, -1), np.take_along_axis(chances, order, -1)


def has_dominant_option(outcomes: cp.Floats, probabilities: cp.Floats) -> cp.Flags:
    """Whether one gamble is at least as likely as another to reach every amount."""
    different = ~np.eye(outcomes.shape[1], dtype=bool)
    return np.asarray(_at_least_as_good(outcomes, probabilities)[:, different].any(axis=1))


def dominant_option(outcomes: cp.Floats, probabilities: cp.Floats) -> cp.Indices:
    return only_best(_at_least_as_good(outcomes, probabilities))


def _at_least_as_good(outcomes: cp.Floats, probabilities: cp.Floats) -> cp.Flags:
    """Of shape (problems, one option, another)."""
    amounts = outcomes.reshape(len(outcomes), 1, -1)
    reach = np.zeros((*outcomes.shape[:2], amounts.shape[-1]))
    for branch in range(outcomes.shape[-1]):
        reach += probabilities[..., branch, None] * (outcomes[..., branch, None] >= amounts)
    return np.asarray((reach[:, :, None] - reach[:, None] > -5e-13).all(axis=-1))
