"""Decisions from experience: sampling histories, and the samplers that make them."""

import choicepower as cp
from choicepower_plugins.experience.histories import Histories
from choicepower_plugins.experience.samplers import Comprehensive, Piecewise, Switching


@cp.hookimpl
def choicepower_problem_kinds() -> list[type[cp.ProblemKind]]:
    return [Histories]


@cp.hookimpl
def choicepower_samplers() -> list[type[cp.Sampler]]:
    return [Switching, Piecewise, Comprehensive]
