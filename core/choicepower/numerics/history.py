"""Recorded trials, laid out so that a model steps through all people and blocks at once."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from choicepower.arrays import Arrays, Flags, Floats, Indices
from choicepower.interfaces.learning import Trial
from choicepower.limits import require_memory

UNAVAILABLE = 700
"""An option that is not on offer gets a utility this far below the best, and so no chance."""


@dataclass(frozen=True, eq=False)
class History:
    """Implements `Feedback`. Arrays have the shape (steps, [options,] sequences, *people).

    `place`, of shape (trials, *people), finds each wanted trial among the steps and sequences. A
    sequence that is shorter than the longest runs on into other rows, which are never wanted.
    """

    options: int
    choice: Indices
    outcome: Floats
    forgone: Floats | None
    available: Flags | None
    place: Indices
    dtype: Any = np.float64

    @classmethod
    def of(cls, arrays: Arrays, options: int, rows: Indices) -> Self:
        """`rows` of a set of `Trials` has the shape (people, trials)."""
        steps, count = arrays["step"][rows], len(arrays["step"])
        people = np.arange(len(rows))[:, None]
        keys, inverse = np.unique(people * count + rows - steps, return_inverse=True)
        owner, first = np.divmod(keys, count)
        sequence = np.arange(len(keys)) - np.searchsorted(owner, owner)
        starts = np.zeros((sequence.max() + 1, len(rows)), np.intp)
        starts[sequence, owner] = first
        size = 8.0 * (2 + options) * starts.size * (steps.max() + 1)
        require_memory(size, "Blocks of such unequal lengths", "Fit the long ones by themselves.")
        cells = np.minimum(starts + np.arange(steps.max() + 1)[:, None, None], count - 1)
        forgone, available = (
            np.ascontiguousarray(np.moveaxis(arrays[k][cells], -1, 1)) if k in arrays else None
            for k in ("forgone", "available")
        )
        place = (steps * len(starts) + sequence[inverse].reshape(rows.shape)).T
        place = place[:, :1] if (place == place[:, :1]).all() else place
        choice: Any = arrays["choice"][cells].astype(np.int8)
        return cls(options, choice, arrays["outcome"][cells], forgone, available, place)

    @property
    def people(self) -> tuple[int, ...]:
        return self.choice.shape[2:]

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.choice), self.options, *self.choice.shape[1:]

    def of_people(self, people: Indices) -> Self:
        """Their numbers may repeat, and have any shape."""
        # A table that is the same for all has one column, which the others then broadcast against.
        anyone = np.zeros([1] * people.ndim, np.intp)
        changed: dict[str, Any] = {
            k: x.take(anyone if k == "place" and x.shape[-1] == 1 else people, axis=-1)
            for k, x in self._tables.items()
        }
        return replace(self, **changed)

    def for_batch(self, axes: int, dtype: Any) -> Self:
        """With as many axes for the people as the parameters have."""
        new = (1,) * (axes - len(self.people))
        changed: dict[str, Any] = {
            k: x.reshape(*x.shape[: -len(self.people)], *new, *x.shape[-len(self.people) :])
            for k, x in self._tables.items()
        }
        return replace(self, **changed, dtype=dtype)

    def offered(self, number: int, utilities: Floats) -> Floats:
        return utilities if self.available is None else among(self.available[number], utilities)

    def trial(self, number: int, utilities: Floats) -> Trial:
        chosen, outcome, seen, outcomes = self._feedback
        return Trial(chosen[number], outcome[number], seen[number], outcomes[number], number)

    def arranged(self, table: Floats) -> Floats:
        table, place = table.reshape(-1, *table.shape[2:]), self.place
        if place.size > len(place):
            return np.take_along_axis(
                table, np.expand_dims(place, tuple(range(place.ndim, table.ndim))), 0
            )
        in_order = len(table) == len(place) and (place.ravel() == np.arange(len(place))).all()
        return table if in_order else table[place.ravel()]

    @property
    def _tables(self) -> dict[str, Any]:
        names = ("choice", "outcome", "forgone", "available", "place")
        return {k: x for k in names if (x := getattr(self, k)) is not None}

    @cached_property
    def _feedback(self) -> tuple[Floats, Floats, Floats, Floats]:
        return feedback_of(self.choice, self.outcome, self.forgone, self.options, self.dtype)


def feedback_of(
    choice: Indices, outcome: Floats, forgone: Floats | None, options: int, dtype: Any
) -> tuple[Floats, Floats, Floats, Floats]:
    """The arrays of a `Trial`, for all steps at once."""
    picked = choice[:, None] == np.arange(options, dtype=np.int8).reshape(
        -1, *[1] * (choice.ndim - 1)
    )
    chosen, hidden = picked.astype(dtype), np.isnan(outcome)
    paid = (np.where(hidden, 0, outcome) if hidden.any() else outcome).astype(dtype, copy=False)
    if forgone is None:
        seen = chosen * ~hidden[:, None] if hidden.any() else chosen
        return chosen, paid, seen, np.broadcast_to(paid[:, None], chosen.shape)
    outcomes = np.where(picked, outcome[:, None], forgone)
    return chosen, paid, (~np.isnan(outcomes)).astype(dtype), np.nan_to_num(outcomes).astype(dtype)


def among(available: Flags, utilities: Floats) -> Floats:
    best = np.where(available, utilities, -np.inf).max(axis=0)
    return np.where(available, utilities, best - UNAVAILABLE)
