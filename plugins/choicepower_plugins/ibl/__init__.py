"""Instance-based learning, and the natural-mean heuristic as its baseline."""

import choicepower as cp
from choicepower_plugins.ibl.feedback import repeated_choices
from choicepower_plugins.ibl.inspection import blended_values, final_values, instances
from choicepower_plugins.ibl.model import IBL
from choicepower_plugins.ibl.natural_mean import NaturalMean

__all__ = ["IBL", "NaturalMean", "blended_values", "final_values", "instances", "repeated_choices"]


@cp.hookimpl
def choicepower_models() -> list[type[cp.Model]]:
    return [IBL, NaturalMean]
