"""The built-in design criteria. Each works with any model."""

import choicepower as cp
from choicepower_plugins.criteria.discrimination import Effect, Interaction, Mpd, Upd
from choicepower_plugins.criteria.fisher import AOptimal, DOptimal, Error, Reliability, Spread
from choicepower_plugins.criteria.information import Information
from choicepower_plugins.criteria.models import TellModelsApart


@cp.hookimpl
def choicepower_criteria() -> list[type[cp.Criterion]]:
    return [
        Reliability,
        Error,
        Spread,
        Information,
        DOptimal,
        AOptimal,
        Interaction,
        Mpd,
        Upd,
        Effect,
        TellModelsApart,
    ]
