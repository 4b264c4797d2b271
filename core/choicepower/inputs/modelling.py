"""The settings that choosing problems shares with screening them, taken as one."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

import numpy as np

from choicepower.errors import InputError, unknown_name
from choicepower.inputs.limits import checked_number, checked_scale
from choicepower.inputs.sampling import SamplerSource
from choicepower.inputs.setup import ModelSource, Setup, make_setup
from choicepower.interfaces.arrays import Floats


class Modelling(TypedDict, total=False):
    """See `screen`."""

    option: Mapping[str, object] | None
    prior: object
    fix: Mapping[str, float] | None
    scale: float
    samples: object
    sampler: SamplerSource
    cohort: int
    seed: int
    jobs: int | None
    progress: bool


def modelled(model: ModelSource, settings: Modelling) -> tuple[Setup, float]:
    """The setup, and the scale of the outcomes."""
    for name in settings.keys() - Modelling.__optional_keys__:
        raise unknown_name("setting", name, Modelling.__optional_keys__)
    given: dict[str, Any] = {
        "scale": 1.0,
        "samples": None,
        "sampler": None,
        "cohort": 1,
        **settings,
    }
    shared = {key: given[key] for key in ("option", "prior", "fix", "seed", "jobs") if key in given}
    setup = make_setup(model, **shared)
    setup.require_free(())
    sampled = setup.sampled(given["samples"], given["sampler"], given["cohort"])
    return sampled, checked_scale(given["scale"])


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
