"""The built-in reproductions of papers."""

import choicepower as cp
from choicepower_plugins.reproductions.broomell_bhatia import BroomellBhatia


@cp.hookimpl
def choicepower_reproductions() -> list[type[cp.Reproduction]]:
    return [BroomellBhatia]
