"""Which model accounts best for these answers?"""

from collections.abc import Sequence

from choicepower.execution.workers import start_workers
from choicepower.inputs.choices import ChoiceSource, read_for
from choicepower.inputs.rivals import Rivals, labels_of, listed_rivals, require_same_answers
from choicepower.inputs.search import DEFAULT_LEVEL, EstimatorSource
from choicepower.inputs.setup import make_setup
from choicepower.registry.discovery import installed
from choicepower.results.model_comparison import ModelComparison
from choicepower.studies.fit import checked_folds, fit_choices, unit_columns


def compare_models(
    choices: ChoiceSource,
    models: Rivals,
    *,
    estimator: EstimatorSource = "mle",
    by: str | Sequence[str] | None = None,
    pooled: bool = False,
    unsampled: float = 0.0,
    folds: int = 5,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool = False,
) -> ModelComparison:
    """Fit several models to the same answers, and rank them by BIC, with AIC and cross-validation.

    Args:
        models: A list, or a mapping from labels. Each is a model, or a mapping with `model` and
            any of `option`, `fix` and `bounds`.

    See `fit` for the other arguments.
    """
    rivals = listed_rivals(models, ("model", "option", "fix", "bounds"))
    bounds = [rival.pop("bounds", None) for rival in rivals]
    setups = [make_setup(**rival, floor=0, seed=seed, jobs=jobs) for rival in rivals]
    method, folds = installed().estimators.create(estimator), checked_folds(folds)
    require_same_answers(setups)
    kinds = {setup.kind.name: setup for setup in setups}
    data = {name: read_for(setup, choices, unsampled) for name, setup in kinds.items()}
    fits = {}
    with start_workers(setups[0].jobs, progress) as workers:
        for label, setup, own in zip(labels_of(models, setups), setups, bounds, strict=True):
            answers = data[setup.kind.name]
            columns, suited = unit_columns(answers, by, pooled), setup.suited_to(answers.problems)
            fits[label] = fit_choices(
                answers, columns, method, own, DEFAULT_LEVEL, workers, progress, suited
            )(folds)
    return ModelComparison.of(fits)
