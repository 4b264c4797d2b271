"""Markov chains on the exact posterior. Several advance together, as one batch.

A step has three parts. Each unit tries new values near its approximate posterior. The population is
drawn given the units, which mixes well where their answers say much. Then the population moves by
Hamiltonian dynamics and carries the units along, which mixes well where they say little.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from choicepower.arrays import Flags, Floats, Indices
from choicepower.numerics.hierarchical.approximation import ScoreLikelihood
from choicepower.numerics.hierarchical.mixed_model import Approximation, MixedModel
from choicepower.numerics.hierarchical.population import LevelState
from choicepower.parallel.checkpoint import serialisable

FREEDOM = 5
"""Of the t distribution from which a member's independent proposal comes."""
LEAPS, LONGEST_LEAP, ACCEPTED = 3, 0.9, 0.38
"""Leapfrog steps in a move, their greatest length, and the share of moves that tuning aims for."""
JITTER = (-0.7, 0.3)
"""The range of the logarithm of a random factor on that length."""
CLOSE_FIT, RARE_WALKS = 0.65, 0.15
"""Tuning leaves steps so long only where the approximation is close. A random walk in this share of
the moves will then do."""
OVERDISPERSION = 2.0
"""Chains start this many times further apart than the posterior should be wide, so that R-hat can
show if they fail to meet."""


@serialisable
class ChainState(NamedTuple):
    """All that it takes to go on. `leap` is the length of a leapfrog step."""

    vectors: Floats
    deviations: list[Floats]
    leap: float


