"""A set in random order, with its sides counterbalanced."""

from dataclasses import replace

import numpy as np
import pandas as pd

from choicepower.execution.chunks import stream
from choicepower.inputs.limits import checked_integer, checked_seed
from choicepower.inputs.problems import SetSource, resolve_problems
from choicepower.inputs.setup import ModelSource
from choicepower.interfaces.problems import KindSource
from choicepower.reading.tables import MAX_ROWS, normal_name
from choicepower.registry.discovery import installed
from choicepower.studies.arrange import BLOCK, require_unused


def shuffle(
    problems: SetSource,
    *,
    model: ModelSource | None = None,
    people: int | None = None,
    seed: int = 0,
    kind: KindSource | None = None,
) -> pd.DataFrame:
    """The set in a random order, with each option on each side equally often.

    Blocks stay together, and in order. The column `sides` gives the original letters of the options
    as they now stand, so `BA` is a swapped problem. With `people`, each gets an order of their own.
    A `model` or `kind` is needed only for a kind of problem that is not installed.
    """
    whole = resolve_problems(problems, installed().models.create(model).kind if model else kind)
    size, options = len(whole), whole.kind.option_count(whole.arrays)
    count = 1 if people is None else checked_integer("people", people, 1, MAX_ROWS // size)
    rng = stream(checked_seed(seed), "shuffle")
    require_unused(whole, "sides", *["participant", "trial"] * (people is not None))
    block = next(
        (x for name, x in whole.extras.items() if normal_name(name) == BLOCK), np.zeros(size)
    )
    rows = np.argsort(pd.factorize(block)[0] + rng.random((count, size)), axis=1).ravel()
    turns = rng.permuted(np.arange(size) + rng.integers(options, size=(count, 1)), axis=1).ravel()
    order = (turns[:, None] + np.arange(options)) % options
    shown = whole.take(rows)
    table = replace(shown, arrays=whole.kind.with_options_in(shown.arrays, order)).to_frame()
    table["sides"] = (order + ord("A")).astype(np.uint8).view(f"S{options}").ravel().astype(str)
    if people is not None:
        table.insert(0, "participant", np.arange(count).repeat(size) + 1)
        table.insert(1, "trial", np.tile(np.arange(size), count) + 1)
    table.attrs["reading"] = whole.reading
    return table
