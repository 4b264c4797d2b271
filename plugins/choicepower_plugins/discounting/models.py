"""Discount functions, as in Frederick, Loewenstein & O'Donoghue (2002)."""

import math
from abc import abstractmethod
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Literal, cast

import numpy as np

import choicepower as cp
from choicepower_plugins import valuing
from choicepower_plugins.populations import Priors, rescaled
from choicepower_plugins.priors.normal import Normal

# The rates, per day, that Kirby's items span.
LOW, HIGH = 0.00016, 0.25
RATE = cp.Parameter(
    "k",
    f"log:{LOW}:{HIGH}",
    valuing.POSITIVE,
    meaning="discount rate",
    logarithmic=True,
    revealed_by="problems in which waiting pays anything from a little more to several times more",
)
LOG_RATE = cp.Parameter("log_k", (math.log(LOW), math.log(HIGH)), (-700, 100), meaning="ln k")
RATE_BOUNDS = (1e-6, 100)
"""Over a hundred times beyond Kirby's rates on both sides, so that few estimates end on a bound."""
DAYS = {"days": 1, "weeks": 7, "months": 365.25 / 12, "years": 365.25}
DESIGNED_DELAYS = {"weeks": "0:52", "months": "0:12", "years": "0:10"}


@dataclass(frozen=True)
class Discounting(valuing.Valuing):
    kind = "delays"
    discount_equation: ClassVar[str]

    log_k: bool = False
    """Whether the parameter is ln k, so that its errors are relative ones."""
    delay_unit: Literal["days", "weeks", "months", "years"] = field(default="days", kw_only=True)

    @abstractmethod
    def discount(self, delay: cp.Floats, rate: cp.Floats, theta: cp.Arrays) -> cp.Floats: ...

    @property
    def declared(self) -> tuple[cp.Parameter, ...]:
        return LOG_RATE if self.log_k else RATE, self.noise_parameter

    def adapted(self, priors: Priors) -> Priors:
        rate = rescaled(priors["k"], DAYS[self.delay_unit])
        assert rate.wider
        centre, wide_centre = (round(math.log(x), 3) for x in (rate.median, rate.wider[0]))
        log_rate = Normal(centre, rate.deviation, wider=(wide_centre, rate.wider[1]))
        return priors | {"k": rate, "log_k": log_rate}

    @property
    def units(self) -> dict[str, str]:
        return {"delay": self.delay_unit}

    @property
    def design_defaults(self) -> dict[str, object]:
        delays = DESIGNED_DELAYS.get(self.delay_unit)
        return {**super().design_defaults, **({"delay": delays} if delays else {})}

    @property
    def notes(self) -> tuple[str, ...]:
        return (
            f"Delays are read as {self.delay_unit}, and k is per {self.delay_unit[:-1]}. The "
            "option delay_unit takes days, weeks, months or years.",
        )

    def bounds(self, largest_outcome: float) -> dict[str, tuple[float, float]]:
        low, high = (end * DAYS[self.delay_unit] for end in RATE_BOUNDS)
        rates = {"k": (low, high), "log_k": (math.log(low), math.log(high)), "beta": (0.01, 2)}
        return rates | self.noise_bounds(largest_outcome)

    def prepare(self, problems: cp.Arrays) -> Any:
        return super().prepare({**problems, "stake": valuing.own_stakes(problems["amount"])})

    @property
    def equations(self) -> str:
        return (
            f"An amount x after a delay of t {self.delay_unit} had the value V = "
            f"{self.discount_equation}{', where k = exp(log_k)' * self.log_k}. "
            f"{self.answer_rule()}"
        )

    def curves(self, problems: cp.Arrays, parameters: cp.Arrays) -> list[cp.Curve]:
        delays = problems["delay"].max() * np.linspace(0, 1, valuing.CURVE_POINTS) ** 2
        shares = self.values({"amount": np.ones(1), "delay": delays}, parameters)
        shaping = [each.name for each in self.declared[:-1]]
        return [
            cp.Curve(
                f"delay in {self.delay_unit}", "share of the value left", delays, shares, shaping
            )
        ]

    def values(self, problem: cp.Arrays, theta: cp.Arrays) -> cp.Floats:
        rate = np.exp(theta["log_k"]) if self.log_k else theta["k"]
        return cast(cp.Floats, problem["amount"] * self.discount(problem["delay"], rate, theta))


class Exponential(Discounting):
    name = "exponential"
    citation = "Samuelson, 1937"
    discount_equation = "x exp(-k t)"

    def discount(self, delay: cp.Floats, rate: cp.Floats, theta: cp.Arrays) -> cp.Floats:
        # Lower factors count for nothing, and would be slow denormal numbers.
        return np.exp(np.maximum(-rate * delay, -200))


class Hyperbolic(Discounting):
    name = "hyperbolic"
    citation = "Mazur, 1987"
    discount_equation = "x / (1 + k t)"

    def discount(self, delay: cp.Floats, rate: cp.Floats, theta: cp.Arrays) -> cp.Floats:
        return 1 / (1 + rate * delay)


class QuasiHyperbolic(Exponential):
    """The factor is beta delta^t for any delay above 0, with delta = exp(-k)."""

    name = "quasi-hyperbolic"
    citation = "Laibson, 1997"
    discount_equation = "x if t = 0, and V = beta x exp(-k t) otherwise"

    @property
    def declared(self) -> tuple[cp.Parameter, ...]:
        bias = cp.Parameter(
            "beta",
            (0.5, 1),
            valuing.POSITIVE,
            meaning="present bias",
            revealed_by="problems that set an amount now against one after a short delay",
        )
        return bias, *super().declared

    @property
    def nested(self) -> list[cp.Nested]:
        exponential = Exponential(**{each.name: getattr(self, each.name) for each in fields(self)})
        return [cp.Nested(exponential, {"beta": 1})]

    def discount(self, delay: cp.Floats, rate: cp.Floats, theta: cp.Arrays) -> cp.Floats:
        return cast(
            cp.Floats, np.where(delay > 0, theta["beta"], 1) * super().discount(delay, rate, theta)
        )
