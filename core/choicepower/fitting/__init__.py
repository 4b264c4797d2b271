"""Fitting a model to choices. These are the settings of `fit`, and those that others share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from choicepower.settings import DEFAULT_MODEL, Cores, LongRun, Priors, Seed
from choicepower.settings.declaration import Settings

if TYPE_CHECKING:
    from choicepower.data.choices import ChoiceSource
    from choicepower.data.tables import TableSource
    from choicepower.interfaces.estimator import EstimatorSource
    from choicepower.interfaces.model import ModelSource
    from choicepower.interfaces.prior import PriorSource


type Bounds = Mapping[str, tuple[float, float] | str]
type BoundsSource = Bounds | str
DEFAULT_LEVEL = 0.9
"""A convention of this project, which every result prints. `level` changes it."""


class Estimation(Settings):
    """Estimation.

    Args:
        estimator: bayes, mle, nelder-mead, genetic, hierarchical, brier, percent-correct, or a
            plugin's. The default is bayes for single people, mle for several people together, and
            hierarchical with effects. Options follow a colon, as in mle:intervals=wald. In Python
            it may also be an `Estimator` class or instance.
    """

    estimator: EstimatorSource | None = None


class Bounded(Estimation):
    """Estimation.

    Args:
        bounds: The limits of a parameter's estimate; or broomell-bhatia, for that paper's; or
            prior, for the ends of each prior. In Python it is such a name, or a mapping such as
            `{"alpha": (0, 1)}`.
    """

    bounds: BoundsSource | None = None


class FitPrior(Settings):
    """Estimation.

    Args:
        fit_prior: The prior of the estimator, as you will give it to fit. By default it is fit's
            own, whatever population the simulated people come from.
    """

    fit_prior: PriorSource = None


class Intervals(Bounded):
    """Estimation.

    Args:
        level: The share of intervals that should hold the true value.
    """

    level: float = DEFAULT_LEVEL


class Unsampled(Settings):
    """Experience.

    Args:
        unsampled: In a sampling log, the value of an option that was never sampled.
    """

    unsampled: float = 0.0


class Units(Unsampled):
    """Estimation.

    Args:
        choices: Files of choices or a sampling log, or a set that comes with choices. In Python it
            may also be a DataFrame, `Data` or a `Simulation`.
        by: One fit for each value of these columns; by default for each participant.
        pooled: One fit for everyone together.
        folds: The number of folds of the cross-validated accuracy; 0 skips it.
    """

    by: str | Sequence[str] | None = None
    pooled: bool = False
    folds: int = 5


class Hyperpriors(Settings):
    """Effects.

    Args:
        hyperprior: A prior of a hierarchical fit, as in lambda.effect_sd=0.5. After the parameter
            comes median, median_sd, effect_sd or spread. In Python it is a mapping.
    """

    hyperprior: Mapping[str, float] | None = None


class Effects(Hyperpriors):
    """Effects.

    Args:
        effects: The columns on which the parameters may depend, as a formula such as "arm + age"
            or "arm * session". Write "lambda ~ arm" for effects on the named parameters alone.
        covariates: A second table with a row for each participant, for the formula's columns that
            are not in the file of answers. In Python it may also be a DataFrame.
    """

    effects: str | None = None
    covariates: TableSource | None = None


class FitSettings(Priors, Units, Effects, Intervals, Seed, Cores, LongRun, kw_only=False):
    """Estimate each participant's parameters from their choices.

    Args:
        prior: For an estimator that uses one, in place of the model's widened population: the name
            of a population, for a parameter a range or a distribution, or for several a table of
            draws. Its support becomes the bounds. In Python it is written as for `screen`.
    """

    choices: ChoiceSource
    model: ModelSource = DEFAULT_MODEL
