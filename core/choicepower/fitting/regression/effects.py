"""What a hierarchical fit's draws say about effects, groups, variation and convergence."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from immutabledict import immutabledict

from choicepower.arrays import Flags, Floats, Indices
from choicepower.fitting.regression.design import EffectsDesign
from choicepower.interfaces.hierarchy import Convergence, HierarchicalDraws
from choicepower.numerics.hierarchical.convergence import deviations_and_correlations

WEAK = 0.5
"""An effect is weakly identified if its posterior is wider than this share of its prior, which then
holds a quarter of what is known about it."""


@dataclass(frozen=True)
class Summary:
    """A posterior median and a central interval."""

    estimate: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Effect:
    """`estimate`, the posterior mean, and its error and interval are on the parameter's `scale`.

    `ratio` is the factor on the parameter, for a log scale. `difference` is the change, in the
    parameter's own unit, for a median person of the reference groups. `standardised` is in standard
    deviations between people, and for a number per standard deviation of that. `flag` is weak, or
    else unseen or confounded, and then there are no figures.
    """

    meaning: str
    scale: str
    flag: str | None
    estimate: float | None = None
    standard_error: float | None = None
    interval: tuple[float, float] | None = None
    probability_positive: float | None = None
    ratio: Summary | None = None
    difference: Summary | None = None
    standardised: Summary | None = None


@dataclass(frozen=True)
class Variation:
    """Standard deviations on the parameter's `scale`, of what the effects leave unexplained.
    `test_retest` is the correlation of a person's true values in two conditions."""

    scale: str
    between_people: Summary
    within_people: Summary | None
    test_retest: Summary | None


@dataclass(frozen=True)
class WorstConvergence:
    r_hat: float
    ess_bulk: float
    ess_tail: float

    @classmethod
    def of(cls, each: Convergence) -> Self:
        return cls(float(each.r_hat.max()), float(each.bulk.min()), float(each.tail.min()))


@dataclass(frozen=True)
class Diagnostics:
    """The worst rank-normalised R-hat and effective sample size (ESS), over everything and for each
    sort of quantity. Each chain took `steps` after warm-up, and kept `draws` of them."""

    converged: bool
    max_r_hat: float
    min_ess: float
    chains: int
    steps: int
    draws: int
    quantities: Mapping[str, WorstConvergence]

    @classmethod
    def of(cls, draws: HierarchicalDraws) -> Self | None:
        if not (draws.of_population and draws.of_units):
            return None
        every = {**draws.of_population, "people's own parameters": draws.of_units}
        worst = {name: WorstConvergence.of(x) for name, x in every.items()}
        return cls(
            converged=all(x.reached.all() for x in every.values()),
            max_r_hat=max(x.r_hat for x in worst.values()),
            min_ess=min(min(x.ess_bulk, x.ess_tail) for x in worst.values()),
            chains=len(draws.units),
            steps=draws.steps,
            draws=draws.units.shape[1],
            quantities=immutabledict(worst),
        )


