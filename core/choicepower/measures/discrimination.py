"""Expected discrimination of a whole set: choosing a rule, and refining it until it is precise."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from choicepower.execution.workers import Workers
from choicepower.inputs.setup import MAX_RESOLUTION, Setup
from choicepower.interfaces.arrays import Floats
from choicepower.interfaces.problems import Problems
from choicepower.measures import figures
from choicepower.measures.grid_rule import GridRule
from choicepower.measures.integrals import Request, Rule
from choicepower.measures.predictor import predictors
from choicepower.measures.sampled_rule import SampledRule

TOLERANCE = 0.015
"""Refine until MPD, every UPD and every d' has a relative error below this."""
BUDGET = 1.5e9
"""Never refine, unasked, to a rule that costs more than this."""
OVERHEAD = 50
"""Calling a model at all costs about as much as this many problems."""
NEGLIGIBLE_BITS = 1e-18

Pooling = Callable[[Floats], Floats]


def in_total(bits: Floats) -> Floats:
    total: Floats = bits.sum(axis=-1)
    return total


def per_n(bits: Floats) -> Floats:
    mean: Floats = bits.mean(axis=-1)
    return mean


def per_problem(bits: Floats) -> Floats:
    return bits


@dataclass(frozen=True, eq=False)
class Discrimination:
    """Bits of shape (replicates, problems) for each item of a request."""

    mpd: dict[frozenset[str], Floats]
    upd: dict[str, Floats]
    effect: dict[str, Floats]
    floor_share: float
    method: str
    resolution: int

    def mpd_figures(self, subset: Iterable[str], pool: Pooling) -> dict[str, Floats]:
        return figures.estimate("mpd", pool(self.mpd[frozenset(subset)]))

    def parameter_figures(self, name: str, pool: Pooling) -> dict[str, Floats]:
        upd, alone = pool(self.upd[name]), pool(self.mpd[frozenset([name])])
        found = figures.estimate("upd", upd) | figures.reduced_discrimination(upd, alone)
        if name in self.effect:
            effect = pool(self.effect[name])
            found |= figures.estimate("effect_bits", effect) | figures.signal_detection(effect)
        return found

    def relative_error(self) -> float:
        """The worst among the totals. A figure under 1% of the largest is judged against that."""
        # d' is a square root, so its relative error is half that of the effect's bits.
        groups = (([*self.mpd.values(), *self.upd.values()], 1.0), ([*self.effect.values()], 0.5))
        worst = 0.0
        for group, factor in groups:
            if group:
                totals = np.stack([in_total(bits) for bits in group], axis=1)
                size = np.abs(totals.mean(axis=0))
                size = np.maximum(size, size.max() / 100 + NEGLIGIBLE_BITS)
                worst = max(worst, factor * float((figures.standard_error(totals) / size).max()))
        return worst


def parameter_request(setup: Setup, deltas: dict[str, float], *more: Iterable[str]) -> Request:
    """MPD and each free parameter's UPD and PRD, with effect sizes if there are deltas."""
    subsets = [setup.free, *([name] for name in setup.free), *more]
    return Request(tuple(dict.fromkeys(map(frozenset, subsets))), tuple(setup.free), deltas)


def discriminate(
    setup: Setup, problems: Problems, request: Request, workers: Workers
) -> Discrimination:
    resolution = setup.resolution or 1
    while True:
        make_rule = GridRule if GridRule.suits(setup, request, resolution) else SampledRule
        rule = make_rule(setup, request, resolution)
        found = _integrate(setup, problems, request, rule, resolution, workers)
        next_cost = 4 * rule.cost * (len(problems) + OVERHEAD)
        affordable = resolution < MAX_RESOLUTION and next_cost <= BUDGET
        if setup.resolution or not affordable or found.relative_error() <= TOLERANCE:
            return found
        resolution += 1


def _integrate(
    setup: Setup,
    problems: Problems,
    request: Request,
    rule: Rule,
    resolution: int,
    workers: Workers,
) -> Discrimination:
    chunks = list(predictors(setup.model, problems, rule.rows))
    tasks = [partial(rule.integrate, chunk, k) for chunk in chunks for k in range(rule.replicates)]
    counts = len(request.subsets), len(request.targets), len(request.deltas)
    bits = np.empty((sum(counts), rule.replicates, len(problems)))
    floored, start = 0.0, 0
    for done, part in enumerate(workers.run("Discrimination", tasks)):
        replicate, stop = done % rule.replicates, start + len(part.floored)
        nats = np.array([*part.mpd, *part.upd, *part.effect])
        bits[:, replicate, start:stop] = np.where(np.abs(nats) > NEGLIGIBLE_BITS, nats, 0)
        floored += part.floored.sum()
        start = stop if replicate == rule.replicates - 1 else start
    bits /= math.log(2)
    mpd, upd, effect = np.split(bits, np.cumsum(counts)[:2])
    return Discrimination(
        mpd=dict(zip(request.subsets, mpd, strict=True)),
        upd=dict(zip(request.targets, upd, strict=True)),
        effect=dict(zip(request.deltas, effect, strict=True)),
        floor_share=float(floored / (rule.replicates * len(problems))),
        method=rule.description,
        resolution=resolution,
    )
