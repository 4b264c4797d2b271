"""Problems as a participant reads them, with their expected values and the answers to expect."""

from contextlib import suppress
from string import ascii_lowercase, ascii_uppercase

import numpy as np
import pandas as pd

from choicepower.arrays import Floats
from choicepower.errors import InputError
from choicepower.interfaces.problems import Problems
from choicepower.modelling.catch_trials import CATCH, catch_trials_in
from choicepower.modelling.experiment import Experiment
from choicepower.modelling.setup import Setup
from choicepower.numerics.predictor import predictors
from choicepower.output import text
from choicepower.randomness import spread_points, stream

PEOPLE, EXPERIENCES = 1024, 1000
"""From the population, and sampled problems in all, behind the predicted answers."""
NEAR_UNANIMOUS = 0.9
"""A problem on which more people than this choose alike says little about how they differ."""


def listing(setup: Setup, problems: Problems) -> pd.DataFrame:
    """`setup` is suited to the set, of which these problems may be a part."""
    kind, arrays = problems.kind, problems.arrays
    table = pd.DataFrame({"problem": problems.ids})
    try:
        worded = np.array(kind.describe(arrays, setup.form.units), object).T
        table = table.assign(**dict(zip(ascii_lowercase, worded, strict=False)))
    except InputError:
        table = table.join(kind.to_table(arrays).groupby(level=0).first())
    with suppress(InputError):
        for letter, column in zip(ascii_lowercase, kind.moments(arrays)[0].T, strict=False):
            table[f"{letter}_expected_value"] = column
    predicted = predicted_answers(Experiment(setup, problems.rescaled(setup.scale)))
    names = (
        [f"{x}_share" for x in ascii_lowercase]
        if setup.model.response.is_choice
        else ["mean_answer"]
    )
    table = table.assign(**dict(zip(names, predicted, strict=False)))
    flags = catch_trials_in(problems)
    return table.assign(**{CATCH: flags}) if flags.any() else table


def stretches(task: Problems) -> pd.DataFrame:
    """A learning task, with one row for each run of equal trials."""
    table = task.kind.to_table(task.arrays)
    runs = table.fillna(0).diff().ne(0).any(axis=1).cumsum()
    return table.groupby(runs).first().assign(trials=runs.value_counts()).reset_index(drop=True)


def predicted_answers(experiment: Experiment, count: int = PEOPLE) -> Floats:
    """Each option's share of the choices, or the mean answer, with the problems last."""
    setup, response = experiment.setup, experiment.setup.model.response
    people = setup.true.draw(spread_points(count, setup.true.dimensions))
    met, parts = experiment.expected(EXPERIENCES, stream(setup.seed, "listing")), []
    for chunk in predictors(setup.model, met.problems, count):
        natural = chunk.natural(people, 0)
        each = (
            np.exp(response.log_chances(natural))
            if response.is_choice
            else response.moments(natural)[0][None]
        )
        parts.append(each.mean(axis=1))
    return met.by_origin(np.hstack(parts)) / setup.sampling.cohort


def near_unanimous(table: pd.DataFrame) -> int | None:
    """Catch trials are meant to be, and do not count."""
    shares = table[~table[CATCH]] if CATCH in table else table
    shares = shares.filter(regex="^[a-z]_share$")
    return int((shares.max(axis=1) > NEAR_UNANIMOUS).sum()) if len(shares.columns) else None


def listing_cells(table: pd.DataFrame) -> text.Cells:
    """With one column for all options' expected values."""
    cells = table.astype(object).map(lambda x: f"{x:.4g}" if isinstance(x, float) else str(x))
    values, shares = (list(table.filter(regex=f"^[a-z]_{x}$")) for x in ("expected_value", "share"))
    if CATCH in table:
        cells["problem"] += np.where(table[CATCH], " (catch)", "")
    shown = cells.drop(columns=[*values, *shares, CATCH], errors="ignore")
    if values:
        shown["expected values"] = cells[values].agg(", ".join, axis=1)
    for letter, name in zip(ascii_uppercase, shares[:-1], strict=False):
        shown[f"choose {letter}"] = table[name].map("{:.0%}".format)
    renamed = {x: f"option {x.upper()}" for x in ascii_lowercase if "a" in shown}
    header = [renamed.get(x, x.replace("mean_answer", "mean answer")) for x in map(str, shown)]
    return header, shown.to_numpy().tolist()
