"""What makes one study the same as another, so that it may go on from the other's checkpoint."""

import os
from collections.abc import Sequence
from dataclasses import fields
from typing import TypeAlias

import numpy as np

from choicepower.execution.checkpoint import Checkpoint
from choicepower.execution.chunks import stream
from choicepower.execution.digests import digest
from choicepower.execution.points import spread_points
from choicepower.inputs.population import Population
from choicepower.inputs.setup import Setup
from choicepower.interfaces.arrays import Arrays
from choicepower.interfaces.estimator import Estimator
from choicepower.interfaces.problems import Problems
from choicepower.measures.experiment import Experiment
from choicepower.measures.predictor import Predictor
from choicepower.registry.options import options_of
from choicepower.results.base import Settings

CheckpointFile: TypeAlias = str | os.PathLike[str] | None

PRIOR_DRAWS, PROBED_PEOPLE, PROBED_PROBLEMS = 4096, 32, 500
FOR_READERS = ("reading", "model_notes", "prior_summary", "alt_prior_summary")


def checkpoint_of(
    file: CheckpointFile, command: str, setups: Sequence[Setup], problems: Problems, **asked: object
) -> Checkpoint | None:
    """`asked` are the study's other settings. `problems` are already rescaled."""
    if file is None:
        return None
    each = [_described(setup, problems) for setup in setups]
    settings = {name: [own[name] for own in each] for name in each[0]}
    whole = {"command": command, "problems or scale": problems.arrays, **settings, **asked}
    return Checkpoint(file, {name: digest(_named(value)) for name, value in whole.items()})


def _described(setup: Setup, problems: Problems) -> dict[str, object]:
    """Priors and models go by what they give too, since a name outlives an edit to the code."""
    shown = Settings.of(setup)
    found = {x.name: getattr(shown, x.name) for x in fields(shown) if x.name not in FOR_READERS}
    some = problems.take(np.arange(0, len(problems), -(-len(problems) // PROBED_PROBLEMS)))
    suited, experiment = Experiment.of(setup, some)
    met, _ = experiment.drawn(1, stream(0, "probe"))
    people = {name: x[:PROBED_PEOPLE] for name, x in _draws(setup.true).items()}
    predictions = Predictor.of(suited.model, met, slice(PROBED_PROBLEMS)).predict(people)
    return found | {
        "prior": (shown.prior, _draws(setup.true)),
        "alt_prior": (shown.alt_prior, _draws(setup.alternative)),
        "resolution": setup.resolution,
        "the model's domains": [x.domain for x in setup.model.parameters],
        "the model's predictions": predictions,
    }


def _draws(population: Population) -> Arrays:
    return population.draw(spread_points(PRIOR_DRAWS, population.dimensions))


def _named(value: object) -> object:
    """Two estimators can have the same options."""
    return (value.name, options_of(value)) if isinstance(value, Estimator) else value
