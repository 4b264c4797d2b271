"""Choices between gambles whose chances are partly hidden: their kind of problem, model and set."""

import choicepower as cp
from choicepower_plugins.ambiguity.kind import AmbiguousGambles, RandomAmbiguous
from choicepower_plugins.ambiguity.levy import Levy


@cp.hookimpl
def choicepower_problem_kinds() -> list[type[cp.ProblemKind]]:
    return [AmbiguousGambles]


@cp.hookimpl
def choicepower_models() -> list[type[cp.Model]]:
    return [Levy]


@cp.hookimpl
def choicepower_decision_sets() -> list[type[cp.DecisionSet]]:
    return [RandomAmbiguous]
