"""The intertemporal choice heuristic of Ericson, White, Laibson & Cohen (2015).

Nothing is discounted. The log-odds of waiting are a weighted sum of the absolute and the relative
differences between the two options, in amount and in delay.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import choicepower as cp
from choicepower_plugins.discounting.delay_unit import WithDelayUnit
from choicepower_plugins.populations import Priors, WithPopulations, rescaled, studies
from choicepower_plugins.valuing import CURVE_POINTS

AMOUNT = cp.Parameter(
    "beta_xa",
    (0, 0.1),
    meaning="weight of the difference in amount",
    depends_on_unit=True,
    revealed_by="problems with both small and large amounts",
)
AMOUNT_PER_STAKE = replace(
    AMOUNT,
    name="beta_xa_per_stake",
    meaning="weight of the difference in amount, counted in typical stakes",
    depends_on_unit=False,
)
LARGEST_WEIGHT = 50
"""In log-odds, for a term whose size is about 1."""


@dataclass(frozen=True)
class ITCH(WithDelayUnit, WithPopulations, cp.Formula):
    name = "itch"
    citation = "Ericson, White, Laibson & Cohen, 2015"
    returns = "log-odds"
    declared = (
        cp.Parameter(
            "beta_i",
            (-3, 3),
            meaning="bias towards the later option",
            revealed_by="problems in which both options are delayed",
        ),
        replace(AMOUNT, per_stake=cp.PerStake(AMOUNT_PER_STAKE)),
        cp.Parameter("beta_xr", (0, 6), meaning="weight of the relative difference in amount"),
        cp.Parameter("beta_ta", (-0.1, 0), meaning="weight of the difference in delay"),
        cp.Parameter(
            "beta_tr",
            (-2, 0),
            meaning="weight of the relative difference in delay",
            revealed_by="problems in which both options are delayed",
        ),
    )

    @property
    def studies(self) -> dict[str, Priors]:
        return studies(self.name, "absolute")

    def adapted(self, priors: Priors) -> Priors:
        return priors | {"beta_ta": rescaled(priors["beta_ta"], self.days_a_unit)}

    @property
    def notes(self) -> tuple[str, ...]:
        return (self.on_unit("beta_ta"),)

    def bounds(self, largest_outcome: float) -> dict[str, tuple[float, float]]:
        most = {
            **dict.fromkeys(["beta_i", "beta_xr", "beta_tr", "beta_xa_per_stake"], LARGEST_WEIGHT),
            # A set's differences in amount can all be far below its largest amount.
            "beta_xa": 200 * LARGEST_WEIGHT / (largest_outcome or 1),
            "beta_ta": LARGEST_WEIGHT * self.days_a_unit / 10,
        }
        return {name: (-end, end) for name, end in most.items()}

    @property
    def equations(self) -> str:
        return (
            f"Between an amount x1 after t1 {self.delay_unit} and a later amount x2 after t2, the "
            "later one was chosen with probability 1 / (1 + exp(-z)), with z = beta_i + beta_xa "
            "(x2 - x1) + beta_xr (x2 - x1) / x + beta_ta (t2 - t1) + beta_tr (t2 - t1) / t. Here x "
            "is the mean size of the two amounts, and t the mean of the two delays. The terms were "
            "not standardised."
        )

    def curves(self, problems: cp.Arrays, parameters: cp.Arrays) -> list[cp.Curve]:
        """It has no discount function, so this shows a typical problem as its delay grows."""
        by_delay = np.take_along_axis(problems["amount"], problems["delay"].argsort(axis=1), 1)
        sooner, later = amounts = np.median(by_delay, axis=0)
        delays = problems["delay"].max() * np.linspace(0, 1, CURVE_POINTS)[1:]
        typical = {
            "amount": np.tile(amounts, (len(delays), 1)),
            "delay": np.column_stack([0 * delays, delays]),
        }
        chances = (1 - np.tanh(self.predict(self.prepare(typical), parameters) / 2)) / 2
        label = f"chance of waiting for {later:g} over {sooner:g} now"
        names = [each.name for each in self.declared]
        return [cp.Curve(f"delay in {self.delay_unit}", label, delays, chances, names)]

    def prepare(self, problems: cp.Arrays) -> Any:
        # Every term changes sign with the order of the options, so either may be the later one.
        (amount, relative_amount), (delay, relative_delay) = (
            _differences(problems[name]) for name in ("amount", "delay")
        )
        terms = np.sign(delay), amount, relative_amount, delay, relative_delay
        return super().prepare({x.name: term for x, term in zip(self.declared, terms, strict=True)})

    def formula(self, problem: cp.Arrays, parameters: cp.Arrays) -> Any:
        return sum(parameters[name] * term for name, term in problem.items())


def _differences(pairs: cp.Floats) -> tuple[cp.Floats, cp.Floats]:
    """A minus B, and that over their mean size. A negative mean would favour the larger loss."""
    difference, size = pairs[:, 0] - pairs[:, 1], np.abs(pairs).mean(axis=1)
    return difference, difference / np.where(size > 0, size, 1)
