"""How estimates were made."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from immutabledict import immutabledict

from choicepower.inputs.search import Search
from choicepower.inputs.setup import Setup
from choicepower.interfaces.estimator import Estimator
from choicepower.registry.options import written_name
from choicepower.results.base import Settings


@dataclass(frozen=True)
class Method:
    """`prior` is the estimator's, and empty if it uses none."""

    estimator: str
    level: float
    bounds: Mapping[str, tuple[float, float]]
    prior: Mapping[str, str]

    @classmethod
    def of(cls, estimator: Estimator, search: Search, level: float) -> Self:
        bounds = {name: each.support for name, each in search.box.ranges.items()}
        prior = search.prior.describe() if estimator.uses_prior else {}
        return cls(written_name(estimator), level, immutabledict(bounds), immutabledict(prior))

    def describe(self) -> str:
        bounds = ", ".join(f"{k} {low:.3g} to {high:.3g}" for k, (low, high) in self.bounds.items())
        priors = ", ".join(f"{name} {prior}" for name, prior in self.prior.items())
        under = f", under {priors}" if priors else ""
        return (
            f"Estimator {self.estimator}{under}; {100 * self.level:g}% intervals. Bounds: {bounds}."
        )


def fitting_settings(setup: Setup, search: Search) -> Settings:
    """In a fit the model's own priors play no part, so only the fixed values are recorded."""
    settings = Settings.of(setup)
    fixed = immutabledict({name: settings.prior[name] for name in search.fixed})
    return replace(settings, prior=fixed, alt_prior=fixed)
