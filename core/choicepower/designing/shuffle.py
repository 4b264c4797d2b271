"""A set in random order, with its sides counterbalanced."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from choicepower.arrays import Indices
from choicepower.data.problems import resolve_problems
from choicepower.data.tables import MAX_ROWS, normal_name
from choicepower.designing import ShuffleSettings
from choicepower.designing.arrange import BLOCK, require_unused
from choicepower.errors import InputError
from choicepower.interfaces.learning import TaskKind
from choicepower.limits import checked_integer, checked_seed
from choicepower.modelling.setup import separate_problems_only
from choicepower.randomness import stream
from choicepower.registry.discovery import installed
from choicepower.settings.declaration import takes


@takes(ShuffleSettings)
def shuffle(settings: ShuffleSettings) -> pd.DataFrame:
    """Put a set in a random order, with each option on each side equally often.

    Blocks stay together, and in order.

    Returns:
        The table of problems. Its column `sides` gives the original letters of the options as they
        now stand, so `BA` is a swapped problem.

    Examples:
        >>> import choicepower as cp
        >>> cp.shuffle("holt-laury-2002", seed=1)["sides"].tolist().count("BA")
        5
    """
    kind = installed().models.create(settings.model).kind if settings.model else settings.kind
    whole, people = resolve_problems(settings.problems, kind), settings.people
    if isinstance(whole.kind, TaskKind):
        raise InputError(separate_problems_only("shuffle"))
    size, options = len(whole), whole.kind.option_count(whole.arrays)
    count = 1 if people is None else checked_integer("people", people, 1, MAX_ROWS // size)
    rng = stream(checked_seed(settings.seed), "shuffle")
    require_unused(whole, "sides", *["participant", "trial"] * (people is not None))
    block = next(
        (x for name, x in whole.extras.items() if normal_name(name) == BLOCK), np.zeros(size)
    )
    rows = np.argsort(pd.factorize(block)[0] + rng.random((count, size)), axis=1).ravel()
    order = balanced_sides(size, options, count, rng)
    shown = whole.take(rows)
    table = replace(shown, arrays=whole.kind.with_options_in(shown.arrays, order)).to_frame()
    table["sides"] = written_sides(order)
    if people is not None:
        table.insert(0, "participant", np.arange(count).repeat(size) + 1)
        table.insert(1, "trial", np.tile(np.arange(size), count) + 1)
    table.attrs["reading"] = whole.reading
    return table


def balanced_sides(size: int, options: int, people: int, rng: np.random.Generator) -> Indices:
    """The option in each place, for each person's trials in turn."""
    turns = rng.permuted(np.arange(size) + rng.integers(options, size=(people, 1)), axis=1).ravel()
    return np.asarray((turns[:, None] + np.arange(options)) % options)


def written_sides(order: Indices) -> Any:
    return (order + ord("A")).astype(np.uint8).view(f"S{order.shape[1]}").ravel().astype(str)
