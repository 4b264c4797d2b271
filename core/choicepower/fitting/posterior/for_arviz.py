"""A fit's draws as ArviZ's own object."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from choicepower.arrays import Floats, Indices
from choicepower.fitting.posterior.draws import Posterior, UnitDraws
from choicepower.fitting.posterior.pointwise import Answers, log_likelihoods
from choicepower.fitting.regression.effects import RegressionDraws
from choicepower.limits import require_memory
from choicepower.numerics.hierarchical.convergence import deviations_and_correlations
from choicepower.output.record import versions

if TYPE_CHECKING:
    from xarray import DataTree

MOST_DRAWS, SEPARATE_DRAWS, FEWEST_DRAWS, MOST_CELLS = 8000, 4000, 1000, 100_000_000
"""Draws are thinned, but to no fewer than the third, so that the log-likelihoods take 400 MB."""


def to_arviz(posterior: Posterior) -> DataTree:
    from arviz_base import from_dict  # Slow to import.

    answers, regression, fits = Answers.of(posterior.data), posterior.regression, posterior.fits
    # ArviZ takes each entry for one observation, so a tally is spelt out.
    times = np.round(answers.times).astype(np.intp)
    each, labels = np.arange(len(times)).repeat(times), posterior.grouping.labels
    most = int(
        np.clip(MOST_CELLS // len(each), FEWEST_DRAWS, MOST_DRAWS if regression else SEPARATE_DRAWS)
    )
    kept = posterior.kept(most) if regression else np.arange(most)
    shape = (len(regression.draws.units) if regression else 1, len(kept))
    require_memory(8 * most * len(each), "These draws", "Fit fewer participants at a time.")
    values = np.empty((len(labels), shape[0] * shape[1], len(fits.setup.free)))
    pointwise = np.empty((len(times), values.shape[1]), np.float32)
    for unit, drawn, own, table in posterior.map("Drawing", most, partial(_with_draws, answers)):
        values[unit], pointwise[own] = drawn, table
    values = np.where(fits.found.hidden[:, None], np.nan, values)
    variables: dict[str, tuple[Floats, list[str]]] = {
        name: (values[..., k].T.reshape(*shape, -1), ["participant"])
        for k, name in enumerate(fits.setup.free)
        if not fits.found.hidden[:, k].all()
    }
    coordinates: dict[Any, Any] = {"participant": labels}
    if regression:
        variables |= _of_population(regression, kept, coordinates)
    rows, pointwise = answers.row[each], pointwise if (times == 1).all() else pointwise[each]
    about = {"answered_by": np.array(labels)[posterior.grouping.unit[rows]], "trial": rows}
    tree: DataTree = from_dict(
        {
            "posterior": {name: x for name, (x, _) in variables.items()},
            "log_likelihood": {"answer": pointwise.T.reshape(*shape, -1)},
            "observed_data": {"answer": answers.answer[each]},
            "constant_data": about,
        },
        sample_dims=["chain", "draw"],
        coords=coordinates,
        dims={name: ["observation"] for name in ("answer", *about)}
        | {name: dims for name, (_, dims) in variables.items()},
        check_conventions=False,
    )
    tree.attrs |= {
        "inference_library": "choicepower",
        "inference_library_version": versions()["choicepower"],
    }
    return tree


def _with_draws(answers: Answers, unit: UnitDraws) -> tuple[int, Floats, Indices, Floats]:
    own, table = log_likelihoods(answers, unit)
    return unit.unit, unit.values, own, table.astype(np.float32)


def _of_population(
    regression: RegressionDraws, kept: Indices, coordinates: dict[Any, Any]
) -> dict[str, tuple[Floats, list[str]]]:
    found: dict[str, tuple[Floats, list[str]]] = {}
    effects, shown = dict(regression.effects()), regression.shown()
    for k, name in shown:
        found[f"{name}_median"] = regression.medians[..., k], []
        for suffix, deviations in zip(("sd", "sd_within"), regression.deviations, strict=False):
            found[f"{name}_{suffix}"] = deviations[..., k], []
        if name in effects:
            coordinates["term"] = list(effects[name])
            hidden = [x.estimate is None for x in effects[name].values()]
            found[f"{name}_effect"] = np.where(hidden, np.nan, regression.slopes[..., k]), ["term"]
    if pairs := {f"{a}, {b}": (j, k) for j, a in shown for k, b in shown if j < k}:
        coordinates["pair"], places = list(pairs), np.transpose(list(pairs.values()))
        for suffix, x in zip(("", "_within"), regression.draws.covariances, strict=False):
            found[f"correlation{suffix}"] = (
                deviations_and_correlations(x)[1][..., *places],
                ["pair"],
            )
    return {name: (x[:, kept], dims) for name, (x, dims) in found.items()}