class Chains:
    def __init__(
        self,
        target: ScoreLikelihood,
        approximation: Approximation,
        state: ChainState | int,
        rng: np.random.Generator,
    ) -> None:
        """In place of a state, a number starts so many chains."""
        self._target, self._approximation, self._rng = target, approximation, rng
        self._shape = np.linalg.inv(np.linalg.cholesky(approximation.precision))
        if isinstance(state, int):
            noise = rng.standard_normal((state, len(approximation.mode))) @ self._shape
            vectors = approximation.mode + (OVERDISPERSION * noise).clip(-0.7, 0.7)
            model = self._model_at(vectors)
            z_scores = [rng.standard_normal(each.offset.shape) for each in model.conditionals]
            state = ChainState(vectors, model.deviations(z_scores), LONGEST_LEAP / 2)
        vectors, self._deviations, self._leap = state
        self.model = self._model_at(vectors)
        self._log_likelihoods = self._log_likelihoods_at(self.model, self._deviations)

    @property
    def state(self) -> ChainState:
        vectors = np.hstack([each.vector for each in self.model.states])
        return ChainState(vectors, self._deviations, self._leap)

    @property
    def scores(self) -> Floats:
        """Of shape (chains, units, parameters)."""
        return np.moveaxis(self.model.scores(self._deviations), 0, -1)

    def advance(self, tuning: float = 0) -> None:
        walks = self._leap < CLOSE_FIT or self._rng.random() < RARE_WALKS
        for level in range(len(self._deviations)):
            self._move_members(level, walks)
        self._draw_population()
        chance = self._move_everything()
        self._leap = min(self._leap * float(np.exp(tuning * (chance - ACCEPTED))), LONGEST_LEAP)

    def _move_members(self, level: int, walks: bool) -> None:
        """Conditions follow their person. Any random walk and an independent proposal are evaluated
        at once, and then put to the Metropolis-Hastings test in turn."""
        model, rng = self.model, self._rng
        # The bend would tie a person's conditions together, and these move one by one.
        z_scores = model.z_scores(self._deviations, bent := level == 0)
        count, *members = (own := z_scores[level]).shape
        tried = rng.standard_normal((count, 2 + walks, *members))
        tried[:, 0] = own
        tried[:, -1] /= np.sqrt(rng.chisquare(FREEDOM, members) / FREEDOM)
        if walks:  # By 0.3 to 2.2 standard deviations.
            tried[:, 1] = own + np.exp(rng.uniform(-1.2, 0.8, members)) * tried[:, 1]
        deviations = model.deviations(
            [tried if k == level else z[:, None] for k, z in enumerate(z_scores)], bent
        )
        moved = [x[:, -1 - walks :] for x in deviations]
        tables = np.vstack([self._log_likelihoods[None], self._log_likelihoods_at(model, moved)])
        logs = tables - sum(map(LevelState.energy, model.states[1:], deviations[1:], strict=True))
        if level == 0:
            logs = model.of_people(logs) - model.states[0].energy(deviations[0])
        weights = logs + (FREEDOM + count) / 2 * np.log(FREEDOM + (tried**2).sum(axis=0))
        chosen = int(walks) * self._accepted(logs[1] - logs[0])
        chosen[self._accepted(weights[-1] - np.where(chosen, weights[1], weights[0]))] = 1 + walks
        of_units = chosen if level else chosen[:, model.person]
        self._log_likelihoods = _picked(tables, of_units)
        self._deviations = [
            *self._deviations[:level],
            *map(_picked, deviations[level:], (chosen, of_units), strict=False),
        ]

    def _draw_population(self) -> None:
        before = self.model.states
        totals = [x.means + own for x, own in zip(before, self._deviations, strict=True)]
        states = [x.redrawn(own, self._rng) for x, own in zip(before, totals, strict=True)]
        self.model = replace(self.model, states=states)
        self._deviations = [own - x.means for x, own in zip(states, totals, strict=True)]

    def _move_everything(self) -> float:
        """The mixed model's gradient steers, with every z-score held. The exact posterior decides,
        and the chance that it accepts is returned."""
        (before, deviations, leap), model = self.state, self.model
        start = self._rng.standard_normal(before.shape)
        leaps = leap * np.exp(self._rng.uniform(*JITTER, (len(before), 1)))
        vectors, momenta = before, start + leaps / 2 * (model.gradient() @ self._shape.T)
        with np.errstate(all="ignore"):  # A path that diverges is rejected.
            for share in [1.0] * (LEAPS - 1) + [0.5]:
                vectors = vectors + leaps * np.nan_to_num(momenta).clip(-50, 50) @ self._shape
                moved = self._model_at(vectors)
                momenta = momenta + share * leaps * (moved.gradient() @ self._shape.T)
            tried = list(map(np.nan_to_num, moved.deviations(model.z_scores(deviations))))
            log_likelihoods = self._log_likelihoods_at(moved, tried)
            gain = (log_likelihoods - self._log_likelihoods).sum(axis=1)
            gain += moved.log_density(tried) - model.log_density(deviations)
            gain = np.nan_to_num(gain + (start**2 - momenta**2).sum(axis=1) / 2, nan=-np.inf)
        if (moves := self._accepted(gain)[:, None]).any():
            self.model = self._model_at(np.where(moves, vectors, before))
            self._deviations = [np.where(moves, *x) for x in zip(tried, deviations, strict=True)]
            self._log_likelihoods = np.where(moves, log_likelihoods, self._log_likelihoods)
        return float(np.exp(gain.clip(-50, 0)).mean())

    def _model_at(self, vectors: Floats) -> MixedModel:
        return MixedModel.at(vectors, self._approximation, self._target.hierarchy)

    def _log_likelihoods_at(self, model: MixedModel, deviations: Sequence[Floats]) -> Floats:
        return self._target.at(np.moveaxis(model.scores(deviations), 0, -1))

    def _accepted(self, log_ratio: Floats) -> Flags:
        return np.asarray(-self._rng.exponential(size=log_ratio.shape) < log_ratio)


def _picked(tries: Floats, chosen: Indices) -> Floats:
    """From (..., tries, chains, members)."""
    flat = tries.reshape(*tries.shape[:-3], -1)
    return flat.take(chosen * chosen.size + np.arange(chosen.size).reshape(chosen.shape), -1)
