"""Repeated choice with feedback (Lejarraga, Dutt & Gonzalez 2012): the highest value wins."""

from dataclasses import dataclass
from numbers import Integral
from string import ascii_uppercase
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from rich.console import RenderableType
from rich.text import Text

import choicepower as cp
from choicepower_plugins.experience.frequencies import branch_of, merged
from choicepower_plugins.ibl import memory
from choicepower_plugins.ibl.model import checked_parameters

if TYPE_CHECKING:
    from matplotlib.figure import Figure

OPTIMISM = 0.1
"""By default, memory starts this share of the largest amount above the best outcome."""
MAX_CHOICES = 50_000_000
MAX_TRIALS = 10_000
CELLS = 600_000
MOST_LINES = 10


@dataclass(frozen=True, eq=False, repr=False)
class RepeatedChoices(cp.Result):
    """`chosen` (0 for A) and `outcomes` have shape (people, problems, trials)."""

    set: str
    problems: tuple[str, ...]
    settings: dict[str, Any]
    _chosen: NDArray[np.int8]
    _outcomes: cp.Floats

    @property
    def chosen(self) -> NDArray[np.int8]:
        return self._chosen.copy()

    @property
    def outcomes(self) -> cp.Floats:
        return self._outcomes.copy()

    def to_frame(self) -> pd.DataFrame:
        """One row per choice."""
        person, problem, trial = np.indices(self._chosen.shape).reshape(3, -1)
        return pd.DataFrame(
            {
                "participant": person + 1,
                "problem": np.array(self.problems)[problem],
                "trial": trial + 1,
                "option": np.array(list(ascii_uppercase))[self._chosen.ravel()],
                "outcome": self._outcomes.ravel(),
            }
        )

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "share_of_a": self._shares().tolist()}

    def plot(self) -> "Figure":
        """The share choosing A on each trial."""
        import matplotlib.pyplot as plt  # Slow to import.

        with cp.plot_style():
            figure, axes = plt.subplots(figsize=(7, 3.8))
            shares = self._shares()[:MOST_LINES]
            lines = axes.plot(np.arange(shares.shape[1]) + 1, shares.T)
            axes.set(title=self.set, xlabel="trial", ylabel="share choosing A", ylim=(0, 1))
            names = self.problems[:MOST_LINES]
            figure.legend(lines, names, title="problem", loc="outside right center", frameon=False)
        return figure

    def __rich__(self) -> RenderableType:
        people, problems, trials = self._chosen.shape
        used = ", ".join(f"{k} {x}" for k, x in self.settings.items() if k != "versions")
        return Text(
            f"{self.set}: {people:,} simulated people made {trials:,} choices in each of "
            f"{problems:,} problems, and chose A {self._shares().mean():.1%} of the time.\n{used}."
        )

    def _shares(self) -> cp.Floats:
        return np.asarray((self._chosen == 0).mean(axis=0))


def repeated_choices(
    problems: Any,
    d: ArrayLike = 5.0,
    sigma: ArrayLike = 1.5,
    *,
    people: int = 100,
    trials: int = 100,
    prepopulated: float | None = None,
    forgone: bool = False,
    seed: int = 0,
) -> RepeatedChoices:
    """Simulated people who choose in each problem again and again, and learn from the outcomes.

    Args:
        problems: A set of gambles, as in `choicepower.screen`.
        d, sigma: One value, or one for each person.
        prepopulated: The outcome of one instance that each option has before the first trial.
            By default it is a little above the set's best outcome, so that all options get tried.
        forgone: Whether people also see what the other options would have paid.
    """
    described = cp.resolve_problems(problems)
    for name, value, least in (("people", people, 1), ("trials", trials, 1), ("seed", seed, 0)):
        if not isinstance(value, Integral) or value < least:
            raise cp.InputError(f"{name} must be a whole number from {least}, not {value!r}.")
    if trials > MAX_TRIALS or people * len(described) * trials > MAX_CHOICES:
        raise cp.InputError(f"The limits are {MAX_TRIALS:,} trials and {MAX_CHOICES:,} choices.")
    decay, spread = checked_parameters(d, sigma, people)
    amounts, chances = merged(described.arrays)
    if prepopulated is None:
        prepopulated = float(amounts[chances > 0].max()) + OPTIMISM * described.largest_outcome
    if not np.isfinite(prepopulated):
        raise cp.InputError(f"prepopulated must be a finite number, not {prepopulated!r}.")
    chosen = np.empty((people * len(described), trials), np.int8)
    outcomes, rng = np.empty(chosen.shape), np.random.default_rng(seed)
    together = max(CELLS // (trials * amounts[0].size), 1)
    for start in range(0, len(chosen), together):
        rows = np.arange(start, min(start + together, len(chosen)))
        person, problem = np.divmod(rows, len(described))
        gambles, theta = (amounts[problem], chances[problem]), (decay[person], spread[person])
        chosen[rows], outcomes[rows] = _play(*gambles, *theta, prepopulated, trials, forgone, rng)
    settings = {
        **{
            k: float(x[0]) if not np.ptp(x) else "by person"
            for k, x in (("d", decay), ("sigma", spread))
        },
        **{"prepopulated": prepopulated, "forgone": forgone, "seed": seed},
        "versions": cp.versions(),
    }
    shape = (people, len(described), trials)
    return RepeatedChoices(
        described.name, described.ids, settings, chosen.reshape(shape), outcomes.reshape(shape)
    )


def _play(
    amounts: cp.Floats,
    chances: cp.Floats,
    d: cp.Floats,
    sigma: cp.Floats,
    prepopulated: float,
    trials: int,
    forgone: bool,
    rng: np.random.Generator,
) -> tuple[cp.Indices, cp.Floats]:
    """Tables have shape (instances, options, people), with the prepopulated instance last."""
    people, options, branches = amounts.shape
    everyone, each = np.arange(people), np.arange(options)[:, None]
    values = np.concatenate([amounts.T, np.full((1, options, people), prepopulated)])
    # An outcome that equals the prepopulated one is the same instance.
    prior = (np.arange(branches + 1)[:, None, None] == (values == prepopulated).argmax(0)) * 1.0
    drawn = branch_of(chances.T, rng.random((trials, options, people)))
    traces = memory.traces(np.arange(trials, 0, -1)[:, None], d, trials)
    seen, chosen = (
        np.zeros((trials, branches, options, people)),
        np.empty((trials, people), np.intp),
    )
    for trial in range(trials):
        strengths = prior * traces[-1 - trial]
        strengths[:-1] += np.einsum("tiop,tp->iop", seen[:trial], traces[trials - trial :])
        pull = memory.pulls(strengths, sigma) + memory.noise(rng.random(strengths.shape))
        blended = memory.blended(pull, values, axis=0)
        tied = blended == blended.max(axis=0)
        choice = chosen[trial] = (tied + rng.random(tied.shape)).argmax(axis=0)
        seen[trial, drawn[trial], each, everyone] = forgone | (each == choice)
    branch = np.take_along_axis(drawn, chosen[:, None], 1)[:, 0]
    return chosen.T, amounts[everyone, chosen, branch].T
