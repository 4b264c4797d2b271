"""The problems of an experiment, with their amounts written out."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from choicepower.data.problems import read_problems
from choicepower.data.tables import normal_name
from choicepower.designing.arrange import BLOCK
from choicepower.designing.candidates import SetConstraints
from choicepower.designing.catch_trials import new_catch_trials
from choicepower.errors import InputError
from choicepower.interfaces.display import Display, DisplayRow
from choicepower.interfaces.problems import Problems
from choicepower.modelling.catch_trials import CATCH, catch_column, catch_trials_in
from choicepower.registry.options import configure

MOST_DECIMALS = 10


@dataclass(frozen=True, eq=False)
class Stimuli:
    """A `numeric` problem asks for an amount instead of a choice."""

    problems: Problems
    units: Mapping[str, str]
    currency: str
    numeric: bool

    @property
    def options(self) -> int:
        return self.problems.kind.option_count(self.problems.arrays)

    @cached_property
    def amounts(self) -> list[float]:
        rows = (row for each in self._displays for row in rows_of(each))
        return sorted({row.amount for row in rows if not isinstance(row.amount, str)})

    @cached_property
    def displays(self) -> list[Display]:
        """With every amount as text."""
        written = in_currency(self.amounts, self.currency)

        def as_text(rows: Sequence[DisplayRow]) -> list[DisplayRow]:
            return [
                x if isinstance(x.amount, str) else replace(x, amount=written[x.amount])
                for x in rows
            ]

        return [
            replace(each, options=list(map(as_text, each.options)), context=as_text(each.context))
            for each in self._displays
        ]

    @property
    def can_change_sides(self) -> bool:
        """Options without rows of their own, as in accept or reject, are known by their place."""
        return not self.numeric and all(any(x.options) for x in self._displays)

    @cached_property
    def _displays(self) -> list[Display]:
        return self.problems.kind.display(self.problems.arrays, self.units)


def in_currency(amounts: Sequence[float], currency: str) -> dict[float, str]:
    """All with as many decimals as any of them needs."""
    exact = (
        k
        for k in range(MOST_DECIMALS)
        if np.allclose(np.round(amounts, k), amounts, rtol=1e-9, atol=0)
    )
    decimals, pattern = next(exact, MOST_DECIMALS), _pattern(currency)
    decimals += decimals == 1 and bool(currency)
    return {
        x: "\N{MINUS SIGN}" * (x < 0) + pattern.replace("{}", f"{abs(x):,.{decimals}f}")
        for x in amounts
    }


def rows_of(display: Display) -> list[DisplayRow]:
    return [*display.context, *(row for option in display.options for row in option)]


def in_words(rows: Sequence[DisplayRow], style: str) -> str:
    if style == "table":
        return ", ".join(f"{row.words}: {row.amount}" for row in rows)
    return ", ".join(f"{row.amount} {row.words}".strip() for row in rows)


def with_new_catch_trials(stimuli: Stimuli, count: int, seed: int) -> Stimuli:
    """They stay within the set's own amounts."""
    problems, kind = stimuli.problems, stimuli.problems.kind
    if stimuli.numeric or not stimuli.amounts or kind.keeps_samples:
        raise InputError("Catch trials cannot be made for these problems. Leave out --catch.")
    ends = min(stimuli.amounts[0], 0), max(stimuli.amounts[-1], 0)
    space = configure(kind.space(), {"outcomes": ends, "options": stimuli.options})
    made = new_catch_trials(SetConstraints(kind, space, {}, count, None), count, seed)
    names = (f"catch-{k}" for k in range(1, len(problems) + count + 1))
    ids = [x for x in names if x not in problems.ids][:count]
    column = catch_column(problems.extras) or CATCH
    # Through a table, since the two may differ in their number of branches.
    own = replace(problems, extras={}).to_frame()
    both = read_problems(pd.concat([own, made.to_frame().assign(problem=ids)]), kind)
    extras = {k: np.append(x.astype(object), [""] * count) for k, x in problems.extras.items()}
    if block := block_column(problems):
        extras[block][-count:] = np.resize(pd.unique(problems.extras[block]), count)
    extras[column] = np.append(catch_trials_in(problems), [True] * count).astype(int)
    return replace(
        stimuli, problems=replace(problems, ids=both.ids, arrays=both.arrays, extras=extras)
    )


def block_column(problems: Problems) -> str | None:
    return next((name for name in problems.extras if normal_name(name) == BLOCK), None)


def _pattern(currency: str) -> str:
    if "{}" in currency:
        return currency
    return f"{{}} {currency}" if re.search(r"[^\W\d]\.?$", currency) else f"{currency}{{}}"
