"""Choosing problems: pruning, designing and arranging a set. These are the settings."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY
from typing import TYPE_CHECKING, Any

from choicepower.data import SetAndModel
from choicepower.settings import DEFAULT_MODEL, Deltas, Modelling, Rival, Seed, Weights
from choicepower.settings.declaration import Settings

if TYPE_CHECKING:
    import pandas as pd

    from choicepower.data.problems import SetSource
    from choicepower.interfaces.criterion import CriterionSource
    from choicepower.interfaces.model import ModelSource
    from choicepower.interfaces.problems import KindSource


type Filter = str | Callable[[pd.DataFrame], Any] | None


class Selecting(Weights):
    """Criterion.

    Args:
        criterion: What makes a set good: reliability (the default), spread, error, information,
            d-optimal, a-optimal, interaction, mpd, upd, effect, models (the default with a rival),
            or a plugin's. In Python it may also be a `Criterion`.
        require: The ids of problems that must be in the set.
        balance: Another model, or other priors, that the set should suit as well. In Python it is
            a model, a mapping with any of `model`, `option`, `prior` and `fix`, or a list of these.
        rival: A model that the set should tell from this one, with priors of its own. In Python it
            is written like `balance`.
        people: How many people the recovery study that checks the set has; 0 skips it. By default
            there are 1,000, and fewer for a long set.
    """

    criterion: CriterionSource = None
    require: str | Sequence[object] = ()
    balance: Rival | Sequence[Rival] = ()
    rival: Rival | Sequence[Rival] = ()
    people: int | None = None


class Length(Settings):
    """How many.

    Args:
        keep: Keep this many problems.
        target_reliability: Or keep the fewest with at least this reliability for a parameter.
        target_d_prime: Or keep the fewest with at least this effect size, d', for a parameter.
        target_error: Or keep the fewest with at most this expected error in a parameter.
        target_share: Or keep the fewest with this share of the precision that the whole set adds
            to the prior's. Precision is one over the square of the mean spread.
        threshold: Or keep every problem that gains this much alone. With the criterion mpd or upd
            this is the rule of Broomell & Bhatia, in bits.
    """

    keep: int | None = None
    target_reliability: Mapping[str, float] | None = None
    target_d_prime: Mapping[str, float] | None = None
    target_error: Mapping[str, float] | None = None
    target_share: float | None = None
    threshold: float | None = None


class PruneSettings(SetAndModel, Length, Selecting, Modelling, Deltas):
    """Keep the problems that together tell the most."""


class UsualConstraints(Settings):
    """Constraints.

    Args:
        outcomes: The range of the amounts. In Python it is a pair, such as `(-100, 100)`.
        outcome_step: Amounts are multiples of this. By default it is the power of ten of which the
            largest amount is 20 to 199.
        probability_step: Probabilities are multiples of this; by default of 0.05.
        branches: How many outcomes an option has; by default 2.
        sure: One option is a sure amount.
        max_payout: The most that an option may pay on average.
        allow_dominated: Allow an option that is worse than another in every respect.
    """

    outcomes: tuple[float, float] | str | None = None
    outcome_step: float | None = None
    probability_step: float | None = None
    branches: int | None = None
    sure: bool = False
    max_payout: float | None = None
    allow_dominated: bool = False


class Constraints(UsualConstraints):
    """Constraints.

    Args:
        constraint: Any other constraint of the model's kind of problem, such as options=3 or
            delay=0:180:7. In Python each can also be a keyword of its own.
        quota: How many problems, or what share, are of one sort: for gambles gain, loss or mixed.
        pool: Choose among the problems of this set, instead of making new ones.
        filter: A condition on a problem's columns, such as 'a_p1 >= 0.1'. In Python it may also be
            a function that takes a table of problems, and says which are allowed.
    """

    constraint: Mapping[str, object] | None = None
    quota: Mapping[str, float] | None = None
    pool: SetSource | None = None
    filter: Filter = None


class DesignSettings(Constraints, Selecting, Modelling, kw_only=False):
    """Design a new set. `split`, `equate` and `shuffle` then arrange it.

    Args:
        size: How many problems the set has, or how many trials a learning task has.
        catch: How many catch trials to add, in which one option is plainly better.
        effort: Multiplies the time that is spent on the search.
    """

    collects_others = "constraint"

    size: int
    model: ModelSource = DEFAULT_MODEL
    _: KW_ONLY
    catch: int = 0
    effort: float = 1.0


class SplitSettings(SetAndModel, Weights, Modelling):
    """Split a set into equally informative blocks, as for a test and retest.

    Args:
        blocks: How many blocks there are.
    """

    blocks: int = 2


class EquateSettings(Modelling, kw_only=False):
    """Cut the stronger of two sets down until both reveal a parameter equally well.

    Args:
        first: One set: a file, or a name from `choicepower sets`.
        second: The other set.
        on: The parameter.
        criterion: What is made equal: upd (univariate parameter discrimination), effect (the
            effect size, d') or spread (the expected error).
    """

    first: SetSource
    second: SetSource
    model: ModelSource = DEFAULT_MODEL
    _: KW_ONLY
    on: str
    criterion: CriterionSource = "upd"


class ShuffleSettings(Seed, kw_only=False):
    """Write a set with its order and its sides shuffled.

    Args:
        model: Needed only if your model brings its own kind of problem.
        people: Give each of this many people an order of their own.
        kind: In place of `model`, the kind of problem itself.
    """

    problems: SetSource
    _: KW_ONLY
    model: ModelSource | None = None
    people: int | None = None
    kind: KindSource | None = None
