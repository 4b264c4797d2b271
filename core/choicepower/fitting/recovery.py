"""How far estimates fall from the truth. Arrays have shape (true vectors, repeats)."""

import math

import numpy as np

from choicepower.interfaces.arrays import Flags, Floats


def recovery_figures(
    true: Floats, found: Floats, intervals: Floats, at_bound: Flags, random_truths: bool
) -> dict[str, float]:
    """Each `_error` is the simulation's standard error. NaN is undefined."""
    errors = found - true
    squared = errors**2
    rmse, by_truth = math.sqrt(squared.mean()), np.sqrt(squared.mean(axis=1, keepdims=True))
    # The roots are linearised, so that each figure is a mean over people.
    contributions = {
        "rmse": rmse + (squared - rmse**2) / (2 * rmse or 1),
        "rmse_by_truth": by_truth + (squared - by_truth**2) / np.where(by_truth, 2 * by_truth, 1),
        "bias": errors,
        "correlation": _correlation_terms(true, found),
        "coverage": 1.0 * ((intervals[..., 0] <= true) & (true <= intervals[..., 1])),
        "at_bound": 1.0 * at_bound,
    }
    figures = {}
    for name, terms in contributions.items():
        figures[name] = float(terms.mean())
        figures[f"{name}_error"] = _standard_error(terms, random_truths)
    return figures


def correlation(first: Floats, second: Floats) -> float:
    return float(_correlation_terms(first, second).mean())


def _correlation_terms(first: Floats, second: Floats) -> Floats:
    if not (np.ptp(first) and np.ptp(second)):
        return np.full(first.shape, np.nan)
    x, y = ((values - values.mean()) / values.std() for values in (first, second))
    terms: Floats = x * y - np.mean(x * y) * (x**2 + y**2 - 2) / 2
    return terms


def _standard_error(terms: Floats, random_truths: bool) -> float:
    vectors, repeats = terms.shape
    if repeats > 1 and (vectors == 1 or not random_truths):
        return math.sqrt(terms.var(axis=1, ddof=1).mean() / terms.size)
    return math.sqrt(terms.mean(axis=1).var(ddof=1) / vectors) if vectors > 1 else math.nan