@dataclass(frozen=True, eq=False)
class RegressionDraws:
    """The draws on each parameter's scale. `unseen` and `hidden` are (units, parameters)."""

    draws: HierarchicalDraws
    design: EffectsDesign | None
    unseen: Flags
    hidden: Flags
    level: float

    def effects(self) -> Iterator[tuple[str, Mapping[str, Effect]]]:
        if (design := self.design) is None or not design.terms:
            return
        for k, name in self.shown(hidden_too=True):
            if self._widths[1, k]:
                terms = {x.name: self._effect(name, k, j) for j, x in enumerate(design.terms, 1)}
                yield name, immutabledict(terms)

    def groups(self) -> Iterator[tuple[str, Mapping[str, Summary | None]]]:
        """Each group's median person, in the parameters' own units."""
        if (design := self.design) is None or len(design.groups) < 2:
            return
        for label, row in zip(design.groups, design.group_rows, strict=True):
            values = self.draws.hierarchy.values(row @ self._coefficients)
            medians = {
                name: self._summary(values[..., k]) if self.is_estimable(row, k) else None
                for k, name in self.shown()
            }
            yield label, immutabledict(medians)

    def variation(self) -> Iterator[tuple[str, Variation]]:
        scales, (between, *rest) = self.draws.hierarchy.scales, self.deviations
        for k, name in self.shown():
            within = retest = None
            if rest:
                within = self._summary(rest[0][..., k])
                retest = self._summary((between**2 / (between**2 + rest[0] ** 2))[..., k])
            yield name, Variation(scales[name].name, self._summary(between[..., k]), within, retest)

    def shown(self, hidden_too: bool = False) -> list[tuple[int, str]]:
        names = enumerate(self.draws.hierarchy.scales)
        return [(k, name) for k, name in names if hidden_too or not self.hidden[:, k].all()]

    def is_estimable(self, row: Floats, parameter: int) -> bool:
        """Whether the units whose answers reveal the parameter determine this sum of terms."""
        assert self.design is not None
        used = self._widths[:, parameter] > 0
        seen = self.design.regression.columns[~self.hidden[:, parameter]][:, used]
        return bool(
            np.allclose(row[used] @ np.linalg.pinv(seen, rtol=1e-8) @ seen, row[used], atol=1e-6)
        )

    @cached_property
    def medians(self) -> Floats:
        """Of everyone: the values with each term at its mean."""
        return self.draws.hierarchy.values(self.draws.coefficients[0][:, :, 0])

    @cached_property
    def slopes(self) -> Floats:
        """Per unit of each term, on the axes (chains, draws, terms, parameters)."""
        assert self.design is not None
        scaled = self._coefficients[:, :, 1:] * self.draws.hierarchy.width
        return np.asarray(scaled / self.design.spans[:, None])

    @cached_property
    def deviations(self) -> list[Floats]:
        width = self.draws.hierarchy.width
        return [width * deviations_and_correlations(x)[0] for x in self.draws.covariances]

    def _effect(self, name: str, k: int, j: int) -> Effect:
        assert self.design is not None
        design, hierarchy = self.design, self.draws.hierarchy
        term, scale, slope = design.terms[j - 1], hierarchy.scales[name], self.slopes[..., j - 1, k]
        if not self.is_estimable(np.eye(len(design.reference))[j], k):
            unseen = self.unseen[self.hidden[:, k], k].all()
            return Effect(term.meaning, scale.name, "unseen" if unseen else "confounded")
        base = hierarchy.linked(design.reference @ self._coefficients)[..., k]
        difference = self._summary(scale.values(base + slope) - scale.values(base))
        column = design.regression.columns[:, j]
        step = design.spans[j - 1] / 2 if len(np.unique(column)) > 2 else 1
        spread = np.sqrt(sum(x[..., k] ** 2 for x in self.deviations))
        weak = self._coefficients[..., j, k].std() > WEAK * self._widths[j, k]
        return Effect(
            term.meaning,
            scale.name,
            "weak" if weak else None,
            estimate=float(slope.mean()),
            standard_error=float(slope.std()),
            interval=self._summary(slope).interval,
            probability_positive=float((slope > 0).mean()),
            ratio=self._summary(np.exp(slope.clip(-600, 600))) if scale.name == "log" else None,
            difference=difference if term.is_simple else None,
            standardised=self._summary(step * slope / spread),
        )

    def _summary(self, draws: Floats) -> Summary:
        shares = [0.5 - self.level / 2, 0.5, 0.5 + self.level / 2]
        low, median, high = np.quantile(draws, shares).tolist()
        return Summary(median, (low, high))

    @cached_property
    def _order(self) -> Indices:
        """From the levels' terms in a row to the formula's order."""
        within = self.design.regression.within if self.design else (False,)
        return np.argsort(np.argsort(within, kind="stable"))

    @cached_property
    def _coefficients(self) -> Floats:
        return np.concatenate(self.draws.coefficients, axis=2)[:, :, self._order]

    @cached_property
    def _widths(self) -> Floats:
        return np.asarray(np.vstack([x.widths for x in self.draws.hierarchy.levels])[self._order])
