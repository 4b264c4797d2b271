"""Learning by prediction errors: the delta rule, and prospect valence learning."""

from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

import choicepower as cp
from choicepower_plugins import valuing
from choicepower_plugins.learning.values import LEARNING_RATE, SENSITIVITY, SHARE, ValueLearner
from choicepower_plugins.populations import Priors
from choicepower_plugins.priors.normal import Normal

GAIN_RATE = replace(
    LEARNING_RATE, name="gain_rate", meaning="learning rate after a better outcome than expected"
)
LOSS_RATE = replace(
    LEARNING_RATE, name="loss_rate", meaning="learning rate after a worse outcome than expected"
)
PERSEVERATION = cp.Parameter("perseveration", (-1, 2), meaning="tendency to repeat the last choice")
FORGETTING = cp.Parameter(
    "forgetting", SHARE, SHARE, meaning="decay of an option that was not seen"
)
ALPHA = cp.Parameter("alpha", SHARE, valuing.POSITIVE, delta=0.1, meaning="curvature of value")
LAMBDA = cp.Parameter(
    "lambda",
    (0.5, 3),
    valuing.POSITIVE,
    meaning="loss aversion",
    revealed_by="options that bring both gains and losses",
)


@dataclass(frozen=True)
class DeltaRule(ValueLearner):
    """The state is each option's value, and whether it was chosen last."""

    name = "delta-rule"
    citation = "Rescorla & Wagner, 1972"

    separate_rates: bool = False
    perseveration: bool = False
    forgetting: bool = False

    @property
    def declared(self) -> tuple[cp.Parameter, ...]:
        rates = (GAIN_RATE, LOSS_RATE) if self.separate_rates else (LEARNING_RATE,)
        return (
            *rates,
            *[FORGETTING] * self.forgetting,
            *[PERSEVERATION] * self.perseveration,
            SENSITIVITY,
        )

    @property
    def form(self) -> str:
        return self.name + " perseveration" * self.perseveration

    @property
    def assumed(self) -> tuple[Priors, str]:
        if not self.forgetting:
            return {}, ""
        return {
            "forgetting": Normal(0.2, 0.15, wider=(0.2, 0.4))
        }, "with an assumed one for forgetting"

    def adapted(self, priors: Priors) -> Priors:
        # Both rates get the same population, so that it cannot create a difference between them.
        own = super().adapted(priors)
        return own | dict.fromkeys(["gain_rate", "loss_rate"], own["learning_rate"])

    @property
    def nested(self) -> list[cp.Nested]:
        return [
            cp.Nested(replace(self, **cast(Any, {name: False})), {name: 0})
            for name in ("perseveration", "forgetting")
            if getattr(self, name)
        ]

    @property
    def equations(self) -> str:
        rate = (
            "gain_rate if r > V and loss_rate otherwise" if self.separate_rates else "learning_rate"
        )
        return " ".join(
            [
                f"After an outcome r, its option's value became V + a (r - V), where a was {rate}.",
                *[
                    "The value of an option whose outcome was not seen moved back to its start "
                    "by the share forgetting."
                ]
                * self.forgetting,
                self.softmax(" + perseveration C" * self.perseveration),
                *["C was 1 for the option that was chosen last, and otherwise 0."]
                * self.perseveration,
            ]
        )

    def bounds(self, largest_outcome: float) -> dict[str, tuple[float, float]]:
        shares = dict.fromkeys(["gain_rate", "loss_rate", "forgetting"], SHARE)
        return {**super().bounds(largest_outcome), **shares, "perseveration": (-10, 10)}

    def start(self, p: cp.Arrays) -> Any:
        return self.initial, 0

    def utilities(self, state: Any, p: cp.Arrays) -> cp.Floats:
        values, last = state
        own: cp.Floats = p["epsilon"] * values
        return own + p["perseveration"] * last if self.perseveration else own

    def update(self, state: Any, trial: cp.Trial, p: cp.Arrays) -> Any:
        values = state[0]
        change = trial.outcomes - values
        change *= trial.seen
        change *= (
            np.where(change > 0, p["gain_rate"], p["loss_rate"])
            if self.separate_rates
            else p["learning_rate"]
        )
        if self.forgetting:
            change += p["forgetting"] * (1 - trial.seen) * (self.initial - values)
        change += values
        return change, trial.chosen


@dataclass(frozen=True)
class PVLDelta(ValueLearner):
    """Ahn et al. write the sensitivity as 3^c - 1."""

    name = "pvl-delta"
    citation = "Ahn, Busemeyer, Wagenmakers & Stout, 2008"

    @property
    def declared(self) -> tuple[cp.Parameter, ...]:
        counterpart = cp.PerStake(valuing.CONSISTENCY, 0, {"alpha": 1})
        return LEARNING_RATE, ALPHA, LAMBDA, replace(SENSITIVITY, per_stake=counterpart)

    @property
    def equations(self) -> str:
        return (
            "A net outcome x had the utility u = x^alpha if it was a gain, and u = -lambda "
            "|x|^alpha if it was a loss. Its option's value then became V + learning_rate (u - V). "
            f"{self.softmax()}"
        )

    def bounds(self, largest_outcome: float) -> dict[str, tuple[float, float]]:
        reach = (largest_outcome or 1) ** valuing.LARGEST_EXPONENT
        shapes = {
            "alpha": (0.01, valuing.LARGEST_EXPONENT),
            "lambda": (0.01, 20),
            "learning_rate": SHARE,
        }
        return shapes | {"epsilon": (1e-2 / max(reach, 1), 1e4 / min(reach, 1))}

    def experienced(self, outcome: cp.Floats, p: cp.Arrays) -> cp.Floats:
        # Where the outcome is 0, so is its sign, and a power of 1 is quicker than one of 0.
        size = np.exp(p["alpha"] * np.log(np.abs(outcome) + (outcome == 0)))
        return cast(cp.Floats, size * ((outcome > 0) - p["lambda"] * (outcome < 0)))

    def start(self, p: cp.Arrays) -> Any:
        return self.experienced(np.asarray(self.initial), p)

    def utilities(self, state: Any, p: cp.Arrays) -> cp.Floats:
        return cast(cp.Floats, p["epsilon"] * state)

    def update(self, state: Any, trial: cp.Trial, p: cp.Arrays) -> Any:
        return state + p["learning_rate"] * trial.seen * (
            self.experienced(trial.outcomes, p) - state
        )
