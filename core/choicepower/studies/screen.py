"""How well can this set recover the model's parameters?"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from immutabledict import immutabledict

from choicepower.execution.cluster import Scheduler
from choicepower.execution.workers import Workers, start_workers
from choicepower.inputs.limits import checked_scale
from choicepower.inputs.problems import SetSource
from choicepower.inputs.sampling import SamplerSource
from choicepower.inputs.setup import DEFAULT_FLOOR, ModelSource, Setup, make_setup
from choicepower.measures import figures
from choicepower.measures.discrimination import (
    Discrimination,
    discriminate,
    in_total,
    parameter_request,
    per_n,
    per_problem,
)
from choicepower.measures.experiment import Experiment
from choicepower.measures.joint import JointPicture, joint_picture
from choicepower.results import verdicts
from choicepower.results.base import Settings, scalars
from choicepower.results.parameters import NEGATIVE_EFFECT, EffectFigures, ScreenedParameter
from choicepower.results.screening import Screening
from choicepower.studies import notes
from choicepower.studies.divergences import checked_subset, subset_result
from choicepower.studies.resuming import CheckpointFile, checkpoint_of

UNINFORMATIVE = 0.01
"""A problem contributes nothing if its MPD is at most this share of the average problem's."""


def screen(
    problems: SetSource,
    model: ModelSource = "cpt",
    *,
    option: Mapping[str, object] | None = None,
    prior: object = None,
    alt_prior: object = None,
    fix: Mapping[str, float] | None = None,
    delta: Mapping[str, float] | None = None,
    subset: Sequence[str | Sequence[str]] = (),
    scale: float = 1.0,
    samples: object = None,
    sampler: SamplerSource = None,
    cohort: int = 1,
    floor: float = DEFAULT_FLOOR,
    resolution: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool = False,
    scheduler: Scheduler = None,
    checkpoint: CheckpointFile = None,
) -> Screening:
    """Measure how well a decision set recovers each parameter of a model.

    Args:
        problems: A file, a DataFrame, the name of a registered set, or `Problems`.
        model: A registered name, or a `Model` class or instance.
        option: The model's form, such as `{"weighting": "tversky-kahneman"}`.
        prior: `{name: (low, high) | scipy distribution | value}`, a table of joint draws, or a
            list of these. Other parameters keep the model's defaults.
        alt_prior: Changes to the prior of the alternative person.
        fix: Parameters held at one value under both priors.
        delta: The shift behind each effect size.
        subset: Further subsets of parameters whose MPD is wanted, such as `["alpha,gamma"]`.
        scale: Multiplies every outcome.
        samples: People sample each option this often instead of reading it: a number, a range
            `"3:12"`, a list of sizes, or a scipy distribution.
        sampler: The order of their search: `"piecewise"`, `"comprehensive"`, or by default
            `"switching:rate=0.5"`.
        cohort: This many people with the same parameters answer the set, and are pooled.
        floor: Choice probabilities are held in [floor, 1 - floor] for the discrimination
            measures. The default reproduces the paper's tables; 0 gives its equations as printed.
        resolution: 1 to 5; each step takes four times the work. By default it rises until the
            totals are precise.
        seed: Fixes every random number, for any number of jobs.
        jobs: How many cores to use; by default all.
        progress: Show progress bars on long work.
        scheduler: A Dask client, or a scheduler's address, to run on in place of this machine.
        checkpoint: A file that keeps finished work. The same call goes on from it.
    """
    setup = make_setup(model, option, prior, alt_prior, fix, floor, seed, resolution, jobs)
    deltas = setup.deltas(delta)
    wanted = [subset] if isinstance(subset, str) else subset
    subsets = [checked_subset(setup, names) for names in wanted]
    scale = checked_scale(scale)
    setup, experiment = Experiment.of(setup.sampled(samples, sampler, cohort), problems, scale)
    saved = checkpoint_of(
        checkpoint,
        "screen",
        [setup],
        experiment.problems,
        delta=deltas,
        subset=[sorted(x) for x in subsets],
    )
    with start_workers(setup.jobs, progress, scheduler, saved) as workers:
        return screen_problems(setup, experiment, scale, deltas, subsets, workers)


def screen_problems(
    setup: Setup,
    experiment: Experiment,
    scale: float,
    deltas: dict[str, float],
    subsets: Sequence[Sequence[str]],
    workers: Workers,
) -> Screening:
    problems = experiment.problems
    found = discriminate(setup, experiment, parameter_request(setup, deltas, *subsets), workers)
    joint = joint_picture(setup, experiment, workers)
    parameters = {name: _parameter(name, deltas[name], setup, found, joint) for name in setup.free}
    problem_mpd = found.mpd_figures(setup.free, per_problem)["mpd"]
    uninformative = np.flatnonzero(problem_mpd <= UNINFORMATIVE * problem_mpd.mean())
    return Screening(
        set=problems.name,
        credit=problems.credit,
        problems=len(problems),
        scale=scale,
        largest_outcome=problems.largest_outcome,
        **mpd_totals(setup, found),
        parameters=immutabledict(parameters),
        subsets=tuple(subset_result(setup, problems, scale, found, names) for names in subsets),
        information=joint.information,
        rank=joint.rank,
        confounded=joint.confounded,
        uninformative=tuple(problems.ids[row] for row in uninformative),
        floor_share=found.floor_share,
        method=found.method,
        resolution=found.resolution,
        spread_method=joint.spread_method,
        notes=tuple(notes.on_screen(setup, problems, parameters, found, joint)),
        settings=Settings.of(setup),
        _ids=problems.ids,
        _bits=found,
    )


def mpd_totals(setup: Setup, found: Discrimination) -> dict[str, Any]:
    bits = found.mpd[frozenset(setup.free)]
    return scalars(
        figures.estimate("mpd", in_total(bits)) | figures.estimate("mpd_per_n", per_n(bits))
    )


def _parameter(
    name: str, delta: float, setup: Setup, found: Discrimination, joint: JointPicture
) -> ScreenedParameter:
    totals = scalars(found.parameter_figures(name, in_total))
    spread = joint.spreads.get(name)
    # The floor can hide a parameter from the MPD, and a step in the model from the slopes.
    seen = totals["prd"] is not None or (spread is not None and name not in joint.flat)
    if spread and not seen and name not in setup.true.dependent:
        spread = replace(spread, share=1.0, error=0.0)
    groups = [group.parameters for group in joint.confounded if name in group.parameters]
    partners = tuple(other for group in groups for other in group if other != name)
    share = spread.share if spread else None
    verdict, reason = verdicts.judge(seen, totals["d_prime"], share, partners)
    return ScreenedParameter(
        **totals,
        delta=delta,
        d_prime_reason=NEGATIVE_EFFECT if totals["d_prime"] is None else None,
        spread=share,
        spread_error=spread.error if spread else None,
        expected_error=spread.share * spread.prior_deviation if spread and seen else None,
        seen=seen,
        confounded_with=partners,
        verdict=verdict,
        reason=reason,
        per_n=EffectFigures(**scalars(found.parameter_figures(name, per_n))),
    )
