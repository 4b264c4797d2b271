"""The settings that a result records, and how they are printed below it."""

import dataclasses
import platform
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from importlib.metadata import version
from typing import Any, Self

from immutabledict import immutabledict
from rich.text import Text

from choicepower.modelling.experiment import Experiment
from choicepower.modelling.population import PriorSummary, describe_summaries
from choicepower.modelling.setup import Setup
from choicepower.modelling.stakes import on_counterparts
from choicepower.output.text import listed
from choicepower.registry.discovery import installed
from choicepower.registry.options import options_of


@dataclasses.dataclass(frozen=True)
class RecordedSettings:
    model: str
    option: Mapping[str, object]
    prior: Mapping[str, str]
    alt_prior: Mapping[str, str]
    prior_summary: Mapping[str, PriorSummary]
    alt_prior_summary: Mapping[str, PriorSummary]
    floor: float
    seed: int
    versions: Mapping[str, str]
    samples: str | None
    sampler: str | None
    cohort: int
    model_notes: tuple[str, ...]
    reading: tuple[str, ...]
    population: str | None
    stake: float | None

    @property
    def form(self) -> str:
        return ", ".join(f"{key}={value}" for key, value in self.option.items())

    @property
    def changed_priors(self) -> dict[str, str]:
        """The alternative person's, where they differ."""
        return {name: x for name, x in self.alt_prior.items() if x != self.prior[name]}

    @classmethod
    def of(cls, setup: Setup, stake: str = "") -> Self:
        """`stake` says in words what it is, where that is not the setup's one number."""
        stake = stake or (f"{setup.stake:.4g}" if setup.stake else "each set's own")
        return cls(
            model=setup.model.name,
            option=immutabledict(options_of(setup.form)),
            prior=immutabledict(setup.true.describe()),
            alt_prior=immutabledict(setup.alternative.describe()),
            prior_summary=immutabledict(setup.true.summaries()),
            alt_prior_summary=immutabledict(setup.alternative.summaries()),
            floor=setup.floor,
            seed=setup.seed,
            versions=versions(),
            samples=setup.sampling.written or None,
            sampler=setup.sampling.sampler_name,
            cohort=setup.sampling.cohort,
            reading=setup.reading,
            model_notes=(*setup.form.notes, *on_counterparts(setup.form.parameters, stake)),
            population="; ".join(setup.sources) or None,
            stake=setup.stake,
        )


@cache
def versions() -> Mapping[str, str]:
    """The versions that every result records.

    Returns:
        The version of Python, of the main libraries and of each package with plugins, by name.

    Examples:
        >>> import choicepower as cp
        >>> {"choicepower", "numpy", "python"} <= set(cp.versions())
        True
    """
    libraries = {name: version(name) for name in ("numpy", "scipy", "pandas")}
    return immutabledict({**installed().packages, **libraries, "python": platform.python_version()})


def floor_footer(
    settings: RecordedSettings, shares: Sequence[float], method: str, credits: Iterable[str]
) -> Text:
    reached = " to ".join(dict.fromkeys(f"{share:.1%}" for share in (min(shares), max(shares))))
    how = f" ({method})" if method else ""
    line = f"Floor {settings.floor:g}, reached by {reached} of predictions."
    return footer(settings, [f"{line} ± is numerical error{how}."], credits)


def footer(
    models: RecordedSettings | Sequence[RecordedSettings],
    method: Iterable[str],
    credits: Iterable[str],
) -> Text:
    each = [models] if isinstance(models, RecordedSettings) else models
    settings, sources = each[0], "; ".join(filter(None, credits))
    lines = [
        *settings.reading,
        *(line for model in each for line in _model_lines(model)),
        *dict.fromkeys(note for model in each for note in model.model_notes),
        *[f"Samples per option: {settings.samples}; sampler {settings.sampler}."]
        * bool(settings.samples),
        *[f"Pooled over a cohort of {settings.cohort:,} people who share their parameters."]
        * (settings.cohort > 1),
        *method,
        f"Seed {settings.seed}, choicepower {settings.versions.get('choicepower')}."
        + (f" Source: {sources}." if sources else ""),
    ]
    return Text("\n" + "\n".join(lines), style="dim")


def _model_lines(settings: RecordedSettings) -> Iterator[str]:
    yield f"Model {settings.model}" + (f" ({settings.form})." if settings.form else ".")
    for label, priors, summaries in (
        ("Priors", settings.prior, settings.prior_summary),
        ("Alternative priors", settings.changed_priors, settings.alt_prior_summary),
    ):
        if priors:
            written = ", ".join(f"{name} {prior}" for name, prior in priors.items())
            own = {name: each for name, each in summaries.items() if name in priors}
            yield f"{label}: {written}.{describe_summaries(own)}"
    if settings.population:
        yield f"Where you gave no prior, the population is {settings.population}."


def unit_advice(largest_outcome: float) -> str:
    return f"Check that it suits outcomes of up to {largest_outcome:g}."


def on_units(setup: Setup, outcomes: str) -> Iterator[str]:
    for name, parameter in setup.parameters.items():
        if parameter.depends_on_unit:
            yield (f"The prior of {name} is in the unit of the outcomes. {outcomes}")


def on_priors(setup: Setup, outcomes: str) -> Iterator[str]:
    yield from on_units(setup, outcomes)
    if dependent := setup.true.dependent or setup.alternative.dependent:
        yield (
            f"{listed(dependent)} are drawn together. MPD compares whole draws, but UPD, PRD and "
            "d' change one parameter while holding the others, which makes pairs that the prior "
            "lacks: they measure the parameter's own effect on the answers. The spread also "
            "counts what the other parameters reveal about it."
        )


def set_fields(experiment: Experiment) -> dict[str, Any]:
    """The fields with which most results begin."""
    own, scale = experiment.problems, experiment.setup.scale
    noun = "trial" if experiment.setup.model.learns else "problem"
    return {
        "set": own.name,
        "credit": own.credit,
        "problems": len(own),
        "scale": scale,
        "_noun": noun,
    }
