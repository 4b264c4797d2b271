"""Single divergences: between two people, and expected over a subset of parameters."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from choicepower.errors import InputError
from choicepower.execution.chunks import stream
from choicepower.execution.workers import start_workers
from choicepower.inputs.limits import checked_scale
from choicepower.inputs.population import Population
from choicepower.inputs.problems import SetSource
from choicepower.inputs.sampling import SamplerSource
from choicepower.inputs.setup import DEFAULT_FLOOR, ModelSource, Setup, make_setup
from choicepower.interfaces.arrays import Arrays, Floats
from choicepower.interfaces.problems import Problems
from choicepower.measures.discrimination import Discrimination, discriminate
from choicepower.measures.experiment import Experiment, Weighted
from choicepower.measures.integrals import Request
from choicepower.measures.predictor import predictors
from choicepower.results.base import Settings
from choicepower.results.divergence import Divergence

REPLICATES = 8
EXPERIENCES = 10_000


def kl_divergence(
    problems: SetSource,
    true: Mapping[str, float],
    alternative: Mapping[str, float],
    model: ModelSource = "cpt",
    *,
    option: Mapping[str, object] | None = None,
    scale: float = 1.0,
    samples: object = None,
    sampler: SamplerSource = None,
    cohort: int = 1,
    floor: float = DEFAULT_FLOOR,
    seed: int = 0,
) -> Divergence:
    """Equation 3: the divergence of the alternative person's answers from the true person's.

    `true` gives every parameter, and `alternative` those that differ. See `screen` for the rest.
    """
    setup = make_setup(model, option, fix=true, floor=floor, seed=seed)
    if setup.free:
        raise InputError(f"The true parameters lack {', '.join(setup.free)}. Give every value.")
    other = setup.holding(alternative).true
    setup, scale = replace(setup, alternative=other), checked_scale(scale)
    setup, experiment = Experiment.of(setup.sampled(samples, sampler, cohort), problems, scale)
    if exact := experiment.exactly(REPLICATES * EXPERIENCES):
        # Nothing is integrated, so replicates agree and the error is 0.
        found, method = [_between(setup, exact)] * 2, "exact"
    else:
        each, rng = experiment.each(EXPERIENCES), stream(setup.seed, "samples")
        found = [_between(setup, experiment.roughly(each, rng)) for _ in range(REPLICATES)]
        method = f"{each * REPLICATES:,} random samples of each problem"
    return Divergence.of(
        "KL divergence",
        setup.free,
        experiment.problems,
        np.stack([bits for bits, _ in found]),
        scale=scale,
        floor_share=float(np.mean([share for _, share in found])),
        method=method,
        settings=Settings.of(setup),
    )


def _between(setup: Setup, weighted: Weighted) -> tuple[Floats, float]:
    """Bits for each problem of the set, and the share of predictions at the floor."""
    response, nats, floored = setup.model.response, [], []
    for chunk in predictors(setup.model, weighted.problems, rows=1):
        both = [chunk.predict(_only_person(each)) for each in (setup.true, setup.alternative)]
        own, theirs = (response.natural(table, setup.floor) for table in both)
        nats.append(response.divergence_from(own, exact=True)(theirs)[0])
        floored.append(response.at_floor(np.concatenate(both), setup.floor).mean(axis=0))
    bits = weighted.by_origin(np.maximum(np.concatenate(nats), 0)) / math.log(2)
    return bits, float(np.average(np.concatenate(floored), weights=weighted.weights))


def mpd(
    problems: SetSource,
    subset: str | Sequence[str] | None = None,
    model: ModelSource = "cpt",
    *,
    option: Mapping[str, object] | None = None,
    prior: object = None,
    alt_prior: object = None,
    fix: Mapping[str, float] | None = None,
    scale: float = 1.0,
    samples: object = None,
    sampler: SamplerSource = None,
    cohort: int = 1,
    floor: float = DEFAULT_FLOOR,
    resolution: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool = False,
) -> Divergence:
    """Equations 4 and 6: the MPD of a subset of parameters (by default all), the others known.

    It is several times quicker than `screen`, whose arguments it shares.
    """
    setup = make_setup(model, option, prior, alt_prior, fix, floor, seed, resolution, jobs)
    names = checked_subset(setup, setup.free if subset is None else subset)
    scale = checked_scale(scale)
    setup, experiment = Experiment.of(setup.sampled(samples, sampler, cohort), problems, scale)
    with start_workers(setup.jobs, progress) as workers:
        found = discriminate(setup, experiment, Request((frozenset(names),), (), {}), workers)
    return subset_result(setup, experiment.problems, scale, found, names)


def checked_subset(setup: Setup, subset: str | Sequence[str]) -> list[str]:
    names = [name.strip() for name in subset.split(",")] if isinstance(subset, str) else subset
    setup.require_free(names)
    return [name for name in setup.free if name in names]


def subset_result(
    setup: Setup, problems: Problems, scale: float, found: Discrimination, names: Sequence[str]
) -> Divergence:
    return Divergence.of(
        "MPD",
        names,
        problems,
        found.mpd[frozenset(names)],
        scale=scale,
        floor_share=found.floor_share,
        method=found.method,
        settings=Settings.of(setup),
    )


def _only_person(population: Population) -> Arrays:
    return population.draw(np.empty((1, 0)))
