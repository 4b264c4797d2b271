"""An adaptive session: each problem is the one that would tell most, given the answers so far."""

import os
import uuid
from collections.abc import Mapping
from pathlib import Path
from string import ascii_uppercase
from typing import Any, Literal, Self

import numpy as np

from choicepower.errors import InputError, unknown_name
from choicepower.execution.chunks import stream
from choicepower.execution.points import spread_points
from choicepower.inputs.limits import checked_integer, checked_number
from choicepower.inputs.modelling import checked_by_parameter, modelled, weights_of
from choicepower.inputs.problems import SetSource, resolve_problems
from choicepower.inputs.search import DEFAULT_LEVEL, checked_level
from choicepower.inputs.sessions import SavedSession
from choicepower.inputs.setup import ModelSource
from choicepower.interfaces.arrays import Floats
from choicepower.interfaces.problems import distinct_rows
from choicepower.registry.discovery import installed
from choicepower.results.base import Settings
from choicepower.results.posterior import PersonPosterior
from choicepower.selection.outlook import ChoiceOutlook, NumberOutlook
from choicepower.selection.particles import KEPT_A_CHAIN, Answered, Particles
from choicepower_schemas.columns import LARGEST_OUTCOME

CRITERIA = ("spread", "information")
MAX_TABLE = 100_000_000
MOST_STAGES = 40
FEWEST_EFFECTIVE = 0.04
"""When the points are worth less than this share of their number, they are drawn anew."""


