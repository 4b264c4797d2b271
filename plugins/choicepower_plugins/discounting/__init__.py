"""Choices between delayed amounts: their kind of problem, models and sets."""

import choicepower as cp
from choicepower_plugins.discounting.itch import ITCH
from choicepower_plugins.discounting.kind import Delays
from choicepower_plugins.discounting.models import (
    ConstantSensitivity,
    Exponential,
    GeneralisedHyperbolic,
    Hyperbolic,
    QuasiHyperbolic,
)
from choicepower_plugins.discounting.sets import Kirby, RandomDelays


@cp.hookimpl
def choicepower_problem_kinds() -> list[type[cp.ProblemKind]]:
    return [Delays]


@cp.hookimpl
def choicepower_models() -> list[type[cp.Model]]:
    return [
        Exponential,
        Hyperbolic,
        QuasiHyperbolic,
        GeneralisedHyperbolic,
        ConstantSensitivity,
        ITCH,
    ]


@cp.hookimpl
def choicepower_decision_sets() -> list[type[cp.DecisionSet]]:
    return [Kirby, RandomDelays]
