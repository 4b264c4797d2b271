"""Keeping the problems that, together, tell the most."""

from collections.abc import Mapping, Sequence
from typing import Unpack

import numpy as np
from immutabledict import immutabledict

from choicepower.errors import InputError
from choicepower.execution.workers import start_workers
from choicepower.inputs.limits import checked_integer, checked_number
from choicepower.inputs.modelling import Modelling, checked_by_parameter
from choicepower.inputs.problems import SetSource, resolve_problems
from choicepower.inputs.rivals import Rival
from choicepower.inputs.setup import ModelSource
from choicepower.interfaces.arrays import Indices
from choicepower.results.selection import Pruning
from choicepower.selection.ranking import Ranking
from choicepower.selection.selector import ORDERING_SHARE, Selector
from choicepower.selection.targets import Targets, fewest
from choicepower.studies import selecting
from choicepower.studies.selecting import Brief, CriterionSource


def prune(
    problems: SetSource,
    model: ModelSource = "cpt",
    *,
    keep: int | None = None,
    target_d_prime: Mapping[str, float] | None = None,
    target_error: Mapping[str, float] | None = None,
    target_share: float | None = None,
    threshold: float | None = None,
    criterion: CriterionSource = None,
    weight: Mapping[str, float] | None = None,
    require: str | Sequence[object] = (),
    balance: Rival | Sequence[Rival] = (),
    rival: Rival | Sequence[Rival] = (),
    delta: Mapping[str, float] | None = None,
    people: int | None = None,
    **settings: Unpack[Modelling],
) -> Pruning:
    """Keep a given number of problems, or the fewest that meet a target.

    Args:
        keep: How many problems to keep.
        target_d_prime: Instead, the fewest with at least this d' for each named parameter.
        target_error: Instead or as well, with at most this expected error, a screen's RMSE.
        target_share: Instead or as well, with this share of the precision (1 / mean spread
            squared) that the whole set adds to the prior's.
        threshold: Instead, every problem that gains this much alone; with the criterion `mpd` or
            `upd` this is Broomell & Bhatia's rule, in bits.
        criterion: A registered name, or a `Criterion`. The default is `error`, or else the named
            targets themselves.
        weight: How much each parameter counts; 1 unless given.
        require: The ids of problems that must stay.
        balance: Other models, or mappings with `model`, `option`, `prior` and `fix`, under which
            the set should be good as well.
        rival: Other models, given like `balance` but with priors of their own, that the set should
            tell from this one. The criterion is then `models`.
        people: For the recovery studies before and after; 0 skips them.

    See `screen` for the other arguments.
    """
    brief = Brief.of(model, settings, criterion, weight, balance, delta, people, rival)
    whole = resolve_problems(problems, brief.setup.described_kind)
    d_prime = checked_by_parameter("The target d'", target_d_prime, brief.setups[:1])
    error = checked_by_parameter("The target error", target_error, brief.setups[:1])
    aimed = bool(d_prime or error) or target_share is not None
    if (keep is not None) + aimed + (threshold is not None) != 1:
        raise InputError("Give exactly one of: keep, a target (d', error or share), or threshold.")
    required = selecting.required_rows(whole, require)
    if keep is not None:
        what = (
            f"With {len(required)} of {len(whole):,} problems required, keep"
            if required
            else "keep"
        )
        keep = checked_integer(what, keep, max(len(required), 1), len(whole))
    share = None if target_share is None else checked_number("target_share", target_share, 0, 1)
    # With nothing else to weigh, the surest way to the fewest is to aim at the targets alone.
    direct = bool(d_prime or error) and not (criterion or weight or balance or rival or share)
    with start_workers(brief.setup.jobs, settings.get("progress", False)) as workers:
        panel = brief.panel(whole, workers)
        targets = Targets(panel.judges[0].evidence, d_prime, error)
        selector = Selector(
            selecting.sized_for(targets.panel() if direct else panel, whole), whole, workers
        )
        ranking = selecting.fresh_ranking(panel, whole)
        if keep is not None:
            kept = selector.select(keep, required)
        elif threshold is not None:
            kept = _above(selector, checked_number("threshold", threshold), required)
        else:
            kept = _fewest(selector, required, targets, ranking, share)
        kept = selecting.in_order_of_use(selector, kept, required)
        losses = [selector.loss]
        selector.grow(len(whole), batch=ORDERING_SHARE)
        losses.append(selector.loss)
        order, rows = np.array(selector.chosen), np.sort(kept)
        selected = whole.take(rows)
        before, after = (brief.recoveries(x, workers) for x in (whole, selected))
        reached, distinction = targets.reached(selected), brief.distinction(selected, workers)
    otherwise = "adds less than those kept" if threshold is None else "is below the threshold"
    scores = [None if direct else brief.criterion.reading(loss) for loss in losses]
    return Pruning(
        **brief.result(selected, "the targets" if direct else None),
        set=whole.name,
        candidates=len(whole),
        kept=tuple(whole.ids[row] for row in kept),
        measure=None if direct else brief.criterion.measures,
        score=scores[0],
        whole_score=scores[1],
        share=ranking.share(rows),
        d_prime=immutabledict(reached["d_prime"]),
        expected_error=immutabledict(reached["error"]),
        before=tuple(before),
        after=tuple(after),
        distinction=distinction,
        _curve=immutabledict(ranking.curve(order, len(kept))),
        _dropped=immutabledict(
            ranking.reasons(order[: len(kept)], order[len(kept) :], otherwise, not brief.rivals)
        ),
    )


def _above(selector: Selector, threshold: float, required: Sequence[int]) -> list[int]:
    gains = selector.loss - selector.losses()
    if not (kept := sorted({*required, *np.flatnonzero(gains >= threshold).tolist()})):
        raise InputError(f"No problem reaches the threshold: the best gains {gains.max():.3g}.")
    return kept


def _fewest(
    selector: Selector,
    required: Sequence[int],
    targets: Targets,
    ranking: Ranking,
    share: float | None,
) -> list[int]:
    whole = selector.problems

    def missed(rows: Indices) -> list[str]:
        if share and ranking.share(rows) < share - 1e-9:
            return ["the share is not reached"]
        return targets.missed(whole.take(rows))

    return fewest(selector, required, missed)
