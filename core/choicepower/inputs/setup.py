"""The settings that all studies share, normalised and checked once."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Protocol, TypeAlias, runtime_checkable

from choicepower.errors import InputError, unknown_name
from choicepower.inputs.limits import checked_integer, checked_number, checked_seed
from choicepower.inputs.population import Population
from choicepower.inputs.sampling import SamplerSource, Sampling, make_sampling
from choicepower.interfaces.model import Model, Parameter
from choicepower.interfaces.problems import ProblemKind, Problems
from choicepower.registry.discovery import installed

ModelSource: TypeAlias = str | Model | type[Model]

DEFAULT_FLOOR = 0.001
MAX_PARAMETERS = 32
MAX_RESOLUTION = 5
MAX_JOBS = 1024
MAX_COHORT = 100_000


@runtime_checkable
class StandsForAPrior(Protocol):
    """A fit, for instance."""

    def as_prior(self, model: Model) -> object: ...


@dataclass(frozen=True)
class Setup:
    model: Model
    true: Population
    alternative: Population
    floor: float
    seed: int
    resolution: int | None
    jobs: int | None
    given: frozenset[str]
    """The parameters whose true prior is the user's."""
    sampling: Sampling = field(default_factory=Sampling)
    reading: tuple[str, ...] = ()
    """How the user's files were read."""

    @property
    def parameters(self) -> dict[str, Parameter]:
        return {parameter.name: parameter for parameter in self.model.parameters}

    @property
    def kind(self) -> ProblemKind:
        """The kind that the model reads."""
        return installed().problem_kinds.create(self.model.kind)

    @property
    def described_kind(self) -> ProblemKind:
        """The kind of the set that the user gives."""
        sampler = self.sampling.sampler
        return installed().problem_kinds.create(sampler.reads) if sampler else self.kind

    @property
    def free(self) -> list[str]:
        """The parameters in which the true and the alternative person can differ."""
        return [
            name
            for name in self.parameters
            if self.true.varies(name) or self.true.support(name) != self.alternative.support(name)
        ]

    def holding(self, values: Mapping[str, float]) -> "Setup":
        """With these parameters fixed under both priors."""
        numbers = {name: checked_number(f"The value of {name}", x) for name, x in values.items()}
        held = Population({}).updated(numbers, self.model.parameters).priors
        return replace(
            self,
            true=Population({**self.true.priors, **held}),
            alternative=Population({**self.alternative.priors, **held}),
        )

    def sampled(self, samples: object, sampler: SamplerSource, cohort: int) -> "Setup":
        cohort = checked_integer("cohort", cohort, 1, MAX_COHORT)
        return replace(self, sampling=make_sampling(samples, sampler, cohort))

    def having_read(self, *sets: Problems) -> "Setup":
        lines = [f"Read {each.name}. {' '.join(each.reading)}" for each in sets if each.reading]
        return replace(self, reading=tuple(dict.fromkeys(lines)) or self.reading)

    def suited_to(self, problems: Problems) -> "Setup":
        count = problems.kind.option_count(problems.arrays)
        model = self.model.for_options(count)
        if model.response.is_choice and (own := len(model.response.option_statistics)) != count:
            remedy = "Add the columns of option B." if count == 1 else "Use another model."
            raise InputError(
                f"{model.name} chooses among {own} options, but {problems.name} has {count}. "
                + remedy
            )
        return replace(self, model=model).having_read(problems)

    def require_free(self, names: Iterable[str]) -> None:
        if not self.free:
            raise InputError("Every parameter is fixed, so there is nothing to measure. Free one.")
        for name in names:
            if name not in self.parameters:
                raise unknown_name("parameter", name, self.parameters)
            if name not in self.free:
                raise InputError(f"{name} is fixed, so it cannot be measured. Give it a prior.")

    def deltas(self, given: Mapping[str, float] | None) -> dict[str, float]:
        """Each free parameter's shift: the user's, the model's, or a tenth of the prior's range."""
        self.require_free(given or {})
        deltas = {}
        for name in self.free:
            parameter = self.parameters[name]
            delta = (given or {}).get(name, parameter.delta)
            delta = self._prior_range(name) / 10 if delta is None else delta
            # Half the domain leaves room to shift up or down from any value.
            largest = (parameter.domain[1] - parameter.domain[0]) / 2
            deltas[name] = checked_number(f"The delta of {name}", delta, 0, largest)
            if delta == 0:
                raise InputError(f"The delta of {name} must be above 0.")
        return deltas

    def _prior_range(self, name: str) -> float:
        population = self.true if self.true.varies(name) else self.alternative
        low, high = population.usual_range(name)
        return float(high - low or abs(low - self.true.support(name)[0]))


def make_setup(
    model: ModelSource,
    option: Mapping[str, object] | None = None,
    prior: object = None,
    alt_prior: object = None,
    fix: Mapping[str, float] | None = None,
    floor: float = DEFAULT_FLOOR,
    seed: int = 0,
    resolution: int | None = None,
    jobs: int | None = None,
) -> Setup:
    instance = installed().models.create(model, option)
    parameters = instance.parameters
    if len(parameters) > MAX_PARAMETERS:
        raise InputError(f"{instance.name} has more than the limit of {MAX_PARAMETERS} parameters.")
    prior, alt_prior = (_as_priors(spec, instance) for spec in (prior, alt_prior))
    default = Population.default(parameters)
    true = default.updated(prior, parameters)
    if checked_number("floor", floor, 0, 0.5) == 0.5:
        raise InputError("floor must be below 0.5, where every choice is a coin toss.")
    return Setup(
        model=instance,
        true=true,
        alternative=true.updated(alt_prior, parameters),
        floor=float(floor),
        seed=checked_seed(seed),
        resolution=_optional_count("resolution", resolution, MAX_RESOLUTION),
        jobs=_optional_count("jobs", jobs, MAX_JOBS),
        given=frozenset(k for k, each in true.priors.items() if each is not default.priors[k]),
    ).holding(fix or {})


def _as_priors(spec: object, model: Model) -> object:
    if isinstance(spec, list):
        return [_as_priors(part, model) for part in spec]
    return spec.as_prior(model) if isinstance(spec, StandsForAPrior) else spec


def _optional_count(what: str, value: object, high: int) -> int | None:
    return None if value is None else checked_integer(what, value, 1, high)
