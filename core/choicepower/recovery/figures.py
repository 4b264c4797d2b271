"""How far estimates fall from the truth."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from immutabledict import immutabledict

from choicepower.arrays import Flags, Floats
from choicepower.fitting.estimation import FlaggedEstimates
from choicepower.output.result import scalars
from choicepower.recovery.truths import Truths

MOST_HIDDEN = 0.5
"""Beyond this share of fits without an estimate, the rest would misrepresent the design."""


@dataclass(frozen=True)
class RecoveredParameter:
    """`rmse` pools everyone; `rmse_by_truth` averages each true vector's own, as the paper does.

    `correlation` is with the truth, on the scale of analysis, and `reliability` is its square.
    Each `_error` is the simulation's standard error. All are None if `flag` says unseen or
    confounded.
    """

    flag: str | None = None
    rmse: float | None = None
    rmse_error: float | None = None
    rmse_by_truth: float | None = None
    rmse_by_truth_error: float | None = None
    bias: float | None = None
    bias_error: float | None = None
    correlation: float | None = None
    correlation_error: float | None = None
    reliability: float | None = None
    reliability_error: float | None = None
    coverage: float | None = None
    coverage_error: float | None = None
    at_bound: float | None = None
    at_bound_error: float | None = None


def summarise_recovery(
    names: Sequence[str], truths: Truths, found: FlaggedEstimates, logarithmic: Collection[str]
) -> dict[str, Any]:
    true, shape = truths.of(found.units), (-1, truths.repeats)
    parameters, errors = {}, {}
    fits: dict[str, Any] = {"participant": found.units + 1}
    for k, name in enumerate(names):
        values = np.where(found.hidden[:, k], np.nan, found.values[:, k])
        intervals = np.where(found.hidden[:, k, None], np.nan, found.intervals[:, k])
        columns = {name: values, f"{name}_low": intervals[:, 0], f"{name}_high": intervals[:, 1]}
        if found.hidden[:, k].mean() > MOST_HIDDEN:
            flag = "unseen" if found.unseen[:, k].any() else "confounded"
            parameters[name] = RecoveredParameter(flag)
            columns = dict.fromkeys(columns, np.full(len(values), np.nan))
        else:
            figures = recovery_figures(
                true[name].reshape(shape),
                values.reshape(shape),
                intervals.reshape(*shape, 2),
                found.at_bound[:, k].reshape(shape),
                truths.random,
                name in logarithmic,
            )
            parameters[name] = RecoveredParameter(**scalars(figures))
            errors[name] = values - true[name]
        fits |= {f"true_{name}": true[name], **columns, f"{name}_flat": found.flat[:, k]}
    correlations = {
        name: immutabledict(scalars({k: correlation(own, other) for k, other in errors.items()}))
        for name, own in errors.items()
    }
    return {
        "parameters": immutabledict(parameters),
        "error_correlations": immutabledict(correlations),
        "converged": float(found.converged.mean()),
        "_logarithmic": frozenset(logarithmic),
        "_fits": immutabledict(fits | {"converged": found.converged}),
    }


def recovery_figures(
    true: Floats,
    found: Floats,
    intervals: Floats,
    at_bound: Flags,
    random_truths: bool,
    logarithmic: bool = False,
) -> dict[str, float]:
    """Each `_error` is the simulation's standard error. NaN is undefined, and is left out."""
    kept = ~np.isnan(found).all(axis=1)
    true, found, intervals, at_bound = true[kept], found[kept], intervals[kept], at_bound[kept]
    errors = found - true
    squared = errors**2
    rmse = math.sqrt(np.nanmean(squared))
    by_truth = np.sqrt(np.nanmean(squared, axis=1, keepdims=True))
    analysed = (np.log(np.maximum(x, 1e-300)) if logarithmic else x for x in (true, found))
    terms = _correlation_terms(*analysed)
    r = _number(np.ma.masked_invalid(terms).mean())
    # The roots are linearised, so that each figure is a mean over people.
    contributions = {
        "rmse": rmse + (squared - rmse**2) / (2 * rmse or 1),
        "rmse_by_truth": by_truth + (squared - by_truth**2) / np.where(by_truth, 2 * by_truth, 1),
        "bias": errors,
        "correlation": terms,
        "reliability": r * (2 * terms - r),
        "coverage": 1.0 * ((intervals[..., 0] <= true) & (true <= intervals[..., 1])),
        "at_bound": 1.0 * at_bound,
    }
    figures = {}
    for name, each in contributions.items():
        known = np.ma.masked_invalid(np.where(np.isnan(found), np.nan, each))
        figures[name] = _number(known.mean())
        figures[f"{name}_error"] = _standard_error(known, random_truths)
    return figures | {"rmse_by_truth": float(by_truth.mean())}


def correlation(first: Floats, second: Floats) -> float:
    return _number(np.ma.masked_invalid(_correlation_terms(first, second)).mean())


def _correlation_terms(first: Floats, second: Floats) -> Floats:
    terms, both = np.full(first.shape, np.nan), ~np.isnan(first + second)
    if both.any() and np.ptp(first[both]) and np.ptp(second[both]):
        x, y = ((values - values.mean()) / values.std() for values in (first[both], second[both]))
        terms[both] = x * y - np.mean(x * y) * (x**2 + y**2 - 2) / 2
    return terms


def _standard_error(terms: Any, random_truths: bool) -> float:
    vectors, repeats = terms.shape
    if repeats > 1 and (vectors == 1 or not random_truths):
        return math.sqrt(_number(terms.var(axis=1, ddof=1).mean()) / max(terms.count(), 1))
    return math.sqrt(_number(terms.mean(axis=1).var(ddof=1)) / vectors) if vectors > 1 else math.nan


def _number(masked: Any) -> float:
    return math.nan if masked is np.ma.masked else float(masked)
