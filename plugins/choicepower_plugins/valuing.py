"""What models share that give each option a value: a logit choice, or a stated equivalent."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np

import choicepower as cp
from choicepower_plugins.populations import Priors, WithPopulations, studies
from choicepower_plugins.priors.normal import LogNormal

POSITIVE = (0, np.inf)
LARGEST_EXPONENT = 3
"""The default upper bound on an exponent of utility. It allows convex utility; a higher one would
also widen the range in which the sensitivity is searched."""

CURVE_POINTS = 201

EPSILON = cp.Parameter(
    "epsilon",
    (0, 1),
    POSITIVE,
    delta=0.1,
    meaning="choice sensitivity",
    depends_on_unit=True,
    logarithmic=True,
    nuisance=True,
)
CONSISTENCY = replace(
    EPSILON,
    name="consistency",
    delta=None,
    meaning="choice sensitivity per typical stake",
    depends_on_unit=False,
)
SIGMA = cp.Parameter(
    "sigma",
    (2, 20),
    (1e-12, np.inf),
    meaning="standard deviation of an answer",
    depends_on_unit=True,
    logarithmic=True,
    nuisance=True,
)
# An assumption, since none of the fitted studies asked for stated amounts.
RELATIVE_SIGMA = replace(
    SIGMA,
    name="relative_sigma",
    prior=LogNormal(0.1, 0.5, *SIGMA.domain, wider=(0.14, 1)),
    meaning="standard deviation of an answer, in typical stakes",
    depends_on_unit=False,
)


@dataclass(frozen=True)
class Noisy(WithPopulations):
    """A model with a choice sensitivity."""

    noise: Literal["absolute", "relative"] = field(default="absolute", kw_only=True)
    """Relative noise grows with each problem's own largest amount."""

    @property
    def form(self) -> str:
        """Its name in the table of populations."""
        return self.name

    @property
    def studies(self) -> Mapping[str, Priors]:
        return studies(self.form, self.noise)

    @property
    def variants(self) -> list[Self]:
        return [replace(self, noise="relative" if self.noise == "absolute" else "absolute")]

    def per_stake(self, parameter: cp.Parameter, counterpart: cp.PerStake) -> cp.Parameter:
        """Under relative noise the parameter has no unit, and equals its counterpart."""
        if self.noise == "relative":
            counterpart = cp.PerStake(counterpart.parameter, power=0)
        return replace(parameter, per_stake=counterpart, depends_on_unit=self.noise == "absolute")

    def choice_rule(self, sensitivity: str, exponent: str | None = None, link: str = "") -> str:
        """The equation that turns the options' values V into a choice."""
        rule = link or "was proportional to exp(z), with"
        size = f"s^{exponent}" if exponent else "s"
        relative = f" / {size}, where s is the problem's largest absolute amount"
        return (
            f"The probability of choosing an option {rule} z = {sensitivity} V"
            f"{relative * (self.noise == 'relative')}."
        )

    def noise_unit(self, largest_outcome: float) -> float:
        """The size of the amounts that the sensitivity multiplies."""
        return (self.noise == "absolute" and largest_outcome) or 1


@dataclass(frozen=True)
class Answering(Noisy, cp.AnyOptions):
    answer: Literal["choice", "equivalent"] = field(default="choice", kw_only=True)
    """An equivalent is the sure, immediate amount that is as good as a problem's one option."""

    @property
    def exponent(self) -> str | None:
        """The parameter to whose power amounts are raised, if there is one."""
        return None

    @property
    def noise_parameter(self) -> cp.Parameter:
        if self.answer == "equivalent":
            return self.per_stake(SIGMA, cp.PerStake(RELATIVE_SIGMA, power=-1))
        if self.exponent:
            return self.per_stake(EPSILON, cp.PerStake(CONSISTENCY, 0, {self.exponent: 1}))
        return self.per_stake(EPSILON, cp.PerStake(CONSISTENCY))

    def noise_bounds(self, largest_outcome: float) -> dict[str, tuple[float, float]]:
        # Values reach anywhere from 1 to this, and whatever multiplies them must make up for it.
        unit = self.noise_unit(largest_outcome)
        reach = unit ** (LARGEST_EXPONENT if self.exponent else 1)
        return {
            "epsilon": (1e-3 / max(reach, 1), 1e4 / min(reach, 1)),
            # A person may be exact about amounts far below the stake.
            "consistency": (1e-3 / max(reach, 1), 1e6 if self.exponent else 1e7),
            "sigma": (1e-4 * unit, 10 * unit),
        }

    def answer_rule(self, link: str = "") -> str:
        if self.answer == "choice":
            return self.choice_rule("epsilon", self.exponent, link)
        size = " times the problem's largest absolute amount" * (self.noise == "relative")
        return (
            "The stated amount was normal about the sure, immediate amount of the same value V, "
            f"with the standard deviation sigma{size}."
        )

    @property
    def returns(self) -> cp.Returns:
        if self.answer == "equivalent":
            return "gaussian"
        return "utilities" if self._options > 2 else "log-odds"

    @property
    def design_defaults(self) -> Mapping[str, object]:
        return {"options": 1} if self.answer == "equivalent" else {}

    def for_options(self, count: int) -> Self:
        if self.answer == "equivalent" and count != 1:
            raise cp.InputError(
                f"An equivalent is stated for one option, but these problems have {count}. Keep "
                "only the a_ columns, or give a random set options=1."
            )
        if self.answer == "choice" and count == 1:
            raise cp.InputError(
                "These problems have only one option. Add the b_ columns, or for stated amounts "
                "give --option answer=equivalent."
            )
        return super().for_options(count)


