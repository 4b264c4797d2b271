"""Cumulative prospect theory."""

import choicepower as cp
from choicepower_plugins.cpt.model import CPT


@cp.hookimpl
def choicepower_models() -> list[type[cp.Model]]:
    return [CPT]
