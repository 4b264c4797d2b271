"""People's estimates and flags, as rows of a table and as printed text."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import median
from typing import Any

from choicepower.fitting.units import FittedUnit, PopulationParameter
from choicepower.interfaces.model import Model
from choicepower.modelling.stakes import in_both_forms
from choicepower.output import text

MARKS = {"at bound": "!", "flat": "~", "weak": "?", "unreliable": "*"}
MEANINGS = {
    "unseen": "unseen (it has no effect on the fit)",
    "confounded": "confounded (other parameters can imitate it exactly)",
    "at bound": "at a bound (!)",
    "flat": "on a flat top, where other values fit just as well (~)",
    "weak": "weakly identified (?)",
    "unreliable": "too few answers for this estimator's intervals to hold their level, unlike "
    "those of bayes (*)",
}


def unit_columns(unit: FittedUnit) -> dict[str, str]:
    """`participant` labels the whole unit, unless it is one of the columns that define that."""
    taken = {*unit.estimates, *vars(unit)} - {"participant"}
    own = {f"by_{name}" if name in taken else name: x for name, x in unit.by.items()}
    return {"participant": unit.participant, **own}


def _with_derived(unit: FittedUnit) -> FittedUnit:
    """Tables show a derived quantity as one more parameter, without a mode."""
    own = unit.derived.items()
    return replace(
        unit,
        estimates={**unit.estimates, **{k: x.estimate for k, x in own}},
        standard_errors={**unit.standard_errors, **{k: x.standard_error for k, x in own}},
        intervals={**unit.intervals, **{k: x.interval for k, x in own}},
        flags={**unit.flags, **{k: x.flags for k, x in own}},
    )


def on_derived(unit: FittedUnit) -> list[str]:
    return [f"{name} is {each.meaning}." for name, each in unit.derived.items()]


def unit_row(unit: FittedUnit, further: list[str]) -> dict[str, Any]:
    unit = _with_derived(unit)
    row: dict[str, Any] = {**unit_columns(unit), **unit.estimates}
    for name, interval in unit.intervals.items():
        row[f"{name}_se"] = unit.standard_errors[name]
        row[f"{name}_low"], row[f"{name}_high"] = interval or (None, None)
        if unit.modes and name in unit.modes:
            row[f"{name}_mode"] = unit.modes[name]
        row[f"{name}_flags"] = ", ".join(unit.flags[name])
    names = ["choices", "missed", "deviance", "aic", "bic", "accuracy", "cv_accuracy", "converged"]
    row |= {name: getattr(unit, name) for name in names + further}
    return row | {"warnings": ", ".join(unit.warnings)}


def _one(unit: FittedUnit) -> text.Cells:
    header = ["parameter", "estimate", "standard error", "interval"] + ["mode"] * bool(unit.modes)
    rows = [
        [name, _estimate(unit, name), _number(error), text.span(unit.intervals[name])]
        + ([_number(unit.modes.get(name))] if unit.modes else [])
        for name, error in unit.standard_errors.items()
    ]
    return header, rows


def estimate_cells(units: Sequence[FittedUnit], model: Model, most: int) -> text.Cells:
    units = list(map(_with_derived, units))
    if len(units) == 1:
        return _one(units[0])
    names = list(units[0].estimates)
    # To keep the table narrow, the errors of nuisance parameters are left to --out and --json.
    nuisance = {x.name for x in in_both_forms(model.parameters) if x.nuisance}
    with_error = {name: name not in nuisance for name in names}
    rows = [
        [
            x.participant,
            *(_estimate(x, k, with_error[k], 3) for k in names),
            two_decimals(x.deviance),
        ]
        for x in units[:most]
    ]
    known = [[x for unit in units if (x := unit.estimates[name]) is not None] for name in names]
    rows.append(["median", *(_number(median(values) if values else None) for values in known), ""])
    return ["", *(name + " (se)" * with_error[name] for name in names), "deviance"], rows


def population_cells(population: Mapping[str, PopulationParameter], share: float) -> text.Cells:
    level = f"{100 * share:g}%"
    rows = [
        [name, _number(x.median), *map(text.span, (x.median_interval, x.people_range))]
        for name, x in population.items()
    ]
    return ["population", "median", f"its {level} interval", f"{level} of people"], rows


def on_flags(units: Sequence[FittedUnit], noun: str) -> Iterator[str]:
    names = list(units[0].estimates)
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


def _estimate(unit: FittedUnit, name: str, with_error: bool = False, digits: int = 4) -> str:
    value, error, flags = unit.estimates[name], unit.standard_errors[name], unit.flags[name]
    if value is None:
        return flags[0]
    marks = "".join(MARKS[flag] for flag in flags)
    return f"{value:.3g}{marks} ({error:.2g})" if with_error else f"{value:.{digits}g}{marks}"


def _number(value: float | None) -> str:
    return text.UNDEFINED if value is None else f"{value:.3g}"


def two_decimals(value: float | None) -> str:
    return text.UNDEFINED if value is None else f"{value:.2f}"
