"""The natural-mean heuristic (Hertwig & Pleskac 2008), and the choice rule that IBL shares."""

from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np
from pydantic import Field

import choicepower as cp
from choicepower_plugins import valuing
from choicepower_plugins.experience.histories import samples_of

SENSITIVITY = replace(valuing.EPSILON, name="sensitivity", prior=(0, 2), delta=None)


@dataclass(frozen=True)
class ValuesOptions(valuing.Noisy):
    """A model that gives each sampled option a value, and chooses by their softmax."""

    kind = "histories"
    broadcasts = True

    options: Annotated[int, Field(ge=2, le=26)] = 2
    """Set from the problems."""

    @property
    def response(self) -> cp.Response:
        return cp.Binary() if self.options == 2 else cp.Categorical(self.options)

    def for_options(self, count: int) -> Self:
        return replace(self, options=max(count, 2))

    def bounds(self, largest_outcome: float) -> dict[str, tuple[float, float]]:
        unit = self.noise_unit(largest_outcome)
        return {"sensitivity": (min(0.01 / unit, 1), max(4000 / unit, 1))}

    @property
    def sensitivity_parameter(self) -> cp.Parameter:
        """The sensitivity, with its unit-free counterpart."""
        return self.per_stake(SENSITIVITY, cp.PerStake(valuing.CONSISTENCY))

    def samples_in(self, problems: cp.Arrays) -> cp.Samples:
        """The samples of these `problems`; under relative noise, over each one's largest."""
        samples = samples_of(problems)
        if self.noise == "absolute":
            return samples
        if samples.unsampled:
            raise cp.InputError("With noise=relative, an option never sampled must be worth 0.")
        stakes = valuing.own_stakes(problems["outcomes"])
        return replace(samples, outcomes=samples.outcomes / stakes[samples.sequence])

    def choose(self, values: cp.Floats, sensitivity: cp.Floats) -> cp.Floats:
        if self.options == 2:
            return sensitivity * (values[..., 0] - values[..., 1])
        return sensitivity[..., None] * values


@dataclass(frozen=True)
class NaturalMean(ValuesOptions):
    """The natural-mean heuristic: choose the option whose samples had the higher mean.

    This rule (Hertwig & Pleskac, 2008) has no memory decay, so it is the baseline for `IBL`. To
    give it a likelihood, the choice is a softmax of the means times a parameter, `sensitivity`.

    Attributes:
        options: The number of options. It is set from the problems, so leave it out.
        noise: With "relative", each problem's outcomes are divided by the largest that was seen.

    Examples:
        >>> import choicepower as cp
        >>> from choicepower_plugins import ibl
        >>> model = ibl.NaturalMean()
        >>> [parameter.name for parameter in model.parameters]
        ['sensitivity']
        >>> log = cp.simulate("hertwig-2004", model, samples=4, people=2).to_frame()
        >>> len(log)  # 2 people, 6 problems, and 4 samples of each of 2 options
        96
    """

    name = "natural-mean"
    citation = "Hertwig & Pleskac, 2008"

    @property
    def declared(self) -> tuple[cp.Parameter, ...]:
        """Its one parameter, before the default population is laid on it."""
        return (self.sensitivity_parameter,)

    @property
    def equations(self) -> str:
        """The model in sentences, for a paper."""
        return f"An option's value V was the mean of its samples. {self.choice_rule('sensitivity')}"

    def subjective_values(self, problems: cp.Arrays, parameters: cp.Arrays) -> cp.Floats:
        """The mean of each option's samples in `problems`, whatever the `parameters`."""
        outcomes, counts, _ = samples_of(problems).instances
        return np.asarray(np.average(outcomes, -1, counts))

    def prepare(self, problems: cp.Arrays) -> cp.Floats:
        """Each option's sample mean minus the highest one, for each history in `problems`."""
        outcomes, counts, _ = self.samples_in(problems).instances
        means = (counts * outcomes).sum(axis=-1) / counts.sum(axis=-1)
        # Means that differ only by rounding are a tie.
        differences = means - means.max(axis=1, keepdims=True)
        rounding = 1e-12 * np.abs(outcomes).max(axis=(1, 2))[:, None]
        return np.asarray(np.where(differences < -rounding, differences, 0))

    def predict(self, prepared: cp.Floats, parameters: cp.Arrays) -> cp.Floats:
        """The log-odds of A in each `prepared` history, for each row of `parameters`.

        With more than two options, it returns a number for each, whose softmax is its chance.
        """
        return self.choose(prepared, parameters["sensitivity"])
