"""One group's figures in a calibration, and the differences between groups."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from string import ascii_uppercase
from typing import Any, NamedTuple

import numpy as np
from immutabledict import immutabledict

from choicepower.fitting.agreement import Agreement, Answers
from choicepower.fitting.jackknife import Jackknife
from choicepower.inputs.true_problems import TrueOptions
from choicepower.interfaces.arrays import Flags, Indices
from choicepower.results.base import plain

MOST_COMPARED = 6


@dataclass(frozen=True)
class Account:
    """One model's account of one group. The mappings also hold ratios, such as `d/sigma`.

    Fixed values have no interval. `cells` are the shares of Table 2, in which M is the maximising
    option and N another, the person's first: `"NM"`. `shares` are the model's bars of Figure 1.
    `ties` counts choices on which the model is indifferent; they count as agreeing. `objective` is
    the mean log-likelihood of the noisy runs, where that was maximised. Numeric answers have an
    `rmse` in place of the figures on choices.
    """

    estimates: Mapping[str, float | None]
    intervals: Mapping[str, tuple[float, float] | None]
    flags: Mapping[str, tuple[str, ...]]
    free_parameters: int
    converged: bool
    objective: float | None
    log_likelihood: float
    error_proportion: float | None
    ties: int
    cells: Mapping[str, float] | None
    shares: Mapping[str, float]
    rmse: float | None


@dataclass(frozen=True)
class CalibratedGroup(Account):
    """`beside` holds the accounts of published values, a baseline and, if called for, a richer
    form. `unsampled` counts choices made with an option never sampled."""

    choices: int
    unsampled: int
    chance_log_likelihood: float
    human_shares: Mapping[str, float]
    beside: Mapping[str, Account]


@dataclass(frozen=True)
class Difference:
    """The second group's estimate minus the first's. If `limited`, a bound cut the interval."""

    first: str
    second: str
    parameter: str
    estimate: float
    interval: tuple[float, float]
    limited: bool


class Compared(NamedTuple):
    """A parameter's bounds, and its place in the jackknife of the groups' people."""

    bounds: tuple[float, float]
    jackknife: Jackknife | None
    parameter: int


def agreement_figures(
    answers: Answers, found: Agreement, true: TrueOptions | None, options: int
) -> dict[str, Any]:
    cells = None
    if true and (decided := true.maximising[answers.rows] >= 0).any():
        human, model = (
            x == true.maximising[answers.rows] for x in (answers.human, found.predicted)
        )
        kinds = {"NN": ~human & ~model, "MM": human & model, "NM": ~human & model}
        kinds["MN"] = human & ~model
        cells = immutabledict({k: _share(answers, x, decided) for k, x in kinds.items()})
    return {
        "log_likelihood": found.log_likelihood,
        "error_proportion": plain(_share(answers, answers.human != found.predicted)),
        "ties": round(float(answers.counts @ found.tied)),
        "cells": cells,
        "shares": choice_shares(answers, found.predicted, true, options),
        "rmse": None,
    }


def numeric_figures(log_likelihood: float, rmse: float) -> dict[str, Any]:
    on_choices: dict[str, Any] = {
        "error_proportion": None,
        "ties": 0,
        "cells": None,
        "shares": immutabledict(),
    }
    return {"log_likelihood": log_likelihood, "rmse": plain(rmse), **on_choices}


def choice_shares(
    answers: Answers, chosen: Indices, true: TrueOptions | None, options: int
) -> Mapping[str, float]:
    """By the options' variance if that is known, and else by their letters."""
    if true and (known := true.variable[answers.rows] >= 0).any():
        riskier = _share(answers, chosen == true.variable[answers.rows], known)
        return immutabledict(safer=1 - riskier, riskier=riskier)
    return immutabledict({ascii_uppercase[k]: _share(answers, chosen == k) for k in range(options)})


def differences(
    groups: Mapping[str, CalibratedGroup], compared: Mapping[str, Compared], level: float
) -> Iterator[Difference]:
    """Zou & Donner's (2008) MOVER interval, which keeps the asymmetry of each group's own."""
    labels = list(enumerate(groups))[1:]
    for (j, first), (k, second) in combinations(labels if len(labels) <= MOST_COMPARED else [], 2):
        for name, ((least, most), jackknife, parameter) in compared.items():
            a, b = (groups[label].estimates[name] for label in (first, second))
            ends_a, ends_b = (groups[label].intervals[name] for label in (first, second))
            if a is None or b is None or ends_a is None or ends_b is None:
                continue
            factors, r = (
                jackknife.contrast([j, k], parameter, level) if jackknife else (np.ones(2), 0)
            )
            margins = factors * [[ends_a[1] - a, b - ends_b[0]], [a - ends_a[0], ends_b[1] - b]]
            below, above = (
                math.sqrt(max(x**2 + y**2 - 2 * r * x * y, 0)) for x, y in margins.tolist()
            )
            limited = np.isclose([*ends_a, *ends_b], [[least], [most]], atol=0).any()
            yield Difference(
                first, second, name, b - a, (b - a - below, b - a + above), bool(limited)
            )


def _share(answers: Answers, which: Flags, among: Flags | bool = True) -> float:
    weights = answers.counts * among
    return float(weights @ which / weights.sum()) if weights.any() else math.nan
