"""A table of conditions for PsychoPy, oTree or Qualtrics, with each option's text."""

import html
import re
from dataclasses import replace
from string import ascii_lowercase, ascii_uppercase

import numpy as np
import pandas as pd

from choicepower.designing.arrange import require_unused
from choicepower.designing.shuffle import balanced_sides, written_sides
from choicepower.errors import InputError
from choicepower.exporting.stimuli import Stimuli, in_words
from choicepower.interfaces.draft import bare_name
from choicepower.randomness import stream


def conditions(stimuli: Stimuli, to: str, keep_sides: bool, seed: int) -> pd.DataFrame:
    """The columns stand as on the screen, so that the option on the left is always A."""
    problems, sides = stimuli.problems, {}
    if problems.kind.keeps_samples:
        raise InputError(
            "Samples are shown one at a time, which a table cannot hold. Use --to jspsych."
        )
    if stimuli.can_change_sides and not keep_sides and "sides" not in problems.extras:
        order = balanced_sides(len(problems), stimuli.options, 1, stream(seed, "conditions"))
        problems = replace(problems, arrays=problems.kind.with_options_in(problems.arrays, order))
        sides = {"sides": written_sides(order)}
    displays = replace(stimuli, problems=problems).displays
    texts = {
        f"{letter}_text": [
            in_words(x.options[k], x.style) or f"Option {ascii_uppercase[k]}" for x in displays
        ]
        for k, letter in enumerate(ascii_lowercase[: stimuli.options])
    }
    if any(x.context for x in displays):
        texts["context_text"] = [in_words(x.context, x.style) for x in displays]
    require_unused(problems, *texts, "original_problem")
    table = pd.concat([pd.DataFrame(texts), problems.to_frame().assign(**sides)], axis=1)
    if to == "psychopy":
        return table.set_axis(_as_variables(list(table.columns)), axis=1)
    # Both put a text into their pages as it is.
    table[list(texts)] = table[list(texts)].map(html.escape, quote=False)
    if to == "qualtrics":
        # Its export names a loop's columns by the loop's number.
        return table.assign(original_problem=table["problem"], problem=np.arange(len(table)) + 1)
    return table


def _as_variables(columns: list[str]) -> list[str]:
    """PsychoPy makes a variable of each column."""
    names = [
        re.sub(r"^(?![a-z])", "x_", bare_name(x).encode("ascii", "ignore").decode())
        for x in columns
    ]
    for name in sorted({x for x in names if names.count(x) > 1}):
        raise InputError(f"In PsychoPy, two columns of the set would both be {name}. Rename one.")
    return names
