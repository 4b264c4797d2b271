"""A regression of people's parameters on what is known about them, and its posterior draws."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from choicepower.arrays import Flags, Floats, Indices
from choicepower.interfaces.box import Range

NEAREST_BOUND = 1e-9
"""As a share of the bounds' width. A bound itself has an infinite logit."""


@dataclass(frozen=True)
class LinkScale:
    """The scale on which a parameter is normal among people. The logit is that of the parameter's
    place between its bounds. On the other scales, a value beyond a bound counts as that bound."""

    name: Literal["log", "logit", "identity"]
    bounds: Range

    def of(self, values: Floats) -> Floats:
        if self.name == "logit":
            place = self.bounds.position(values).clip(NEAREST_BOUND, 1 - NEAREST_BOUND)
            return np.log(place) - np.log1p(-place)
        return np.log(np.maximum(values, 1e-300)) if self.name == "log" else values

    def values(self, linked: Floats) -> Floats:
        if self.name == "logit":
            return self.bounds.quantile((1 + np.tanh(linked / 2)) / 2)
        free = np.exp(linked.clip(-80, 80)) if self.name == "log" else linked
        return free.clip(*self.bounds.support)

    def derivative(self, linked: Floats) -> Floats:
        if self.name == "logit":
            place = (1 + np.tanh(linked / 2)) / 2
            return np.asarray(self.bounds.derivative(place) * place * (1 - place))
        values = self.values(linked)
        inside = (self.bounds.low < values) & (values < self.bounds.high)
        return inside * (values if self.name == "log" else np.ones_like(values))


class Level(NamedTuple):
    """People, or the conditions within them, with the terms that are constant there.

    `design` is (members, terms). `widths` (terms, parameters) are the standard deviations of the
    coefficients' normal priors about 0, and a width of 0 leaves a coefficient out. `spreads` are
    the scales of the half-t priors on the standard deviations between members.
    """

    design: Floats
    widths: Floats
    spreads: Floats


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """A unit's parameters are the sum of each level's regression and normal deviation.

    All is in standard scores: on its scale, a parameter is `centre` plus `width` times its score.
    With one level each unit is a person. With two, `person` says whose each unit is, and rises.
    """

    scales: Mapping[str, LinkScale]
    centre: Floats
    width: Floats
    levels: tuple[Level, ...]
    person: Indices

    def linked(self, scores: Floats) -> Floats:
        """The parameters are on the last axis, here and below."""
        return self.centre + self.width * scores

    def values(self, scores: Floats) -> Floats:
        return self._each("values", self.linked(scores))

    def derivatives(self, scores: Floats) -> Floats:
        return self.width * self._each("derivative", self.linked(scores))

    def scores(self, values: Floats) -> Floats:
        return (self._each("of", values) - self.centre) / self.width

    def _each(self, method: str, table: Floats) -> Floats:
        scales = enumerate(self.scales.values())
        return np.stack([getattr(each, method)(table[..., k]) for k, each in scales], axis=-1)


class Convergence(NamedTuple):
    """Rank-normalised split R-hat, and the bulk and tail effective sample sizes."""

    r_hat: Floats
    bulk: Floats
    tail: Floats

    @property
    def reached(self) -> Flags:
        return (self.r_hat <= MOST_R_HAT) & (np.minimum(self.bulk, self.tail) >= LEAST_EFFECTIVE)


MOST_R_HAT, LEAST_EFFECTIVE = 1.01, 400
"""The limits that Vehtari, Gelman, Simpson, Carpenter & Bürkner (2021) recommend."""


@dataclass(frozen=True, eq=False)
class HierarchicalDraws:
    """What `sample_hierarchy` returns. Every array begins with the axes (chains, draws).

    Attributes:
        hierarchy: The model of the population. Its `values` turns the standard scores in these
            arrays into parameter values.
        units: Each unit's scores, on the further axes (units, parameters).
        coefficients: For people and then for any conditions within them, the regression's
            coefficients, on the further axes (terms, parameters).
        covariances: For the same levels, on the further axes (parameters, parameters).
        steps: The length of a chain after warm-up. Long chains keep only some of their draws.
        of_population, of_units: R-hat and the effective sample sizes, if they were checked.

    Examples:
        >>> import choicepower as cp
        >>> class Counting(cp.Estimator):
        ...     name, batch = "counting", None
        ...     def estimate(self, likelihood, level, rng):
        ...         draws = cp.sample_hierarchy(likelihood, 100, rng)
        ...         raise cp.InputError(f"The draws have the shape {draws.units.shape}.")
        >>> "(4, 100, 4, 2)" in repr(cp.check_estimator(Counting, examples=1))
        True
    """

    hierarchy: Hierarchy
    units: Floats
    coefficients: tuple[Floats, ...]
    covariances: tuple[Floats, ...]
    steps: int
    of_population: Mapping[str, Convergence] | None = None
    of_units: Convergence | None = None
