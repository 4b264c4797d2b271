"""Several models, to be told apart or suited together."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from choicepower.errors import InputError, unknown_name
from choicepower.inputs.setup import ModelSource, Setup, make_setup
from choicepower.interfaces.arrays import Arrays, Floats
from choicepower.interfaces.model import Model, Parameter
from choicepower.interfaces.prior import JointPrior
from choicepower.interfaces.problems import ProblemKind
from choicepower.interfaces.response import Response
from choicepower.registry.discovery import installed
from choicepower.registry.options import written_name

Rival: TypeAlias = ModelSource | Mapping[str, Any]
Rivals: TypeAlias = Sequence[Rival] | Mapping[str, Rival]

MAX_MODELS = 20
RIVAL_KEYS = ("model", "option", "prior", "fix")


def as_mapping(rival: object, keys: Collection[str]) -> dict[str, Any]:
    given: dict[str, Any] = dict(rival) if isinstance(rival, Mapping) else {"model": rival}
    for name in given.keys() - set(keys):
        raise unknown_name("setting of a model", name, keys)
    return given


def listed_rivals(models: Rivals, keys: Collection[str]) -> list[dict[str, Any]]:
    listed = list(models.values()) if isinstance(models, Mapping) else models
    if not isinstance(listed, list | tuple) or not 2 <= len(listed) <= MAX_MODELS:
        raise InputError(f"Give from 2 to {MAX_MODELS} models.")
    rivals = [as_mapping(rival, keys) for rival in listed]
    if not all("model" in rival for rival in rivals):
        raise InputError("Each model's settings need the key model.")
    return rivals


def labels_of(models: Rivals, setups: Sequence[Setup]) -> list[str]:
    """The user's, or each model's name with what was changed about it."""
    if isinstance(models, Mapping):
        return list(map(str, models))
    labels = []
    for setup in setups:
        held = [
            f"{k}={setup.true.support(k)[0]:g}" for k in setup.parameters if k not in setup.free
        ]
        labels.append("; ".join([written_name(setup.model), *held]))
    return told_apart(labels)


def told_apart(labels: Sequence[str]) -> list[str]:
    """A label that repeats gets its place."""
    return [f"{x} #{k}" if labels.count(x) > 1 else x for k, x in enumerate(labels, 1)]


def require_same_answers(setups: Sequence[Setup]) -> None:
    first, *others = (setup.model for setup in setups)
    for other in others:
        if other.response != first.response:
            raise InputError(
                f"{written_name(first)} and {written_name(other)} predict different sorts of "
                "answer, so their likelihoods do not compare."
            )


def on_one_kind(setups: Sequence[Setup]) -> list[Setup]:
    """Models of frequencies and of sampling order must be shown the very same samples."""
    kinds = {setup.kind.name: setup.kind for setup in setups}
    if len(kinds) == 1:
        return list(setups)
    ordered = [kind for kind in kinds.values() if kind.keeps_samples]
    sampled = all(kind.takes_samples for kind in kinds.values())
    if not (ordered and sampled and setups[0].sampling.sampler):
        advice = "Add --samples K." if ordered and sampled else "Choose models of one kind."
        raise InputError(f"These models read different problems: {' and '.join(kinds)}. {advice}")
    return [
        setup
        if setup.kind.name == ordered[0].name
        else replace(setup, model=_shown(setup.model, setup.kind, ordered[0]))
        for setup in setups
    ]


def _shown(original: Model, own: ProblemKind, given: ProblemKind) -> Model:
    @dataclass(frozen=True)
    class Shown(Model):
        name, kind = original.name, given
        broadcasts, relative_cost = original.broadcasts, original.relative_cost

        @property
        def parameters(self) -> tuple[Parameter, ...]:
            return original.parameters

        @property
        def response(self) -> Response:
            return original.response

        @property
        def has_slopes(self) -> bool:
            return original.has_slopes

        def bounds(self, largest_outcome: float) -> Mapping[str, tuple[float, float]]:
            return original.bounds(largest_outcome)

        def prepare(self, problems: Arrays) -> Any:
            return original.prepare(own.from_samples(given.to_samples(problems)))

        def predict(self, prepared: Any, parameters: Arrays) -> Floats:
            return original.predict(prepared, parameters)

        def predict_with_slopes(
            self, prepared: Any, parameters: Arrays, names: Sequence[str]
        ) -> tuple[Floats, Sequence[Floats]]:
            return original.predict_with_slopes(prepared, parameters, names)

    return Shown()


def rival_setups(main: Setup, others: Rival | Sequence[Rival], inherit: bool = True) -> list[Setup]:
    """With `inherit`, each keeps the priors and values given for parameters of the same name."""
    setups = []
    for rival in others if isinstance(others, list | tuple) else [others]:
        given = as_mapping(rival, RIVAL_KEYS)
        model = installed().models.create(given.get("model", main.model), given.get("option"))
        names = {each.name for each in model.parameters if inherit}
        stated = {
            k: x for k, x in main.true.priors.items() if k in main.given or k not in main.free
        }
        joint = [
            x for x in stated.values() if isinstance(x, JointPrior) and names >= x.supports.keys()
        ]
        single = {k: x for k, x in stated.items() if k in names and not isinstance(x, JointPrior)}
        priors = [*joint[:1], single, given.get("prior")]
        setup = make_setup(
            model, None, priors, fix=given.get("fix"), seed=main.seed, jobs=main.jobs
        )
        setup = replace(setup, sampling=main.sampling)
        setup.require_free(())
        if setup.described_kind.name != main.described_kind.name:
            raise InputError(f"{model.name} and {main.model.name} read different kinds of problem.")
        setups.append(setup)
    return setups
