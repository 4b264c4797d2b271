"""The kind of problem that risky-choice models read."""

import choicepower as cp
from choicepower_plugins.gambles.kind import Gambles


@cp.hookimpl
def choicepower_problem_kinds() -> list[type[cp.ProblemKind]]:
    return [Gambles]
