"""A calibration in print: Tables 1 and 2 of Sharma & Dutt, with intervals."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rich.console import Group, RenderableType
from rich.text import Text

from choicepower.results import text
from choicepower.results.calibrated_groups import MOST_COMPARED, Account, Difference
from choicepower.results.fit_text import MARKS, MEANINGS

if TYPE_CHECKING:
    from choicepower.results.calibration import Calibration

MOST_GROUPS = 40
CELLS = ("NN", "MM", "NM", "MN")


def describe_calibration(result: "Calibration") -> RenderableType:
    labels = list(result.groups)[:MOST_GROUPS]
    rows = [row for row in result.accounts() if row[0] in labels]
    sizes = ", ".join(f"{k}: {result.groups[k].choices:,}" for k in labels[1:])
    sizes = sizes if len(labels) <= MOST_COMPARED + 1 else f"{len(result.groups) - 1:,} groups"
    noun = "answer" if result.numeric else "choice"
    title = f"{result.data}: {text.counted(result.groups[labels[0]].choices, noun)}"
    more = len(result.groups) - len(labels)
    method = [result.method.describe()] if result.method else []
    return Group(
        Text(title + (f" ({sizes})" if sizes else "") + "\n", style="bold"),
        *text.warnings(result.warnings),
        Text("Parameters and likelihood", style="bold"),
        _parameters(result, rows),
        Text("Answers" if result.numeric else "Final choices", style="bold"),
        *(_errors(rows) if result.numeric else _choices(rows)),
        *_differences(result),
        text.bullets(
            [*_flags(rows), *result.notes, *[f"{more:,} more groups are in --json."] * bool(more)]
        ),
        text.footer(result.settings, method, [result.credit]),
    )


def _parameters(result: "Calibration", rows: list[tuple[str, str, Account]]) -> RenderableType:
    body = []
    for group, model, account in rows:
        own = account is result.groups[group]
        estimates = "\n".join(_estimate(account, name) for name in account.estimates)
        runs = "" if account.objective is None else f"\n{account.objective:.2f} over the runs"
        chance = f"\n{result.groups[group].chance_log_likelihood:.2f} by chance" * own
        body.append([group * own, model, estimates, f"{account.log_likelihood:.2f}{runs}{chance}"])
    level = f" ({100 * result.method.level:g}% interval)" if result.method else ""
    return text.table(["group", "model", f"parameters{level}", "log-likelihood"], body)


def _estimate(account: Account, name: str) -> str:
    value, ends, flags = account.estimates[name], account.intervals[name], account.flags[name]
    if value is None:
        return f"{name} {flags[0]}"
    interval = f"({ends[0]:.3g} to {ends[1]:.3g})" if ends else "(fixed)"
    return f"{name} = {value:.3g}{''.join(MARKS[flag] for flag in flags)} {interval}"


def _errors(rows: list[tuple[str, str, Account]]) -> Iterator[RenderableType]:
    body = [[group, model, text.measured(each.rmse, None)] for group, model, each in rows]
    yield text.table(["group", "model", "RMSE"], body)
    yield Text("Chance is one normal distribution for all problems.\n")


def _choices(rows: list[tuple[str, str, Account]]) -> Iterator[RenderableType]:
    cells = CELLS if any(account.cells for *_, account in rows) else ()
    body = [
        [
            group,
            model,
            *(f"{each.cells[name]:.1%}" if each.cells else text.UNDEFINED for name in cells),
            text.UNDEFINED if each.error_proportion is None else f"{each.error_proportion:.3f}",
            f"{each.ties:,}",
        ]
        for group, model, each in rows
    ]
    yield text.table(["group", "model", *cells, "error proportion", "ties"], body)
    legend = "M is the maximising option and N another: the person's, then the model's. "
    yield Text(f"{legend * bool(cells)}Where the model has a tie, it counts as agreeing.\n")


def _differences(result: "Calibration") -> Iterator[RenderableType]:
    def reading(each: Difference) -> str:
        low, high = each.interval
        verdict = "not shown to differ" if low <= 0 <= high else "differ"
        return verdict + "; a bound cuts the interval" * each.limited

    if result.differences:
        rows = [
            [
                f"{each.second} - {each.first}",
                each.parameter,
                f"{each.estimate:.3g} ({each.interval[0]:.3g} to {each.interval[1]:.3g})",
                reading(each),
            ]
            for each in result.differences
        ]
        yield text.table(["groups", "parameter", "difference (interval)", ""], rows)


def _flags(rows: list[tuple[str, str, Account]]) -> Iterator[str]:
    raised = {flag for *_, account in rows for flags in account.flags.values() for flag in flags}
    if raised:
        yield f"Flags: {'; '.join(x for flag, x in MEANINGS.items() if flag in raised)}."
    if failed := [f"{model} for {group}" for group, model, each in rows if not each.converged]:
        yield f"Not converged: {text.listed(failed)}."
