"""A fit in print: the estimates, what to distrust, and the totals."""

from collections.abc import Iterator
from statistics import median
from typing import TYPE_CHECKING

from rich.console import Group, RenderableType
from rich.text import Text

from choicepower.results import text
from choicepower.results.fitted_units import FittedUnit

if TYPE_CHECKING:
    from choicepower.results.fit import Fit

MOST_ROWS = 100
MARKS = {"at bound": "!", "flat": "~", "weak": "?"}
MEANINGS = {
    "unseen": "unseen (it has no effect on the fit)",
    "confounded": "confounded (other parameters can imitate it exactly)",
    "at bound": "at a bound (!)",
    "flat": "on a flat top, where other values fit just as well (~)",
    "weak": "weakly identified (?)",
}


def describe_fit(result: "Fit") -> RenderableType:
    units, names = result.participants, list(result.method.bounds)
    noun = "participant" if result.by == ("participant",) else "group"
    answer = "choice" if result.rmse is None else "answer"
    missed = f" ({result.missed:,} missed)" if result.missed else ""
    title = (
        f"{result.data}: {text.counted(len(units), noun)}, {text.counted(result.choices, answer)}"
        f"{missed}, {text.counted(result.problems, 'distinct problem')}"
    )
    if result.rmse is None:
        form, label, own, held = ".1%", "Choices predicted", result.accuracy, result.cv_accuracy
    else:
        form, label, own, held = ".4g", "RMSE of the answers", result.rmse, result.cv_rmse
    held_out = "" if held is None else f", {held:{form}} under {result.folds}-fold cross-validation"
    totals = (
        f"Deviance {_fixed(result.deviance)}, AIC {_fixed(result.aic)}, BIC {_fixed(result.bic)}, "
        "at the maximum of the likelihood.\n"
        f"{label}: {own:{form}}{held_out}.\n"
    )
    more = [f"{len(units) - MOST_ROWS:,} more rows are in --json and --out."] * (
        len(units) > MOST_ROWS
    )
    return Group(
        Text(title + "\n", style="bold"),
        *text.warnings(result.warnings),
        _one(units[0]) if len(units) == 1 else _many(result, names),
        *_population(result),
        Text(totals),
        text.bullets([*_flags(result, names, noun), *result.notes, *more]),
        text.footer(result.settings, [result.method.describe()], [result.credit]),
    )


def _one(unit: FittedUnit) -> RenderableType:
    rows = [
        [
            name,
            _estimate(unit, name),
            _number(unit.standard_errors[name]),
            _range(unit.intervals[name]),
        ]
        + ([] if unit.modes is None else [_number(unit.modes[name])])
        for name in unit.estimates
    ]
    header = ["parameter", "estimate", "standard error", "interval"]
    return text.table(header + ([] if unit.modes is None else ["mode"]), rows)


def _many(result: "Fit", names: list[str]) -> RenderableType:
    units = result.participants
    rows = [
        [
            unit.participant,
            *(_estimate(unit, name, with_error=True) for name in names),
            _fixed(unit.deviance),
        ]
        for unit in units[:MOST_ROWS]
    ]
    known = [[x for unit in units if (x := unit.estimates[name]) is not None] for name in names]
    rows.append(["median", *(_number(median(values) if values else None) for values in known), ""])
    return text.table(["", *(f"{name} (se)" for name in names), "deviance"], rows)


def _population(result: "Fit") -> Iterator[RenderableType]:
    if result.population:
        level = f"{100 * result.method.level:g}%"
        yield text.table(
            ["population", "median", f"its {level} interval", f"{level} of people"],
            [
                [
                    name,
                    _number(each.median),
                    _range(each.median_interval),
                    _range(each.people_range),
                ]
                for name, each in result.population.items()
            ],
        )


def _flags(result: "Fit", names: list[str], noun: str) -> Iterator[str]:
    units = result.participants
    for flag, meaning in MEANINGS.items():
        counts = {name: sum(flag in unit.flags[name] for unit in units) for name in names}
        found = [
            f"{k} ({n:,} of {len(units):,})" if len(units) > 1 else k
            for k, n in counts.items()
            if n
        ]
        if found:
            yield f"{meaning.capitalize()}: {', '.join(found)}."
    for warning in dict.fromkeys(warning for unit in units for warning in unit.warnings):
        labels = [unit.participant for unit in units if warning in unit.warnings]
        yield f"{warning.capitalize()}, {text.counted(len(labels), noun)}: {text.listed(labels)}."


def _estimate(unit: FittedUnit, name: str, with_error: bool = False) -> str:
    value, error, flags = unit.estimates[name], unit.standard_errors[name], unit.flags[name]
    if value is None:
        return flags[0]
    marks = "".join(MARKS[flag] for flag in flags)
    return f"{value:.3g}{marks} ({error:.2g})" if with_error else f"{value:.4g}{marks}"


def _number(value: float | None) -> str:
    return text.UNDEFINED if value is None else f"{value:.3g}"


def _fixed(value: float | None) -> str:
    return text.UNDEFINED if value is None else f"{value:.2f}"


def _range(ends: tuple[float, float] | None) -> str:
    return text.UNDEFINED if ends is None else f"{ends[0]:.3g} to {ends[1]:.3g}"
