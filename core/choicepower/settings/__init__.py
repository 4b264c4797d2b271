"""The settings that several features share, in the groups in which commands take them.

A group's first line is its heading in `--help`. A flag's help ends before the words "In Python".
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from choicepower.settings.declaration import Settings

if TYPE_CHECKING:
    from choicepower.interfaces.model import ModelSource
    from choicepower.interfaces.prior import PriorSource
    from choicepower.interfaces.sampler import SamplerSource, SampleSizes
    from choicepower.parallel.cluster import Scheduler

type Rival = ModelSource | Mapping[str, Any]
type Rivals = Sequence[Rival] | Mapping[str, Rival]

DEFAULT_MODEL = "cpt"
DEFAULT_FLOOR = 0.001
"""Broomell & Bhatia's Table 3 is reproduced with this floor, and with no other."""


class Seed(Settings):
    """Numerics.

    Args:
        seed: Fixes every random number, for any number of cores.
    """

    seed: int = 0


class Cores(Settings):
    """Numerics.

    Args:
        jobs: How many cores to use; by default all.
        progress: Whether to show progress bars on long work.
    """

    jobs: int | None = None
    progress: bool = False


class LongRun(Settings):
    """Numerics.

    Args:
        scheduler: The address of a Dask scheduler, to run on in place of this machine. In Python
            it may also be a Dask client.
        checkpoint: A file that keeps finished work. The same study goes on from it.
    """

    scheduler: Scheduler = None
    checkpoint: str | os.PathLike[str] | None = None


class Form(Settings):
    """Model and priors.

    Args:
        option: The form of the model, such as its weighting function. In Python it is a mapping
            such as `{"weighting": "tversky-kahneman"}`.
    """

    option: Mapping[str, object] | None = None


class Fixed(Form):
    """Model and priors.

    Args:
        fix: Parameters to hold at one value. In Python it is a mapping such as `{"lambda": 1}`.
    """

    fix: Mapping[str, float] | None = None


class Priors(Fixed):
    """Model and priors.

    Args:
        prior: How the parameters are spread over people, in place of the model's default: the name
            of a population, for a parameter a range or a distribution, or for several a table of
            draws. In Python it is a name, a mapping such as `{"lambda": (0.5, 3)}`, a table, a
            `Fit`, or a list of these, of which later ones replace earlier ones.
    """

    prior: PriorSource = None


class Scale(Settings):
    """Model and priors.

    Args:
        scale: Multiplies every outcome, to change its unit.
    """

    scale: float = 1.0


class Experience(Settings):
    """Experience.

    Args:
        samples: People sample each option this often instead of reading it: a number, a range such
            as 3:12, a list such as 3,5,10, or a distribution such as poisson(8).
        sampler: The order in which they sample: piecewise, comprehensive, or by default
            switching:rate=0.5. Each also takes the options first and rounding.
    """

    samples: SampleSizes = None
    sampler: SamplerSource = None


class Cohort(Experience):
    """Experience.

    Args:
        cohort: This many people share their parameters, each answer the set, and are pooled.
    """

    cohort: int = 1


class Floor(Settings):
    """Numerics.

    Args:
        floor: The least probability of a choice in the measures of discrimination. The default
            reproduces the tables of Broomell & Bhatia; 0 gives their equations as printed.
    """

    floor: float = DEFAULT_FLOOR


class Integration(Floor):
    """Numerics.

    Args:
        resolution: From 1 to 5; each step takes four times the work. By default it rises until the
            totals are precise.
    """

    resolution: int | None = None


class AlternativePrior(Settings):
    """Model and priors.

    Args:
        alt_prior: The prior of the alternative person, from whom the true one is to be told apart,
            where it differs. It is written like the prior.
    """

    alt_prior: PriorSource = None


class Deltas(Settings):
    """Model and priors.

    Args:
        delta: The shift in a parameter whose effect size, d', is measured. By default it is the
            model's own, or a tenth of the prior's range.
    """

    delta: Mapping[str, float] | None = None


class Weights(Settings):
    """Criterion.

    Args:
        weight: How much a parameter counts in choosing problems. By default it is 1, and 0
            for a nuisance parameter such as the choice sensitivity.
    """

    weight: Mapping[str, float] | None = None


class Modelling(Priors, Scale, Cohort, Seed, Cores):
    """What most studies of a set take."""
