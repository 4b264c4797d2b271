"""Designing new problems: a greedy start, exchange, and then moves of the problems themselves."""

from itertools import pairwise

import numpy as np

from choicepower.execution.chunks import stream
from choicepower.execution.workers import Workers
from choicepower.interfaces.problems import Problems
from choicepower.selection.candidates import Candidates
from choicepower.selection.panel import Panel
from choicepower.selection.selector import Selector

START_POOL, START_DRAWS = 3000, 512
NEIGHBOURS, STRANGERS = 40, 8
ROUNDS = 40
FIRST_DRAWS, LAST_DRAWS = 512, 4096
"""Every round has new draws, so that the set cannot come to suit some. Late rounds have more,
since they decide between smaller differences."""
FULL_EFFORT_UP_TO = 60
"""A larger set gains less from each problem's polish, and gets fewer rounds."""


def invent(
    panel: Panel, candidates: Candidates, effort: float, seed: int, workers: Workers
) -> Problems:
    size, rng = candidates.rules.size, stream(seed, "candidates")
    thrift = min(effort, 1) ** 0.5
    pool = candidates.random(max(round(START_POOL * thrift), 6 * size), rng)
    selector = Selector(panel.anew(START_DRAWS, 0, len(pool)), pool, workers, candidates.rules)
    selector.grow(size)
    if len(selector.chosen) < size:
        tried = candidates.of(
            pool.take(np.array(selector.chosen)).arrays,
            candidates.rules.space.random(START_POOL, rng),
        )
        raise candidates.shortage(tried, list(range(len(selector.chosen))), "random problems")
    members = pool.take(np.array(selector.chosen))
    rounds = max(round(ROUNDS * effort * min(1, FULL_EFFORT_UP_TO / size) ** 0.5), 2)
    for number in workers.track("Moving problems", rounds):
        draws = round(FIRST_DRAWS * (LAST_DRAWS / FIRST_DRAWS) ** (number / (rounds - 1)) * thrift)
        members = _moved(
            panel, max(draws, 128), number + 1, members, pool, candidates, rng, workers
        )
    return members


def _moved(
    panel: Panel,
    draws: int,
    round: int,
    members: Problems,
    pool: Problems,
    candidates: Candidates,
    rng: np.random.Generator,
    workers: Workers,
) -> Problems:
    """Each member in turn gives way to the best of its neighbours and some of the pool."""
    size = len(members)
    parent = np.arange(size).repeat(NEIGHBOURS)
    moved = candidates.of(candidates.rules.space.neighbours(members.take(parent).arrays, rng))
    allowed = candidates.allowed(moved)
    strangers = pool.take(rng.integers(len(pool), size=size * STRANGERS))
    offered = candidates.of(members.arrays, moved.take(allowed).arrays, strangers.arrays)
    rival_of = np.concatenate([np.arange(size), parent[allowed], np.arange(size).repeat(STRANGERS)])
    # With each member's rivals side by side, its features are a slice.
    order = np.argsort(rival_of, kind="stable")
    starts = np.searchsorted(rival_of[order], np.arange(size + 1)).tolist()
    offered = offered.take(order)
    selector = Selector(panel.anew(draws, round, len(offered)), offered, workers, candidates.rules)
    selector.start_from(starts[:-1])
    for start, stop in pairwise(starts):
        features = [table[..., start:stop] for table in selector.features]
        selector.replace(start, np.arange(start, stop), features)
    return offered.take(np.array(selector.chosen))
