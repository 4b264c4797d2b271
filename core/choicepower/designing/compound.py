"""Several criteria, models or priors, as one compound criterion."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from choicepower.arrays import Floats, Indices, even_chunks
from choicepower.designing.evidence import PriorEvidence
from choicepower.errors import PluginError
from choicepower.interfaces.criterion import Criterion
from choicepower.interfaces.problems import Problems

type Tables = list[Floats]
"""Features or totals, one for each component."""

MOST_CELLS = 128_000_000
"""Of all candidates' features together: 512 MB."""
FEWEST_DRAWS = 64
"""A pool that leaves room for fewer draws from the prior than this is refused."""


class Component(NamedTuple):
    criterion: Criterion
    evidence: PriorEvidence


def _average(losses: Floats) -> Floats:
    return np.asarray(losses.mean(axis=0))


def total_of(
    total: Callable[[Floats], Floats], features: Floats, rows: Sequence[int] | Indices
) -> Floats:
    """In parts, so that the features of a large set are never copied whole."""
    rows = np.asarray(rows, np.intp)
    parts = even_chunks(max(len(rows), 1), 4096)
    return np.asarray(sum(total(features.take(rows[part], -1)) for part in parts))


@dataclass(frozen=True)
class CompoundCriterion:
    components: Sequence[Component]
    combine: Callable[[Floats], Floats] = _average
    """From losses with the components on the first axis."""
    sharing: int = 1

    @property
    def evidence(self) -> PriorEvidence:
        """Under the main model."""
        return self.components[0].evidence

    @property
    def width(self) -> int:
        """About how many numbers describe one problem at one draw."""
        return sum(evidence.width for _, evidence in self.components)

    @property
    def most_candidates(self) -> int:
        return MOST_CELLS // (FEWEST_DRAWS * self.width)

    def redrawn(self, draws: int, round: int, candidates: int) -> Self:
        """With fresh draws from the prior; fewer, if so many would not fit in memory."""
        # Variants of one model share the draws, each with its own part of them.
        draws = min(draws // self.sharing, MOST_CELLS // (candidates * self.width))
        fresh = [
            Component(c, replace(e, draws=draws, round=round * self.sharing + k % self.sharing))
            for k, (c, e) in enumerate(self.components)
        ]
        return replace(self, components=fresh)

    def at_stake_of(self, problems: Problems) -> Self:
        """People's sensitivity is stated per typical stake, which a design itself sets."""
        each = [(c, e, e.setup.suited_to(problems)) for c, e in self.components]
        moved = [
            Component(
                c,
                replace(e, setup=own, rival_setups=[x.suited_to(problems) for x in e.rival_setups]),
            )
            for c, e, own in each
        ]
        return replace(self, components=moved)

    def features(self, problems: Problems) -> Tables:
        tables = [criterion.features(evidence, problems) for criterion, evidence in self.components]
        for table, (criterion, _) in zip(tables, self.components, strict=True):
            if table.shape[-1] != len(problems):
                raise PluginError(
                    f"The criterion {criterion.name} must put problems on the last axis."
                )
        return tables

    def totals(self, features: Tables, rows: Sequence[int] | Indices) -> Tables:
        return [
            total_of(partial(criterion.total, evidence), table, rows)
            for (criterion, evidence), table in zip(self.components, features, strict=True)
        ]

    def loss(self, totals: Tables) -> float:
        pairs = zip(self.components, totals, strict=True)
        return float(self.combine(np.array([c.loss(e, total) for (c, e), total in pairs])))

    def losses(self, totals: Tables, features: Tables) -> Floats:
        each = zip(self.components, totals, features, strict=True)
        losses = self.combine(np.array([c.losses(e, total, x) for (c, e), total, x in each]))
        if not np.isfinite(losses).all():
            name = self.components[0].criterion.name
            raise PluginError(f"The criterion {name} gave NaN or infinity.")
        return losses
