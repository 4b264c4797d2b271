"""Arranging sets for an experiment: in blocks, or equated with each other."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Unpack

import numpy as np
from immutabledict import immutabledict

from choicepower.errors import InputError
from choicepower.execution.chunks import stream
from choicepower.execution.workers import start_workers
from choicepower.inputs.limits import checked_integer
from choicepower.inputs.modelling import Modelling
from choicepower.inputs.problems import SetSource, resolve_problems
from choicepower.inputs.rivals import told_apart
from choicepower.inputs.setup import ModelSource
from choicepower.interfaces.problems import Problems
from choicepower.reading.tables import normal_name
from choicepower.results.comparison import Comparison
from choicepower.results.matching import Matching
from choicepower.selection.matching import balanced_blocks, cut_down_to
from choicepower.selection.panel import Judge, Panel
from choicepower.selection.selector import Selector
from choicepower.studies import notes
from choicepower.studies.compare import compare
from choicepower.studies.selecting import Brief, CriterionSource, sized_for

MAX_BLOCKS = 50
SPLIT_DRAWS = 2048
"""With fewer, blocks are even only for the draws that they were balanced on."""
BLOCK = "block"


def split(
    problems: SetSource,
    model: ModelSource = "cpt",
    *,
    blocks: int = 2,
    weight: Mapping[str, float] | None = None,
    **settings: Unpack[Modelling],
) -> Matching:
    """Split a set into blocks of equal length that reveal each parameter equally well.

    The result's table is the set with a column `block`. See `prune` for the other arguments.
    """
    brief = Brief.of(model, settings, weight=weight)
    whole = resolve_problems(problems, brief.setup.described_kind)
    count = checked_integer("blocks", blocks, 2, max(min(len(whole), MAX_BLOCKS), 2))
    if len(whole) < count:
        raise InputError(f"{whole.name} has only one problem, so it cannot be split.")
    require_unused(whole, BLOCK)
    with start_workers(brief.setup.jobs, settings.get("progress", False)) as workers:
        evidence = (
            sized_for(brief.panel(whole, workers), whole, most=SPLIT_DRAWS).judges[0].evidence
        )
        block = balanced_blocks(evidence, whole, count)
    marked = replace(whole, extras={**whole.extras, BLOCK: block + 1})
    sets = {f"block {k + 1}": marked.take(np.flatnonzero(block == k)) for k in range(count)}
    return Matching(
        summary=f"{whole.name}: {len(whole):,} problems in {count} blocks",
        comparison=_compared(sets, brief, settings),
        _sets=immutabledict(sets),
        _selected=marked.take(np.argsort(block, kind="stable")),
    )


def equate(
    first: SetSource,
    second: SetSource,
    model: ModelSource = "cpt",
    *,
    on: str,
    criterion: CriterionSource = "upd",
    **settings: Unpack[Modelling],
) -> Matching:
    """Drop problems from the stronger of two sets until they reveal one parameter equally well.

    Args:
        on: The parameter.
        criterion: The measure that is equated: the paper's `upd`, `effect` for d', or `spread`.

    The result's table is what is left of the stronger set. See `screen` for the other arguments.
    """
    brief = Brief.of(model, settings, criterion, {on: 1})
    sets = [resolve_problems(source, brief.setup.described_kind) for source in (first, second)]
    labels = told_apart([each.name for each in sets])
    with start_workers(brief.setup.jobs, settings.get("progress", False)) as workers:
        evidence = brief.panel(sets[0], workers).judges[0].evidence.weighing_only(on)
        panel = sized_for(Panel([Judge(brief.criterion, evidence)]), max(sets, key=len))
        selectors = [Selector(panel, each, workers) for each in sets]
        losses = [panel.loss(panel.totals(x.features, range(len(x.problems)))) for x in selectors]
        stronger, weaker = np.argsort(losses).tolist()
        if np.isclose(losses[weaker], selectors[weaker].loss, rtol=1e-6):
            raise InputError(f"{labels[weaker]} cannot see {on}, so no set can be equated with it.")
        rows = cut_down_to(selectors[stronger], losses[weaker], stream(brief.setup.seed, "equate"))
        reached = [brief.criterion.reading(x) for x in (selectors[stronger].loss, losses[weaker])]
    before, sets[stronger] = len(sets[stronger]), sets[stronger].take(rows)
    named = dict(zip(labels, sets, strict=True))
    return Matching(
        summary=(
            f"{labels[stronger]} is cut from {before:,} problems to {len(rows):,}. For {on}, its "
            f"{brief.criterion.measures.removeprefix('mean ')} is then {reached[0]:.3g}, against "
            f"{reached[1]:.3g} for {labels[weaker]}"
        ),
        comparison=_compared(named, brief, settings),
        _sets=immutabledict(named),
        _selected=sets[stronger],
    )


def _compared(sets: Mapping[str, Problems], brief: Brief, settings: Modelling) -> Comparison:
    remarks = tuple(note.strip() for note in notes.on_priors(brief.setup, ""))
    return replace(compare(sets, brief.setup.model, **settings), notes=remarks)


def require_unused(problems: Problems, *columns: str) -> None:
    for column in set(columns) & set(map(normal_name, problems.extras)):
        raise InputError(f"{problems.name} already has a column {column}. Rename or remove it.")
