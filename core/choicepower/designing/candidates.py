"""Problems that meet a design's constraints: new ones, or those of the user's pool."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from choicepower.arrays import Arrays, Flags, Floats, Indices, distinct_rows
from choicepower.designing import Filter
from choicepower.errors import InputError, require_among
from choicepower.interfaces.problems import ProblemKind, Problems
from choicepower.interfaces.space import ProblemSpace
from choicepower.limits import checked_number

BATCH = 8192
MOST_BATCHES = 40
"""Limits the time spent on constraints that few random problems meet."""
RECURRENCE = 3
"""In a new set, no amount or delay is in more than one problem in so many."""
SIMILAR_RATIO = 1.06
"""Amounts within about this factor count as one, or 99 and 100 would evade that rule."""
LEAST_SHARE = 1 / 30
"""Of a new set, for each sort of problem that can occur and has no quota. Among 30, each further
pair of a gain and a loss problem costs about 0.006 of reliability."""


@dataclass(frozen=True)
class SetConstraints:
    """Categories without a quota share the rest of `size`. `least` holds the fewest problems of
    each category in a new set; one from the user's own pool has no such rules of variety."""

    kind: ProblemKind
    space: ProblemSpace
    quotas: Mapping[str, int]
    size: int
    filter: Filter
    least: tuple[int, ...] = ()

    @property
    def capacities(self) -> Indices:
        return np.array([*self.quotas.values(), self.size - sum(self.quotas.values())])

    def buckets(self, problems: Arrays) -> Indices:
        """Each problem's place in `capacities`."""
        named = list(self.quotas)
        places = [named.index(x) if x in named else len(named) for x in self.space.categories]
        return np.array(places)[self.space.categorise(problems)]

    def has_room(self, taken: Indices) -> Flags:
        """For each bucket, given those of the problems chosen so far."""
        return np.asarray(np.bincount(taken, minlength=len(self.capacities)) < self.capacities)

    def novel(self, problems: Arrays, rows: Indices, chosen: Sequence[int]) -> Flags:
        first, second = ({k: x[list(at)] for k, x in problems.items()} for at in (rows, chosen))
        if not chosen:
            return np.ones(len(rows), bool)
        return np.asarray(~self.space.alike(first, second).any(axis=1))

    def with_variety(self, examples: Problems) -> Self:
        """`examples` show which categories can occur."""
        categories = self.space.categories
        found = np.bincount(self.space.categorise(examples.arrays), minlength=len(categories))
        wanted = (found > 0) & ~np.isin(categories, list(self.quotas))
        each = min(
            max(round(LEAST_SHARE * self.size), 1), self.capacities[-1] // max(wanted.sum(), 1)
        )
        return replace(self, least=tuple((wanted * each).tolist()))

    def monotony(self, problems: Arrays, rows: Indices, chosen: Sequence[int]) -> Indices:
        """For each row, how far adding it would break the rules of variety; 0 if not at all."""
        if not self.least:
            return np.zeros(len(rows), np.intp)
        both = {name: x[[*rows, *chosen]] for name, x in problems.items()}
        own, taken = np.split(self.space.categorise(both), [len(rows)])
        lacking = np.maximum(self.least - np.bincount(taken, minlength=len(self.least)), 0)
        free = ~np.isin(self.space.categories, list(self.quotas))
        full = lacking.sum() >= self.capacities[-1] - free[taken].sum()
        faults = 1000 * (full & free[own] & (lacking[own] == 0))
        for values in self.space.salient_values(both):
            labels = _labels(values)
            used = np.zeros((len(chosen), labels.max() + 1), bool)
            np.put_along_axis(used, labels[len(rows) :], True, axis=1)
            excess = np.maximum(used.sum(axis=0) + 1 - max(self.size // RECURRENCE, 1), 0)
            faults += (excess[labels[: len(rows)]] * (labels[: len(rows)] > 0)).max(axis=1)
        return np.asarray(faults)

    def joined(self, *parts: Arrays) -> Problems:
        arrays = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        return Problems("design", self.kind, ("",) * len(next(iter(arrays.values()))), arrays)

    def checks(self, problems: Problems) -> dict[str, Flags]:
        checks = dict(self.space.checks(problems.arrays))
        if self.filter is not None:
            checks["the filter"] = _passes(self.filter, problems)
        return checks

    def allowed(self, problems: Problems) -> Indices:
        checks = [np.ones(len(problems), bool), *self.checks(problems).values()]
        return np.flatnonzero(np.all(checks, axis=0))

    def random(self, count: int, rng: np.random.Generator) -> Problems:
        """Distinct, and with enough for each quota if they can be found."""
        capacities = self.capacities
        wanted = np.ceil(count * capacities / capacities.sum()).astype(int)
        found = self.joined(self.space.random(1, rng)).take(np.arange(0))
        for _ in range(MOST_BATCHES):
            batch = self.joined(self.space.random(BATCH, rng))
            found = self.joined(found.arrays, batch.take(self.allowed(batch)).arrays)
            if not len(found):
                continue
            first = distinct_rows(found.arrays.values())[0]
            buckets = self.buckets(found.arrays)[first]
            kept = [first[buckets == k][:most] for k, most in enumerate(wanted)]
            found = found.take(np.sort(np.concatenate(kept)))
            if len(found) == wanted.sum():
                break
        if not len(found):
            raise self.shortage(batch, [], "random problems")
        return found

    def shortage(self, tried: Problems, chosen: Indices | list[int], source: str) -> InputError:
        """What could be reached, and which constraints stood in the way."""
        checks = self.checks(tried)
        counts = np.bincount(self.buckets(tried.arrays)[chosen], minlength=len(self.capacities))
        labels = [*(f"{x} problems" for x in self.quotas), "others" if self.quotas else "problems"]
        short = [
            f"{found:,} of {wanted:,} {label}"
            for label, found, wanted in zip(labels, counts, self.capacities, strict=True)
            if found < wanted
        ]
        strict = [f"{x.mean():.1%} meet {name}" for name, x in checks.items() if not x.all()]
        why = f" Of the {source}, {'; '.join(strict)}." if strict else ""
        return InputError(
            f"The constraints allow only {' and '.join(short)} without near repeats.{why} "
            "Ask for fewer, or relax a constraint."
        )


def _labels(values: Floats) -> Indices:
    """0 for 0, and one label for sizes that are alike, wherever they lie within their decade."""
    sizes, steps = np.abs(values), round(math.log(10, SIMILAR_RATIO))
    bins = np.ceil(steps * np.log10(np.where(sizes > 0, sizes, 1)) - 1e-6)
    return np.asarray(np.where(sizes > 0, bins - bins.min() + 1, 0), np.intp)


def checked_quotas(
    given: Mapping[str, float], categories: tuple[str, ...], size: int
) -> dict[str, int]:
    """Counts; or, if any is a fraction, shares of the size."""
    for name, value in given.items():
        require_among("quota", name, categories)
        checked_number(f"The quota of {name}", value, 0, size)
    values = np.array(list(given.values()), float)
    if (values % 1).any():
        if values.max() > 1:
            raise InputError("Quotas are whole numbers of problems, or all shares from 0 to 1.")
        values = np.diff(np.round(np.cumsum([0, *values]) * size))
    whole = len(given) == len(categories)
    if values.sum() > size or (whole and values.sum() < size):
        raise InputError(
            f"The quotas come to {values.sum():g} problems, but the size is {size}. Make them agree"
            + (", or leave one out to take the rest." if whole else ".")
        )
    return dict(zip(given, values.astype(int).tolist(), strict=True))


def _passes(test: str | Callable[[pd.DataFrame], Any], problems: Problems) -> Flags:
    table = problems.to_frame()
    for column in problems.extras:
        with suppress(ValueError, TypeError):  # A file's extra columns are kept as text.
            table[column] = pd.to_numeric(table[column])
    try:
        passes = np.asarray(table.eval(test) if isinstance(test, str) else test(table))
    except Exception as error:  # It is the user's own code.
        columns = ", ".join(table.columns)
        raise InputError(f"The filter failed: {error}. The columns are {columns}.") from error
    if passes.dtype != bool or passes.shape != (len(problems),):
        raise InputError("The filter must be true or false for each problem, as a_x1 > 0 is.")
    return passes
