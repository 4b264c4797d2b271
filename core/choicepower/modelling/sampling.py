"""How a set is run: described or sampled, and by one person or a cohort."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from choicepower.arrays import Floats
from choicepower.errors import InputError
from choicepower.interfaces.sampler import Sampler
from choicepower.limits import checked_integer
from choicepower.modelling.population import marginal_prior
from choicepower.registry.discovery import installed
from choicepower.registry.options import options_of
from choicepower.settings import Experience

DEFAULT_SAMPLER = "switching"
MAX_DRAWS = 1000
MAX_COHORT = 100_000
LEVELS = 2**16
"""A distribution of sizes is read at this many quantiles, so each chance is right to 1 / LEVELS."""


@dataclass(frozen=True)
class Sampling:
    """`sizes` gives the chance of each number of draws per option."""

    sampler: Sampler | None = None
    sizes: Mapping[int, float] = field(default_factory=dict)
    written: str = ""
    cohort: int = 1

    @property
    def sampler_name(self) -> str | None:
        """With every option, since the defaults matter as much."""
        if self.sampler is None:
            return None
        options = [f"{k}={x}" for k, x in options_of(self.sampler).items() if x is not None]
        return f"{self.sampler.name}:{','.join(options)}".rstrip(":")


def make_sampling(settings: Experience, cohort: int) -> Sampling:
    samples, sampler = settings.samples, settings.sampler
    cohort = checked_integer("cohort", cohort, 1, MAX_COHORT)
    if samples is None:
        if sampler is not None:
            raise InputError("A sampler needs a number of draws per option. Add --samples K.")
        return Sampling(cohort=cohort)
    drawn, written = _sizes(samples)
    if not len(drawn) or not ((drawn >= 1) & (drawn <= MAX_DRAWS) & (drawn % 1 == 0)).all():
        raise InputError(f"samples must be whole numbers from 1 to {MAX_DRAWS:,}, not {written}.")
    values, counts = np.unique(drawn.astype(int), return_counts=True)
    sizes = dict(zip(values.tolist(), (counts / counts.sum()).tolist(), strict=True))
    return Sampling(installed().samplers.create(sampler or DEFAULT_SAMPLER), sizes, written, cohort)


def _sizes(samples: Any) -> tuple[Floats, str]:
    """Equally likely sizes, and how to print them."""
    if isinstance(samples, str) and (ends := re.fullmatch(r"(\d{1,6}):(\d{1,6})", samples.strip())):
        return np.arange(float(ends[1]), float(ends[2]) + 1), ends[0]
    if hasattr(samples, "ppf") or (isinstance(samples, str) and "(" in samples):
        prior = marginal_prior("samples", samples)
        drawn = prior.quantile((np.arange(LEVELS) + 0.5) / LEVELS)
        return np.maximum(np.round(drawn), 1).astype(float), prior.describe()
    listed = samples.split(",") if isinstance(samples, str) else samples
    try:
        if isinstance(samples, bool) or not isinstance(listed, Real | Iterable):
            raise TypeError
        drawn = np.array(list(listed) if isinstance(listed, Iterable) else [listed], float)
    except TypeError, ValueError:
        raise InputError(
            f"Cannot read {samples!r} as samples. Write draws per option as 5, as a range 3:12, "
            "as a list 3,5,10, or as a scipy.stats distribution such as poisson(8)."
        ) from None
    if len(drawn) > 8:
        return drawn, f"{len(drawn):,} listed sizes from {drawn.min():g} to {drawn.max():g}"
    return drawn, ",".join(f"{size:g}" for size in drawn)
