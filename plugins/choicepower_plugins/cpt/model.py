"""Cumulative prospect theory. The default is Equations 12-17 of Broomell & Bhatia (2014)."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

import choicepower as cp
from choicepower_plugins.cpt.choice_rules import probit_log_odds, with_lapses
from choicepower_plugins.cpt.ranks import Steps
from choicepower_plugins.cpt.weighting import WEIGHTINGS

POSITIVE = (0, np.inf)
# The priors are the paper's Table 2, and the deltas those of its Table 3.
ALPHA = cp.Parameter("alpha", (0, 1), POSITIVE, delta=0.1, meaning="diminishing sensitivity")
LAMBDA = cp.Parameter("lambda", (1, 10), POSITIVE, delta=1, meaning="loss aversion")
EPSILON = cp.Parameter(
    "epsilon", (0, 1), POSITIVE, delta=0.1, meaning="choice sensitivity", depends_on_unit=True
)
LAPSE = cp.Parameter("lapse", (0, 0.2), (0, 1), meaning="share of random choices")


@dataclass(frozen=True)
class CPT(cp.Model):
    name = "cpt"
    kind = "gambles"
    broadcasts = True

    weighting: Literal["prelec", "prelec2", "tversky-kahneman", "goldstein-einhorn", "linear"] = (
        "prelec"
    )
    separate: Literal["none", "value", "weighting", "both"] = "none"
    choice: Literal["logit", "probit"] = "logit"
    lapse: bool = False

    @property
    def parameters(self) -> tuple[cp.Parameter, ...]:
        shapes = (ALPHA, *WEIGHTINGS[self.weighting].parameters)
        for_losses = [
            replace(shape, name=name, meaning=f"{shape.meaning}, for losses")
            for shape, name in zip(shapes, self._shape_names(losses=True), strict=True)
            if name != shape.name
        ]
        # With two exponents, the ratio of a loss's value to a gain's changes with the unit.
        aversion = replace(LAMBDA, depends_on_unit=self.separate in ("value", "both"))
        return (*shapes, *for_losses, aversion, EPSILON, *([LAPSE] if self.lapse else []))

    def prepare(self, problems: cp.Arrays) -> tuple[Steps, Steps]:
        outcomes, probabilities = problems["outcomes"], problems["probabilities"]
        if outcomes.shape[1] != 2:
            raise cp.InputError(
                f"cpt chooses between two options, but these problems have {outcomes.shape[1]}. "
                "Keep only the a_ and b_ columns."
            )
        return Steps.of(outcomes, probabilities), Steps.of(-outcomes, probabilities)

    def predict(self, prepared: tuple[Steps, Steps], parameters: cp.Arrays) -> cp.Floats:
        gains, losses = prepared
        advantage = self._advantage(gains, parameters, losses=False)
        if losses.layers:
            loss = self._advantage(losses, parameters, losses=True)
            advantage = advantage - parameters["lambda"] * loss
        log_odds: cp.Floats = parameters["epsilon"] * advantage
        if self.choice == "probit":
            log_odds = probit_log_odds(log_odds)
        return with_lapses(log_odds, parameters["lapse"]) if self.lapse else log_odds

    def _advantage(self, steps: Steps, parameters: cp.Arrays, *, losses: bool) -> cp.Floats:
        alpha, *shape = (parameters[name] for name in self._shape_names(losses=losses))
        return steps.advantage(alpha, WEIGHTINGS[self.weighting].function, *shape)

    def _shape_names(self, *, losses: bool) -> list[str]:
        def named(parameter: cp.Parameter, part: str) -> str:
            own = losses and self.separate in (part, "both")
            return f"{parameter.name}_loss" if own else parameter.name

        weights = WEIGHTINGS[self.weighting].parameters
        return [named(ALPHA, "value"), *(named(each, "weighting") for each in weights)]
