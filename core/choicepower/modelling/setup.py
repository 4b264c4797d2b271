"""The settings that all studies share, normalised and checked once."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

import numpy as np

from choicepower.arrays import Floats
from choicepower.errors import InputError, require_among
from choicepower.interfaces.model import Model, ModelSource, Parameter
from choicepower.interfaces.prior import StandsForAPrior
from choicepower.interfaces.problems import ProblemKind, Problems
from choicepower.limits import checked_number, checked_scale, checked_seed, optional_integer
from choicepower.modelling.population import Population
from choicepower.modelling.sampling import Sampling, make_sampling
from choicepower.parallel.checkpoint import Checkpoint
from choicepower.parallel.workers import Workers, start_workers
from choicepower.registry.discovery import installed
from choicepower.settings import (
    AlternativePrior,
    Cohort,
    Cores,
    Experience,
    Fixed,
    Floor,
    Form,
    Integration,
    LongRun,
    Priors,
    Scale,
    Seed,
)
from choicepower.settings.declaration import Settings

MAX_PARAMETERS = 32
MAX_RESOLUTION = 5
"""Each step takes four times the work, so this one takes 256 times that of the first."""
MAX_JOBS = 1024


@dataclass(frozen=True)
class Setup:
    model: Model
    true: Population
    alternative: Population
    floor: float
    seed: int
    resolution: int | None
    scale: float
    given: frozenset[str]
    """The parameters whose true prior is the user's."""
    sampling: Sampling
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

    @property
    def fixed(self) -> dict[str, float]:
        free = self.free
        return {name: self.true.support(name)[0] for name in self.parameters if name not in free}

    def holding(self, values: Mapping[str, float]) -> Setup:
        """With these parameters fixed under both priors."""
        numbers = {name: checked_number(f"The value of {name}", x) for name, x in values.items()}
        held = Population({}).updated(numbers, self.model.parameters).priors
        return replace(
            self,
            true=Population({**self.true.priors, **held}),
            alternative=Population({**self.alternative.priors, **held}),
        )

    def having_read(self, *sets: Problems) -> Setup:
        lines = [f"Read {each.name}. {' '.join(each.reading)}" for each in sets if each.reading]
        return replace(self, reading=tuple(dict.fromkeys(lines)) or self.reading)

    def suited_to(self, problems: Problems) -> Setup:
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
            require_among("parameter", name, self.parameters)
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
    model: ModelSource, settings: Settings, floor: float | None = None, own: Priors | None = None
) -> Setup:
    """From whichever groups of settings the command takes. Likelihoods have a `floor` of 0.

    One model among several has its `own` form, priors and fixed values.
    """
    of_model = own or settings
    instance = installed().models.create(model, of_model.only(Form).option)
    parameters, integration = instance.parameters, settings.only(Integration)
    if len(parameters) > MAX_PARAMETERS:
        raise InputError(f"{instance.name} has more than the limit of {MAX_PARAMETERS} parameters.")
    default = Population.default(parameters)
    true = default.updated(_as_priors(of_model.only(Priors).prior, instance), parameters)
    changes = _as_priors(settings.only(AlternativePrior).alt_prior, instance)
    floor = checked_number("floor", settings.only(Floor).floor if floor is None else floor, 0, 0.5)
    if floor == 0.5:
        raise InputError("floor must be below 0.5, where every choice is a coin toss.")
    return Setup(
        model=instance,
        true=true,
        alternative=true.updated(changes, parameters),
        floor=floor,
        seed=checked_seed(settings.only(Seed).seed),
        resolution=optional_integer("resolution", integration.resolution, 1, MAX_RESOLUTION),
        scale=checked_scale(settings.only(Scale).scale),
        given=frozenset(k for k, each in true.priors.items() if each is not default.priors[k]),
        sampling=make_sampling(settings.only(Experience), settings.only(Cohort).cohort),
    ).holding(of_model.only(Fixed).fix or {})


def workers_for(
    settings: Settings, checkpoint: Checkpoint | None = None
) -> AbstractContextManager[Workers]:
    cores = settings.only(Cores)
    jobs = optional_integer("jobs", cores.jobs, 1, MAX_JOBS)
    return start_workers(jobs, cores.progress, settings.only(LongRun).scheduler, checkpoint)


def _as_priors(spec: object, model: Model) -> object:
    if isinstance(spec, list):
        return [_as_priors(part, model) for part in spec]
    return spec.as_prior(model) if isinstance(spec, StandsForAPrior) else spec


def checked_by_parameter(
    what: str, given: Mapping[str, float] | None, setups: Sequence[Setup], zero: bool = False
) -> dict[str, float]:
    """A positive number for some free parameters; with `zero`, 0 too."""
    if not isinstance(given or {}, Mapping):
        raise InputError(f"{what} maps parameters to numbers, as {{'{setups[0].free[0]}': 2}}.")
    for name, value in (given or {}).items():
        if not any(name in setup.free for setup in setups):
            setups[0].require_free([name])
        if checked_number(f"{what} of {name}", value, 0) == 0 and not zero:
            raise InputError(f"{what} of {name} must be above 0.")
    return {name: float(value) for name, value in (given or {}).items()}


def weights_of(names: Sequence[str], given: Mapping[str, float]) -> Floats:
    weights = np.array([given.get(name, 1.0) for name in names])
    if not weights.any():
        raise InputError("Every free parameter has a weight of 0. Give one a weight.")
    return weights
