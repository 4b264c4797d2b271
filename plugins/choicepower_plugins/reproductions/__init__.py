"""The built-in reproductions of papers."""

import choicepower as cp
from choicepower_plugins.reproductions.broomell_bhatia import BroomellBhatia
from choicepower_plugins.reproductions.sharma_dutt import SharmaDutt


@cp.hookimpl
def choicepower_reproductions() -> list[type[cp.Reproduction]]:
    return [BroomellBhatia, SharmaDutt]