class Valuing(Answering, cp.Formula):
    """Its prepared problems hold their `own_stakes` as `stake`."""

    @abstractmethod
    def values(self, problem: cp.Arrays, theta: cp.Arrays) -> cp.Floats:
        """With the options on the first axis."""

    def equivalents(self, problem: cp.Arrays, theta: cp.Arrays) -> cp.Floats:
        return self.values(problem, theta)

    def subjective_values(self, problems: cp.Arrays, parameters: cp.Arrays) -> cp.Floats:
        return self.by_option(self.values, problems, parameters)

    def formula(self, problem: cp.Arrays, parameters: cp.Arrays) -> Any:
        size = problem["stake"] if self.noise == "relative" else 1
        if self.answer == "equivalent":
            return self.equivalents(problem, parameters)[0], parameters["sigma"] * size
        sensitivity = parameters["epsilon"]
        if self.noise == "relative":
            sensitivity = sensitivity / (
                size ** parameters[self.exponent] if self.exponent else size
            )
        *others, last = self.values(problem, parameters)
        differences = [sensitivity * (value - last) for value in others]
        return differences[0] if len(differences) == 1 else [*differences, 0]


def value_curve(
    outcomes: cp.Floats, value: Callable[[cp.Floats], cp.Floats], parameters: Sequence[str]
) -> cp.Curve:
    """Relative to the value of the largest amount, since people's scales differ by orders."""
    low, high = float(outcomes.min(initial=0)), float(outcomes.max(initial=0))
    # The steep part near 0 gets more points.
    shares = np.linspace(0, 1, CURVE_POINTS // 2) ** 2
    amounts, top = np.unique([low * shares, high * shares]), high or low or 1
    values = value(amounts) / np.abs(value(np.array([top])))
    return cp.Curve(
        "amount",
        f"value, relative to that of {top:g}",
        amounts,
        values,
        parameters,
        amounts / abs(top),
    )


def power_curve(outcomes: cp.Floats, parameters: cp.Arrays, exponent: str) -> cp.Curve:
    return value_curve(outcomes, lambda x: signed_power(x, parameters[exponent]), [exponent])


def own_stakes(*amounts: cp.Floats) -> cp.Floats:
    """Each problem's largest absolute amount, by which relative noise divides; 1 if all are 0."""
    largest = np.max([np.abs(x).reshape(len(x), -1).max(axis=1) for x in amounts], axis=0)
    return np.where(largest > 0, largest, 1.0)


def only_best(at_least_as_good: cp.Flags) -> cp.Indices:
    """From a table of (problems, one option, another): the single best option, or -1."""
    best = at_least_as_good.all(axis=2)
    return np.where(best.sum(axis=1) == 1, best.argmax(axis=1), -1)


def far_apart(shape: tuple[int, ...], grid: cp.Span, rng: np.random.Generator) -> cp.Floats:
    """For catch trials: amounts in steps of the `grid`, with one option's far above the others'."""
    (count, options), (low, high) = shape, grid.in_steps
    better = np.eye(options)[rng.integers(options, size=count)]
    low = max(low, 0) if high > 4 else low
    return low + (high - low) * (rng.uniform(0.1, 0.4, shape) + 0.6 * better)


def signed_power(amounts: cp.Floats, exponent: cp.Floats) -> cp.Floats:
    return np.sign(amounts) * np.abs(amounts) ** exponent


def signed_root(values: cp.Floats, exponent: cp.Floats) -> cp.Floats:
    return signed_power(values, 1 / np.maximum(exponent, 1e-6))
