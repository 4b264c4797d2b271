"""The choices of simulated people."""

from collections.abc import Iterable, Mapping

import numpy as np
from immutabledict import immutabledict

from choicepower.execution.chunks import stream
from choicepower.fitting.simulation import simulate_choices
from choicepower.inputs.limits import checked_scale
from choicepower.inputs.problems import SetSource
from choicepower.inputs.sampling import SamplerSource
from choicepower.inputs.setup import ModelSource, make_setup
from choicepower.inputs.truths import make_truths
from choicepower.measures.experiment import Experiment
from choicepower.reading.tables import MAX_ROWS, TableSource
from choicepower.results.base import Settings
from choicepower.results.simulation import Simulation


def simulate(
    problems: SetSource,
    model: ModelSource = "cpt",
    *,
    people: int | None = None,
    grid: Mapping[str, Iterable[float]] | None = None,
    truths: TableSource | None = None,
    repeats: int = 1,
    option: Mapping[str, object] | None = None,
    prior: object = None,
    fix: Mapping[str, float] | None = None,
    scale: float = 1.0,
    samples: object = None,
    sampler: SamplerSource = None,
    seed: int = 0,
) -> Simulation:
    """Simulated people who each answer every problem once.

    Args:
        people: How many true vectors to draw from the prior; by default 30.
        grid: Instead, every combination of `{name: values}`.
        truths: Instead, a file or DataFrame with a column per parameter.
        repeats: People for each true vector.

    Parameters that a grid or table leaves out come from the prior. See `screen` for the rest.
    """
    setup = make_setup(model, option, prior, fix=fix, floor=0, seed=seed)
    scale = checked_scale(scale)
    setup, experiment = Experiment.of(setup.sampled(samples, sampler, 1), problems, scale)
    scaled = experiment.problems
    example, _ = experiment.drawn(1, stream(setup.seed, "example"))
    rows = len(example.kind.to_table(example.arrays)) * len(scaled) // len(example)
    true = make_truths(
        setup, people, grid, truths, repeats, default=30, most=MAX_ROWS // rows, held=rows
    )
    rng = stream(setup.seed, "answers", 0)
    experienced, met, statistics = simulate_choices(setup.model, experiment, true, rng)
    return Simulation(
        set=scaled.name,
        credit=scaled.credit,
        problems=len(scaled),
        scale=scale,
        people=len(true),
        source=true.source,
        settings=Settings.of(setup),
        _ids=scaled.ids,
        _problems=experienced,
        _met=met,
        _truths=immutabledict(true.of(np.arange(len(true)))),
        _answers=setup.model.response.answers(statistics),
    )
