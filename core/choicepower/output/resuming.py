"""What makes one study the same as another, so that it may go on from the other's checkpoint."""

import hashlib
from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np

from choicepower.arrays import Arrays
from choicepower.interfaces.estimator import Estimator
from choicepower.modelling.experiment import Experiment
from choicepower.modelling.population import Population
from choicepower.numerics.playing import along
from choicepower.numerics.predictor import Predictor
from choicepower.output.files import require_writable
from choicepower.output.record import RecordedSettings
from choicepower.parallel.checkpoint import Checkpoint
from choicepower.randomness import spread_points, stream
from choicepower.registry.options import options_of
from choicepower.settings import LongRun

PRIOR_DRAWS, PROBED_PEOPLE, PROBED_PROBLEMS = 4096, 32, 500
"""How much of a prior and of the predictions is compared. More would delay every start."""
FOR_READERS = ("reading", "model_notes", "population", "prior_summary", "alt_prior_summary")


def checkpoint_of(
    settings: LongRun, experiments: Sequence[Experiment], **asked: object
) -> Checkpoint | None:
    """`experiments` are one set under each model, and `asked` the study's other settings."""
    if settings.checkpoint is None:
        return None
    require_writable(Path(settings.checkpoint))
    each = list(map(_described, experiments))
    whole = {
        "command": type(settings).__name__,
        "problems or scale": experiments[0].problems.arrays,
        **{name: [own[name] for own in each] for name in each[0]},
        **asked,
    }
    return Checkpoint(settings.checkpoint, {name: digest(value) for name, value in whole.items()})


def _described(experiment: Experiment) -> dict[str, object]:
    """Priors and models go by what they give too, since a name outlives an edit to the code."""
    setup, problems = experiment.setup, experiment.problems
    shown = RecordedSettings.of(setup)
    found = {x.name: getattr(shown, x.name) for x in fields(shown) if x.name not in FOR_READERS}
    people = {name: x[:PROBED_PEOPLE] for name, x in draws_of(setup.true).items()}
    if setup.model.learns:
        whole = Predictor.of(setup.model, problems, slice(None))
        predictions = along(whole, people, stream(0, "probe")).predict(people)
    else:
        some = problems.take(np.arange(0, len(problems), -(-len(problems) // PROBED_PROBLEMS)))
        met, _ = Experiment(setup, some).drawn(1, stream(0, "probe"))
        predictions = Predictor.of(setup.model, met, slice(PROBED_PROBLEMS)).predict(people)
    return found | {
        "prior": (shown.prior, draws_of(setup.true)),
        "alt_prior": (shown.alt_prior, draws_of(setup.alternative)),
        "resolution": setup.resolution,
        "the model's domains": [x.domain for x in setup.model.parameters],
        "the model's predictions": predictions,
    }


def draws_of(population: Population) -> Arrays:
    return population.draw(spread_points(PRIOR_DRAWS, population.dimensions))


def digest(value: object) -> str:
    """A short text that is equal for equal contents, in any process."""
    if isinstance(value, Estimator):
        value = (value.name, options_of(value))
    if is_dataclass(value):
        value = [type(value).__name__, *(getattr(value, field.name) for field in fields(value))]
    if hasattr(value, "items"):
        value = sorted(value.items(), key=lambda item: str(item[0]))
    if isinstance(value, np.ndarray):
        content = repr(value.shape).encode() + value.tobytes()
    elif isinstance(value, list | tuple):
        content = " ".join(map(digest, value)).encode()
    else:
        content = repr(float(value) if isinstance(value, float) else value).encode()
    return hashlib.sha256(content).hexdigest()
