"""The built-in decision sets."""

import choicepower as cp
from choicepower_plugins.sets import defined, downloaded, generated


@cp.hookimpl
def choicepower_decision_sets() -> list[type[cp.DecisionSet]]:
    return [*defined.SETS, *generated.SETS, *downloaded.SETS]
