"""Populations that were fitted to real people's choices, and the models that take them.

`python -m populations`, run in `tests`, writes the table `fitted.csv`.
"""

import csv
import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from importlib.resources import files
from statistics import fmean, pvariance

import choicepower as cp
from choicepower_plugins.priors.normal import LogNormal, Normal

type Priors = dict[str, Normal]

CITATIONS = {
    "glockner-pachur-2012": "Glöckner & Pachur (2012)",
    "rieskamp-2008": "Rieskamp (2008)",
    "glockner-2016": "Glöckner, Hilbig, Henninger & Fiedler (2016)",
    "narps-2019": "Botvinik-Nezer et al. (2019)",
    "hbayesdm-example": "hBayesDM's example file (only six, and of unstated origin)",
    "ericson-2015": "Ericson, White, Laibson & Cohen (2015)",
    "chavez-2017": "Chávez, Villalobos, Baroja & Bouzas (2017)",
    "vincent-2016": "Vincent (2016)",
    "bruhin-2019": "Bruhin, Fehr & Schunk (2019)",
    "erev-2010": "Erev et al. (2010)",
    "gershman-2018": "Gershman (2018)",
}
WIDENING = 2
"""The estimators' prior has this many times the standard deviations. Samples with older adults are
up to twice as varied as students."""
NOISIER = 0.7
"""And this times the consistency, midway in logarithms to such samples, which have half."""
BETWEEN_STUDIES, CONSISTENCY_BETWEEN_STUDIES = 0.3, 0.8
"""The least that it allows for the deviation between studies' medians, in logarithms. So few
studies can agree by chance: without this, intervals cover too seldom in a study left out."""


@cache
def studies(form: str, noise: str) -> dict[str, Priors]:
    """Each study's population under one form of a model."""
    found: dict[str, Priors] = {}
    lines = files(__name__).joinpath("fitted.csv").read_text(encoding="utf-8").splitlines()
    for row in csv.DictReader(lines):
        if (row["form"], row["noise"]) == (form, noise):
            sort = LogNormal if row["distribution"] == LogNormal.name else Normal
            prior = sort(float(row["median"]), float(row["deviation"]))
            found.setdefault(row["study"], {})[row["parameter"]] = prior
    return found


def pooled(populations: Sequence[Priors]) -> Priors:
    """An average study. Differences between studies would flatter reliability, so they only enter
    the estimators' prior."""
    found = {}
    for name, first in populations[0].items():
        each, logarithmic = [population[name] for population in populations], first.geometric
        centres = [math.log(x.median) if logarithmic else x.median for x in each]
        median = math.exp(fmean(centres)) if logarithmic else fmean(centres)
        within = fmean(x.deviation**2 for x in each)
        least = CONSISTENCY_BETWEEN_STUDIES if name == "consistency" else BETWEEN_STUDIES
        wide = math.sqrt(WIDENING**2 * within + max(pvariance(centres), logarithmic * least**2))
        wider = _rounded(median * (NOISIER if name == "consistency" else 1)), _rounded(wide)
        found[name] = type(first)(_rounded(median), _rounded(math.sqrt(within)), wider=wider)
    return found


def rescaled(prior: Normal, factor: float) -> Normal:
    """A population, times a positive factor."""
    assert prior.wider
    stretch = 1 if prior.geometric else factor
    median, deviation = _rounded(prior.median * factor), _rounded(prior.deviation * stretch)
    wider = _rounded(prior.wider[0] * factor), _rounded(prior.wider[1] * stretch)
    return replace(prior, median=median, deviation=deviation, wider=wider)


def _rounded(number: float) -> float:
    return float(f"{number:.3g}")


class WithPopulations(cp.Model):
    """A model whose default priors pool the studies that it was fitted to."""

    @property
    @abstractmethod
    def declared(self) -> tuple[cp.Parameter, ...]:
        """The parameters, with the priors that hold where no study gives one."""

    @property
    @abstractmethod
    def studies(self) -> Mapping[str, Priors]: ...

    def adapted(self, priors: Priors) -> Priors:
        """From the form that was fitted to this one."""
        return priors

    @cached_property
    def parameters(self) -> tuple[cp.Parameter, ...]:
        priors = self.pooling(list(self.studies)).priors

        def with_prior(parameter: cp.Parameter) -> cp.Parameter:
            if own := parameter.per_stake:
                return replace(
                    parameter, per_stake=replace(own, parameter=with_prior(own.parameter))
                )
            return replace(parameter, prior=priors.get(parameter.name, parameter.prior))

        return tuple(map(with_prior, self.declared))

    @property
    def populations(self) -> dict[str, cp.NamedPrior]:
        names = list(self.studies)
        return {"default": self.pooling(names), **{name: self.pooling([name]) for name in names}}

    def fitted(self, names: Sequence[str]) -> tuple[Priors, str]:
        """These studies together, in the form that was fitted, and whom to cite for them."""
        priors = pooled([self.studies[name] for name in names])
        return priors, "; ".join(CITATIONS[name] for name in names)

    def pooling(self, names: Sequence[str]) -> cp.NamedPrior:
        """The population of these studies together, truncated to each parameter's domain."""
        found, cited = self.fitted(names)
        fitted = self.adapted(found)
        unit_free = (x.per_stake.parameter if x.per_stake else x for x in self.declared)
        priors = {
            x.name: replace(
                prior, low=max(prior.low, x.domain[0]), high=min(prior.high, x.domain[1])
            )
            for x in unit_free
            if (prior := fitted.get(x.name))
        }
        return cp.NamedPrior(priors, f"fitted to the participants of {cited}")