class Adaptive:
    """One participant's session. No problem is asked twice.

    Args:
        problems: The pool, as in `screen`.
        criterion: `spread` most lowers the parameters' expected errors; `information` has the most
            mutual information with them.
        weight: How much each parameter counts under `spread`; 1 unless given.
        max_trials: Stop after this many answers and timeouts.
        target_error: Stop once each named parameter's posterior deviation is at most this.
        points: How many parameter points carry the posterior.

    See `screen` for the other arguments.
    """

    def __init__(
        self,
        problems: SetSource,
        model: ModelSource = "cpt",
        *,
        criterion: Literal["spread", "information"] = "spread",
        weight: Mapping[str, float] | None = None,
        max_trials: int | None = None,
        target_error: Mapping[str, float] | None = None,
        points: int = 10_000,
        option: Mapping[str, object] | None = None,
        prior: object = None,
        fix: Mapping[str, float] | None = None,
        scale: float = 1.0,
        seed: int = 0,
    ) -> None:
        setup, scale = modelled(
            model, {"option": option, "prior": prior, "fix": fix, "scale": scale, "seed": seed}
        )
        if setup.kind.keeps_samples:
            raise InputError(
                f"A session shows described problems, but {setup.model.name} reads samples."
            )
        self._pool = pool = resolve_problems(problems, setup.kind)
        self._setup = setup = setup.suited_to(pool)
        if criterion not in CRITERIA:
            raise unknown_name("adaptive criterion", criterion, CRITERIA)
        if weight and criterion != "spread":
            raise InputError(f"{criterion} treats all parameters as one, so it takes no weights.")
        self._arguments: dict[str, Any] = {
            "criterion": criterion,
            "weight": checked_by_parameter("The weight", weight, [setup], zero=True),
            "max_trials": None
            if max_trials is None
            else checked_integer("max_trials", max_trials, 1, 10**9),
            "target_error": checked_by_parameter("The target error", target_error, [setup]),
            "points": checked_integer("points", points, 100, 10**6),
            "scale": scale,
            "seed": setup.seed,
        }
        if points * len(pool) > MAX_TABLE:
            raise InputError(
                f"Points times problems is over the limit of {MAX_TABLE:,}. Use fewer."
            )
        population = setup.true.smoothed()
        start = stream(setup.seed, "adaptive").random(population.dimensions)
        unit = spread_points(points, population.dimensions, start)
        self._particles = Particles(setup.model, population, pool.rescaled(scale), unit)
        self._values = self._prior_values = self._particles.values()
        weights = weights_of(population.varying, self._arguments["weight"])
        self._weights = weights / self._values.std(axis=1)
        self._logs, self._choosing = np.zeros(points), points
        self._outlook: ChoiceOutlook | NumberOutlook | None = None
        self._same, self._open = distinct_rows(pool.arrays.values())[1], np.ones(len(pool), bool)
        self._rows: list[int] = []
        self._answers: list[float] = []
        self._trials: list[tuple[int, str | float | None]] = []
        self._asked: int | None = None
        self._id = uuid.uuid4().hex
        self._table = pool.to_frame()

    @property
    def stop_reason(self) -> str | None:
        """`target reached`, `trial limit` or `no problems left`; None while the session goes on."""
        posterior, targets = self._posterior, self._arguments["target_error"]
        errors = np.sqrt(
            np.atleast_2d(np.cov(self._values, aweights=posterior, bias=True)).diagonal()
        )
        spreads = dict(zip(self._setup.true.varying, errors, strict=True))
        if targets and all(spreads[name] <= most for name, most in targets.items()):
            return "target reached"
        if len(self._trials) >= (self._arguments["max_trials"] or np.inf):
            return "trial limit"
        return None if self._open.any() else "no problems left"

    @property
    def done(self) -> bool:
        return self.stop_reason is not None

    def next_problem(self) -> dict[str, Any]:
        """The problem to show, with its id under `problem`. It stays the same until answered."""
        if self._asked is None:
            if not self._open.any():
                raise InputError("Every problem has been asked. Check `done` before asking.")
            if self._outlook is None:
                choosing = self._particles.at(self._particles.unit[: self._choosing])
                self._outlook = (ChoiceOutlook if self._is_choice else NumberOutlook)(
                    choosing, self._weights, self._arguments["criterion"] != "spread"
                )
            self._asked = int(
                np.where(self._open, self._outlook.gains(self._posterior), -np.inf).argmax()
            )
        return {str(k): x for k, x in self._table.iloc[self._asked].dropna().to_dict().items()}

    def record(self, choice: str | float | None, problem: object = None) -> None:
        """An option's letter, the number stated, or None for a timeout: in the problem just asked,
        or in the one with this id. A timeout uses up the problem, and changes no estimate."""
        answer = None if choice is None else self._checked(choice)
        if problem is None and self._asked is None:
            raise InputError("No problem is waiting for an answer. Call next_problem() first.")
        if problem is not None and str(problem) not in self._pool.ids:
            raise unknown_name("problem", problem, self._pool.ids[:30])
        row = self._asked if problem is None else self._pool.ids.index(str(problem))
        if row is None or not self._open[row]:
            raise InputError(f"Problem {problem!r} has been answered already.")
        written = ascii_uppercase[int(answer)] if self._is_choice and answer is not None else answer
        self._trials.append((row, written))
        self._open &= self._same != self._same[row]
        self._asked = None
        if answer is not None:
            self._update(row, answer)

    def posterior(self, level: float = DEFAULT_LEVEL) -> PersonPosterior:
        answers: list[Any] = [answer for _, answer in self._trials]
        return PersonPosterior.of(
            self._setup.true.varying,
            self._values,
            self._posterior,
            self._prior_values,
            checked_level(level),
            missed=len(self._trials) - len(self._rows),
            stop_reason=self.stop_reason,
            settings=Settings.of(self._setup),
            _answers=self._table.iloc[[row for row, _ in self._trials]]
            .reset_index(drop=True)
            .assign(**{"choice" if self._is_choice else "answer": answers}),
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """It replaces no file but an earlier state of this very session."""
        saved = SavedSession.of(self._id, self._setup, self._pool, self._arguments, self._trials)
        saved.write(Path(path))

    @classmethod
    def load(
        cls, path: str | os.PathLike[str], model: ModelSource | None = None, prior: object = None
    ) -> Self:
        """Resume a saved session. Give the model or prior only if it was a class of your own."""
        saved = SavedSession.read(Path(path))
        modelling = saved.modelling(model, prior)
        pool = saved.pool(installed().models.create(modelling["model"]).kind)
        session = cls(pool, **modelling, **saved.arguments.model_dump())
        saved.require_same(session._setup)
        session._id = saved.session
        for row, answer in saved.answers:
            if not (row < len(session._pool) and session._open[row]):
                raise InputError(f"{path} is damaged: an answer is to no problem of its pool.")
            session._asked = row
            session.record(answer)
        return session

    @property
    def _posterior(self) -> Floats:
        return _normalised(self._logs)

    @property
    def _is_choice(self) -> bool:
        return self._setup.model.response.is_choice

    def _checked(self, choice: str | float) -> float:
        if not self._is_choice:
            return checked_number("An answer", choice, -LARGEST_OUTCOME, LARGEST_OUTCOME)
        letters = list(ascii_uppercase[: len(self._setup.model.response.option_statistics)])
        if not isinstance(choice, str) or choice.strip().upper() not in letters:
            raise InputError(
                f"A choice is an option's letter, {' or '.join(letters)}, not {choice!r}."
            )
        return letters.index(choice.strip().upper())

    def _update(self, row: int, answer: float) -> None:
        self._rows.append(row)
        self._answers.append(answer)
        power = 0.0
        rng = stream(self._setup.seed, "refresh", len(self._rows))
        for stage in range(1, MOST_STAGES + 1):
            fits, rise = self._particles.log_likelihoods(Answered([row], [answer])), 1 - power
            # One precise number can rule out all points but one, so it is taken in by stages.
            staged = not self._is_choice and stage < MOST_STAGES
            while staged and _effective(self._logs + rise * fits) < FEWEST_EFFECTIVE / 2:
                rise /= 2
            whole, power = rise == 1 - power, power + rise
            self._logs = self._logs + rise * fits
            if not whole or _effective(self._logs) < FEWEST_EFFECTIVE:
                self._refresh(Answered(self._rows, self._answers, power), rng)
            if whole:
                return

    def _refresh(self, answered: Answered, rng: np.random.Generator) -> None:
        self._particles = self._particles.refreshed(self._posterior, answered, rng)
        self._values, self._logs = self._particles.values(), np.zeros(len(self._logs))
        # These points follow the posterior, so one from each chain suffices to rank problems.
        self._outlook, self._choosing = None, len(self._logs) // KEPT_A_CHAIN


def _normalised(logs: Floats) -> Floats:
    weights = np.exp(np.maximum(logs - logs.max(), -60))
    return np.asarray(weights / weights.sum())


def _effective(logs: Floats) -> float:
    """What weighted points are worth, as a share of their number."""
    return float(1 / np.square(_normalised(logs)).sum() / len(logs))
