"""What a fit searches: the free parameters' bounds, the fixed values, and the prior."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from choicepower.arrays import Arrays, Floats
from choicepower.errors import InputError
from choicepower.fitting import Bounds
from choicepower.interfaces.box import Box, Range
from choicepower.interfaces.model import Model, Nested, Parameter
from choicepower.interfaces.problems import Problems
from choicepower.limits import checked_number
from choicepower.modelling.population import Population
from choicepower.modelling.setup import Setup


@dataclass(frozen=True)
class ParameterSpace:
    model: Model
    box: Box
    fixed: Mapping[str, float]
    prior: Population

    def named(self, values: Floats) -> Arrays:
        """Every parameter of the model, given the free ones on the last axis."""
        held = {name: np.asarray(value, values.dtype) for name, value in self.fixed.items()}
        return held | {name: values[..., k] for k, name in enumerate(self.box.ranges)}

    def within(self, nested: Nested) -> ParameterSpace:
        """The space of a special case, with the same bounds and fixed values."""
        names = {each.name for each in nested.model.parameters}
        ranges = {name: each for name, each in self.box.ranges.items() if name in names}
        fixed = {name: value for name, value in self.fixed.items() if name in names}
        return ParameterSpace(nested.model, Box(ranges), fixed, Population(ranges))

    def embedded(self, nested: Nested, points: Floats) -> Floats:
        """That search's points as ours."""
        simpler = self.within(nested)
        values = dict(simpler.named(simpler.box.values(points)))
        for name, value in nested.values.items():
            values[name] = values[value] if isinstance(value, str) else np.asarray(value, float)
        columns = [np.broadcast_to(values[name], points.shape[:-1]) for name in self.box.ranges]
        return self.box.points(np.stack(columns, axis=-1))

    def prior_log_density(self, unit: Floats) -> Floats:
        """From how the prior stretches its uniform numbers. A `Range` is flat on its own scale."""
        count = unit.shape[1]
        if count != len(self.box):
            return np.full(len(unit), np.nan)
        unit = np.clip(unit, 1e-9, 1 - 1e-9)
        steps = 1e-3 * np.minimum(unit, 1 - unit)
        moved = unit + np.array([1, -1])[:, None, None, None] * np.eye(count)[:, None] * steps
        drawn = self.prior.draw(moved.reshape(-1, count))
        stated = [
            prior.position(drawn[name]) if isinstance(prior, Range) else drawn[name]
            for name, prior in self.prior.priors.items()
        ]
        up, down = np.reshape(np.transpose(stated), moved.shape)
        stretch = (up - down).swapaxes(0, 1) / steps[..., None]
        return np.asarray(-np.linalg.slogdet(stretch).logabsdet)


def parameter_space(
    setup: Setup, largest_outcome: float, bounds: Bounds | None, within_prior: Collection[str]
) -> ParameterSpace:
    """Bounds are the user's, else the prior's support for `within_prior`, else the model's wide
    ones. The prior is flat on the search scale unless it was given or supplied the bounds."""
    bounds = bounds or {}
    setup.require_free(bounds)
    declared = setup.model.bounds(largest_outcome)
    ranges, priors = {}, {}
    for name in setup.free:
        parameter, support = setup.parameters[name], setup.true.support(name)
        wide = declared.get(name) or _widened(parameter, setup)
        if name in bounds:
            low, high = _checked_bounds(parameter, bounds[name])
        elif name in within_prior:
            low, high = np.where(np.isfinite(support), support, wide).tolist()
        else:
            low, high = wide
        keeps_prior = name in setup.given or (name in within_prior and name not in bounds)
        if low >= high or (keeps_prior and (support[1] <= low or support[0] >= high)):
            raise InputError(f"The prior of {name} lies outside its bounds. Give wider --bounds.")
        ranges[name] = Range(low, high, parameter.logarithmic)
        priors[name] = setup.true.priors[name] if keeps_prior else ranges[name]
    return ParameterSpace(setup.model, Box(ranges), setup.fixed, Population(priors).smoothed())


def own_spaces(
    setup: Setup, seen: Iterable[Problems], bounds: Bounds | None
) -> list[ParameterSpace]:
    """One for each person, from the problems that they saw. Equal ones are the same object."""
    shared: dict[tuple[Range, ...], ParameterSpace] = {}

    @cache
    def space_for(largest_outcome: float) -> ParameterSpace:
        space = parameter_space(setup, largest_outcome, bounds, setup.given)
        return shared.setdefault(tuple(space.box.ranges.values()), space)

    # At two digits, people whose stakes differ still fall into few batches.
    return [space_for(float(f"{each.largest_outcome:.2g}")) for each in seen]


def checked_level(level: object) -> float:
    return checked_number("level", level, 0.5, 0.999)


def _widened(parameter: Parameter, setup: Setup) -> tuple[float, float]:
    """Three times the width of the model's own prior, within the domain."""
    low, high = Population.default(setup.model.parameters).usual_range(parameter.name)
    width = high - low or max(abs(low), 1)
    return max(low - width, parameter.domain[0]), min(high + width, parameter.domain[1])


def _checked_bounds(parameter: Parameter, written: Any) -> tuple[float, float]:
    name, (least, most) = parameter.name, parameter.domain
    try:
        low, high = map(float, written.split(":") if isinstance(written, str) else written)
    except TypeError, ValueError:
        raise InputError(f"The bounds of {name} are LOW:HIGH, not {written!r}.") from None
    if not (least <= low < high <= most and math.isfinite(high - low)):
        raise InputError(
            f"The bounds of {name} must be finite, with the low one first, and within its domain "
            f"[{least:g}, {most:g}]. To hold it at one value, fix it."
        )
    return low, high
