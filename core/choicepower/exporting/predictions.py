"""The table of predictions from which an adaptive page chooses problems, whatever the model."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, ndtr

from choicepower.adaptive.gain import ChoiceExpectedGain, ParameterPoints
from choicepower.adaptive.session import MAX_TABLE
from choicepower.arrays import Floats, Indices, distinct_rows
from choicepower.errors import InputError
from choicepower.interfaces.problems import Problems
from choicepower.modelling.catch_trials import catch_trials_in
from choicepower.modelling.setup import Setup, weights_of
from choicepower.numerics.smc import normalised_weights
from choicepower.randomness import stream

MOST_BYTES = 3_400_000
"""Before they are written as text, which takes a third more and then stays under 5 MB."""
MOST_POINTS, MOST_PROBLEMS = 6000, 400
"""Sessions of 30 trials keep returning to a few hundred problems, however large the pool."""
PILOT_POINTS, PILOT_SESSIONS = 1024, 100
"""Of the simulated sessions that find those problems."""
STEPS_A_LOGIT = 16
LEVELS = expit((np.arange(256) - 127.5) / STEPS_A_LOGIT)
"""The probability that each byte stands for. They run from 0.00035 to 0.99965."""
INTERVALS = 4
"""A numeric answer counts as the interval in which it lies."""


@dataclass(frozen=True, eq=False)
class Predictions:
    """`codes` has shape (problems, answers but the last, points), and `values` (parameters,
    points). For numeric answers, `cuts` holds the ends of each problem's intervals."""

    codes: NDArray[np.uint8]
    values: Floats
    weights: Floats
    cuts: Floats | None

    def chances(self) -> Floats:
        """Of shape (answers, points, problems)."""
        first = LEVELS.astype(np.float32)[self.codes].transpose(1, 2, 0)
        return np.concatenate(
            [first, np.maximum(1 - first.sum(axis=0), LEVELS[0], dtype=np.float32)[None]]
        )

    def for_the_page(self) -> dict[str, Any]:
        return {
            "answers": self.codes.shape[1] + 1,
            "weights": self.weights.tolist(),
            "floor": LEVELS[0],
            "cuts": None if self.cuts is None else self.cuts.tolist(),
            "levels": LEVELS.tolist(),
            "values": [base64.b64encode(x.astype("<f4").tobytes()).decode() for x in self.values],
            "codes": base64.b64encode(self.codes.tobytes()).decode(),
        }


def adaptive_pool(
    setup: Setup, problems: Problems, weight: Mapping[str, float], trials: int
) -> tuple[Problems, Predictions]:
    """The problems of the table, in its order, and after them the catch trials."""
    catch = catch_trials_in(problems)
    rows = np.intersect1d(distinct_rows(problems.arrays.values())[0], np.flatnonzero(~catch))
    if trials > len(rows):
        raise InputError(
            f"{problems.name} has {len(rows):,} different problems, too few for {trials:,} "
            "trials. Give a larger set, or fewer --trials."
        )
    if len(rows) * PILOT_POINTS * _answers(setup) > MAX_TABLE:
        most = MAX_TABLE // (PILOT_POINTS * _answers(setup))
        raise InputError(f"{problems.name} is over the limit of {most:,} problems. Use fewer.")
    if len(rows) > MOST_PROBLEMS:
        pilot = _predictions(setup, problems.take(rows), weight, PILOT_POINTS)
        asked = _times_asked(pilot, trials, stream(setup.seed, "pilot sessions"))
        rows = rows[np.sort(np.argsort(-asked, kind="stable")[:MOST_PROBLEMS])]
    # Each point also takes four bytes for each of its parameters.
    each = len(rows) * (_answers(setup) - 1) + 4 * len(setup.true.varying)
    table = _predictions(setup, problems.take(rows), weight, min(MOST_POINTS, MOST_BYTES // each))
    return problems.take(np.concatenate([rows, np.flatnonzero(catch)])), table


def _answers(setup: Setup) -> int:
    response = setup.model.response
    return len(response.option_statistics) if response.is_choice else INTERVALS


def _predictions(
    setup: Setup, pool: Problems, weight: Mapping[str, float], points: int
) -> Predictions:
    at, response, cuts = ParameterPoints.from_prior(setup, pool, points), setup.model.response, None
    if response.is_choice:
        chances = np.exp(at.table(_answers(setup), response.log_chances)[:-1])
    else:
        means, variances = at.table(2, lambda x: np.array(response.moments(x)))
        cuts = np.quantile(means, np.arange(1, INTERVALS) / INTERVALS, axis=0).astype(float).T
        chances = np.diff(ndtr((cuts.T[:, None] - means) / np.sqrt(variances)), axis=0, prepend=0)
    steps = STEPS_A_LOGIT * logit(chances.clip(LEVELS[0], LEVELS[-1])) + 127.5
    values, weights = at.analysed(), weights_of(setup, weight)
    counted = weights > 0
    codes = np.rint(steps).clip(0, 255).astype(np.uint8).transpose(2, 0, 1)
    return Predictions(codes, values[counted], (weights / values.std(axis=1))[counted], cuts)


def _times_asked(table: Predictions, trials: int, rng: np.random.Generator) -> Indices:
    """How often each problem comes up, when the first points answer as they are predicted to."""
    logs = np.log(table.chances())
    gain = ChoiceExpectedGain(logs.copy(), table.values, table.weights, information=False)
    asked = np.zeros((PILOT_SESSIONS, len(table.codes)), bool)
    for person, own in enumerate(asked):
        likelihood = np.zeros(logs.shape[1])
        for _ in range(trials):
            problem = np.where(own, -np.inf, gain.gains(normalised_weights(likelihood))).argmax()
            answer = (logs[:, person, problem] + rng.gumbel(size=len(logs))).argmax()
            own[problem], likelihood = True, likelihood + logs[answer, :, problem]
    return np.asarray(asked.sum(axis=0))
