"""A screen as an answer: the verdicts first, then the figures behind them."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, get_args

from rich.console import Group, RenderableType
from rich.text import Text

from choicepower.measures.joint import Information
from choicepower.results import text
from choicepower.results.parameters import ScreenedParameter, Verdict

if TYPE_CHECKING:
    from choicepower.results.screening import Screening


def describe_screening(result: "Screening") -> RenderableType:
    parameters = result.parameters.items()
    totals = [
        text.in_bits("MPD", result.mpd, result.mpd_error, result.mpd_per_n, result.mpd_per_n_error),
        *(subset.summary() for subset in result.subsets),
        _information(result.information),
    ]
    return Group(
        text.heading(result.set, result.problems, result.scale),
        Text("\n" + "\n".join(_answer(result)) + "\n"),
        text.table(
            ["parameter", "delta", "d'", "hits", "false alarms", "spread left", "RMSE"],
            [[name, *_precision_cells(each)] for name, each in parameters],
        ),
        text.table(
            ["parameter", "UPD (bits)", "UPD/N", "PRD", "effect (bits)"],
            [[name, *_discrimination_cells(each)] for name, each in parameters],
        ),
        Text("\n".join(totals) + "\n"),
        text.bullets(result.notes),
        text.floor_footer(result.settings, result.floor_share, result.method, [result.credit]),
    )


def describe_problems(result: "Screening") -> RenderableType:
    rows = [
        [
            problem["problem"],
            text.measured(problem["mpd"], problem["mpd_error"]),
            *(text.measured(x["upd"], x["upd_error"]) for x in problem["parameters"].values()),
        ]
        for problem in result.to_dict()["per_problem"]
    ]
    return text.table(["problem", "MPD", *(f"UPD {name}" for name in result.parameters)], rows)


def _answer(result: "Screening") -> Iterator[str]:
    width = max(map(len, result.parameters))
    order = get_args(Verdict)
    for name, each in sorted(result.parameters.items(), key=lambda x: order.index(x[1].verdict)):
        verdict = {"not at all": "not recovered", "fixed": "not judged"}.get(each.verdict)
        yield f"{name:<{width}}  {verdict or f'recovered {each.verdict}'}: {each.reason}"
    yield ""
    for group in result.confounded:
        how = "no number of answers separates them" if group.exact else "they barely separate"
        yield f"Confounded, whatever their d': {text.listed(group.parameters)}; {how}."
    if not result.confounded:
        yield "No parameters are confounded."
    if result.uninformative:
        count = text.counted(len(result.uninformative), "problem")
        yield f"Contributing (almost) nothing, {count}: {text.listed(result.uninformative)}."
    else:
        yield "Every problem contributes."


def _precision_cells(each: ScreenedParameter) -> list[str]:
    rates = (each.hit_rate, each.false_alarm_rate)
    return [
        f"{each.delta:.4g}",
        text.measured(each.d_prime, each.d_prime_error),
        *(text.UNDEFINED if rate is None else f"{rate:.3f}" for rate in rates),
        text.percent(each.spread, each.spread_error),
        text.UNDEFINED
        if each.expected_error is None
        else f"{each.expected_error:#.2g}".rstrip("."),
    ]


def _discrimination_cells(each: ScreenedParameter) -> list[str]:
    return [
        text.measured(each.upd, each.upd_error),
        text.measured(each.per_n.upd, each.per_n.upd_error),
        text.measured(each.prd, each.prd_error),
        text.measured(each.effect_bits, each.effect_bits_error),
    ]


def _information(found: Information) -> str:
    label, least = (
        "Joint information (Bayes D-optimum)",
        text.measured(found.bits, found.bits_error),
    )
    if found.near_ceiling:
        return (
            f"{label}: at least {least} bits, and possibly far more: "
            f"the estimator cannot pass {found.ceiling:.1f}."
        )
    bias = math.ceil(100 * (found.at_most - found.bits)) / 100
    return f"{label}: {least} bits, biased low by up to {bias:g}."
