"""A new set of problems, from constraints or from the user's own pool."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np
from immutabledict import immutabledict

from choicepower.errors import InputError
from choicepower.execution.chunks import stream
from choicepower.execution.workers import Workers, start_workers
from choicepower.inputs.limits import checked_integer, checked_number
from choicepower.inputs.modelling import Modelling
from choicepower.inputs.problems import SetSource, resolve_problems
from choicepower.inputs.rivals import Rival
from choicepower.inputs.setup import ModelSource
from choicepower.interfaces.problems import Problems
from choicepower.registry.options import configure, options_of
from choicepower.results.selection import Design
from choicepower.selection.candidates import Candidates, Filter, checked_quotas
from choicepower.selection.moves import invent
from choicepower.selection.panel import Panel
from choicepower.selection.rules import Rules
from choicepower.selection.selector import Selector
from choicepower.studies import selecting
from choicepower.studies.selecting import Brief, CriterionSource

MAX_SIZE = 2000
COST_OF_SAMPLES = 10


def design(
    size: int,
    model: ModelSource = "cpt",
    *,
    constraint: Mapping[str, object] | None = None,
    quota: Mapping[str, float] | None = None,
    pool: SetSource | None = None,
    filter: Filter = None,
    require: str | Sequence[object] = (),
    criterion: CriterionSource = None,
    weight: Mapping[str, float] | None = None,
    balance: Rival | Sequence[Rival] = (),
    rival: Rival | Sequence[Rival] = (),
    effort: float = 1.0,
    people: int | None = None,
    **settings: Any,
) -> Design:
    """Design a set of problems that recovers the model's parameters as well as possible.

    Args:
        size: How many problems.
        constraint: More of `settings`, for a column whose name is one of these arguments.
        quota: Exact counts, or shares, of sorts of problem: for gambles `gain`, `loss` and `mixed`.
        pool: Choose among these problems, instead of making new ones.
        filter: A condition on the problem's columns, such as `"a_x1 < 50"`, or a function from a
            table of problems to which are allowed.
        require: The ids of problems of the pool that must be used.
        effort: Multiplies the time spent on moving new problems.
        settings: The constraints of the model's kind of problem. For gambles: `outcomes=(low,
            high)`, `outcome_step`, `probability_step`, `branches`, `options`, `sure`,
            `max_payout` and `allow_dominated`.

    See `prune` and `screen` for the other arguments.
    """
    shared = cast(
        Modelling, {k: settings.pop(k) for k in settings.keys() & Modelling.__optional_keys__}
    )
    brief = Brief.of(model, shared, criterion, weight, balance, people=people, rival=rival)
    size, effort = (
        checked_integer("size", size, 1, MAX_SIZE),
        checked_number("effort", effort, 0.01, 100),
    )
    kind = brief.setup.described_kind
    needed = {} if pool is not None else brief.setup.model.design_defaults
    space = configure(kind.space(), {**needed, **settings, **(constraint or {})})
    quotas = checked_quotas(quota or {}, space.categories, size)
    candidates = Candidates(kind, Rules(space, quotas, size), filter)
    if require and pool is None:
        raise InputError("require names problems of a pool, and there is none.")
    with start_workers(brief.setup.jobs, shared.get("progress", False)) as workers:
        if pool is None:
            panel = brief.panel(candidates.of(space.random(1, stream(0, "example"))), workers)
            made = invent(panel, candidates, effort / _cost(brief), brief.setup.seed, workers)
            offered = None
        else:
            offered = resolve_problems(pool, kind)
            panel = brief.panel(offered, workers)
            made = _from_pool(
                panel, candidates, offered, selecting.required_rows(offered, require), workers
            )
        selector = Selector(selecting.sized_for(panel, made), made, workers)
        selector.grow(size)
        selected = made.take(np.array(selector.chosen))
        if offered is None:
            selected = replace(selected, ids=tuple(str(k + 1) for k in range(size)))
        curve = selecting.fresh_ranking(panel, selected).curve(np.arange(size), size)
        after, distinction = (
            brief.recoveries(selected, workers),
            brief.distinction(selected, workers),
        )
    counts = np.bincount(space.categorise(selected.arrays), minlength=len(space.categories))
    stated = {
        **options_of(space),
        "quota": quotas or None,
        "filter": getattr(filter, "__name__", filter),
    }
    return Design(
        **brief.result(selected),
        set=selected.name,
        candidates=None if offered is None else len(offered),
        constraints=immutabledict(
            {k: x for k, x in stated.items() if x is not None and x is not False}
        ),
        categories=immutabledict(zip(space.categories, counts.tolist(), strict=True)),
        effort=effort,
        after=tuple(after),
        distinction=distinction,
        _curve=immutabledict(curve),
    )


def _cost(brief: Brief) -> float:
    """By how much the search is shortened where a candidate is dear to judge."""
    dearness = brief.criterion.cost * brief.setup.model.relative_cost
    return dearness * (COST_OF_SAMPLES if brief.setup.sampling.sampler else 1)


def _from_pool(
    panel: Panel, candidates: Candidates, pool: Problems, required: Sequence[int], workers: Workers
) -> Problems:
    rules, allowed = candidates.rules, candidates.allowed(pool)
    taken = np.bincount(rules.buckets(pool.arrays)[list(required)], minlength=len(rules.capacities))
    if (taken > rules.capacities).any():
        raise InputError("The required problems alone exceed the size or a quota. Require fewer.")
    rows = np.concatenate([required, np.setdiff1d(allowed, required)]).astype(np.intp)
    if not len(rows):
        raise candidates.shortage(pool, [], "pool's problems")
    usable = pool.take(rows)
    selector = Selector(selecting.sized_for(panel, usable), usable, workers, rules)
    chosen = selector.select(rules.size, range(len(required)))
    if len(chosen) < rules.size:
        raise candidates.shortage(pool, rows[chosen], "pool's problems")
    return usable.take(np.array(chosen))
