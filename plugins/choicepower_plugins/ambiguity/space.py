"""The ambiguous gambles that a design may use, and which of them dominate."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

import choicepower as cp
from choicepower_plugins.valuing import far_apart

SPANS = {"probability": cp.Span(0.05, 1, 0.05), "ambiguity": cp.Span(0, 1, 0.1)}
"""With these steps, both ends of a range of chances are multiples of 5%."""
ROUNDING = 1e-9


@dataclass(frozen=True)
class AmbiguitySpace(cp.ColumnSpace):
    """As in Levy et al.'s task, only option A of a new problem may be ambiguous."""

    categories = ("risky", "ambiguous")

    probability: cp.WrittenSpan | None = None
    ambiguity: cp.WrittenSpan | None = None
    allow_dominated: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.ambiguity and self.ambiguity.low > 0:
            raise cp.InputError(
                "The range of ambiguity must start at 0, which is that of a known chance. Write "
                f"it as ambiguity={self.ambiguity._replace(low=0)}."
            )

    def span(self, array: str) -> cp.Span | None:
        return SPANS.get(array)

    def categorise(self, problems: cp.Arrays) -> cp.Indices:
        return np.asarray(problems["ambiguity"].any(axis=1), np.intp)

    def checks(self, problems: cp.Arrays) -> Mapping[str, cp.Flags]:
        checks = dict(super().checks(problems))
        if not self.allow_dominated:
            table = at_least_as_good(problems)
            others = ~np.eye(table.shape[1], dtype=bool)
            checks["no dominated option"] = ~table[:, others].any(axis=1)
        return checks

    def random(self, count: int, rng: np.random.Generator) -> cp.Arrays:
        arrays = dict(super().random(count, rng))
        for name in SPANS:
            steps = rng.integers(*self._grid(name).in_steps, arrays[name].shape, endpoint=True)
            arrays[name] = self._on_grid(name, 1.0 * steps)
        # Half of the problems are only risky, since those tell utility from ambiguity.
        arrays["ambiguity"][rng.random(count) < 0.5] = 0
        return self._tidied(arrays)

    def neighbours(self, problems: cp.Arrays, rng: np.random.Generator) -> cp.Arrays:
        return self._tidied(super().neighbours(problems, rng))

    def catch_trials(self, count: int, rng: np.random.Generator) -> cp.Arrays:
        """A far higher amount at the same, highest chance."""
        amounts = far_apart(self.random(count, rng)["amount"].shape, self._grid("amount"), rng)
        return {
            "amount": self._on_grid("amount", amounts),
            "probability": self._on_grid("probability", np.full(amounts.shape, np.inf)),
            "ambiguity": np.zeros(amounts.shape),
        }

    def _tidied(self, problems: cp.Arrays) -> cp.Arrays:
        """A hidden chance lies around a half, where the model has been tested."""
        hidden = problems["ambiguity"].copy()
        hidden[:, 1:] = 0
        half = self._on_grid("probability", np.array(0.5 / (self._grid("probability").step or 1)))
        chances = np.where(hidden > 0, half, problems["probability"])
        return {**problems, "probability": chances, "ambiguity": hidden}


def chance_range(problems: cp.Arrays) -> tuple[cp.Floats, cp.Floats]:
    """The lowest and the highest that each option's chance can be."""
    middle, half = problems["probability"], problems["ambiguity"] / 2
    return (middle - half).round(12).clip(0, 1), (middle + half).round(12).clip(0, 1)


def at_least_as_good(problems: cp.Arrays) -> cp.Flags:
    """Of shape (problems, one option, another), whatever a person thinks of ambiguity."""
    low, high = (end[:, :, None] for end in chance_range(problems))
    x, hidden = problems["amount"][:, :, None] * (high > 0), high - low
    equally_hidden = np.abs(hidden - hidden.mT) < ROUNDING
    likelier = np.where(equally_hidden, low, low - hidden.mT) >= low.mT - ROUNDING
    # A gain is better if it is likelier, and a loss if it is less likely.
    better_odds = (x * x.mT <= 0) | np.where(x > 0, likelier, likelier.mT)
    return np.asarray((x >= x.mT) & better_odds)
