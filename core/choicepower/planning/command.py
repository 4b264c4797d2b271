"""The `fit` command whose power was found."""

import os
from collections.abc import Iterator, Mapping

from choicepower.fitting.analysis import Analysis
from choicepower.modelling.population import marginal_prior
from choicepower.planning import PowerSettings
from choicepower.registry.options import written_name
from choicepower.shell import flag


def fit_command(settings: PowerSettings, analysis: Analysis, column: str | None) -> str:
    """Without the `column` of an effect, each person is fitted alone."""
    setup = analysis.setup
    flags = [("model", written_name(setup.requested))]
    if isinstance(settings.model, str):
        flags = [("model", settings.model), *_pairs("option", settings.option)]
    if column:
        flags += [("effects", column), ("level", f"{1 - settings.significance:g}")]
    if settings.estimator is not None:
        flags.append(("estimator", written_name(analysis.estimator)))
    flags += [*_pairs("fix", settings.fix), *_pairs("hyperprior", settings.hyperprior)]
    flags += [*_pairs("bounds", analysis.bounds), *_priors(settings.fit_prior)]
    written = (flag(name, value) for name, value in flags)
    return " ".join(
        ["choicepower fit answers.csv", *written, *["--out estimates.csv"] * (not column)]
    )


def _pairs(setting: str, given: Mapping[str, object] | None) -> Iterator[tuple[str, str]]:
    for name, value in (given or {}).items():
        ends = value if isinstance(value, tuple | list) else [value]
        yield setting, f"{name}={':'.join(map(str, ends))}"


def _priors(given: object) -> Iterator[tuple[str, str]]:
    if isinstance(given, list | tuple):
        yield from (pair for part in given for pair in _priors(part))
    elif isinstance(given, Mapping):
        specs = {
            k: x
            if isinstance(x, str | tuple | list | int | float)
            else marginal_prior(k, x).describe()
            for k, x in given.items()
        }
        yield from _pairs("prior", specs)
    elif given is not None:
        yield "prior", str(given) if isinstance(given, str | os.PathLike) else "your-prior.csv"
