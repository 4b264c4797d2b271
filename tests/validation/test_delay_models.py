"""ITCH against the discounting models on real choices, and the coverage of the area's intervals."""

import numpy as np
import pytest

import choicepower as cp
from choicepower.registry.discovery import installed
from populations import studies
from support.functions import predictions

DISCOUNTING = [
    "exponential",
    "hyperbolic",
    "quasi-hyperbolic",
    "generalised-hyperbolic",
    "constant-sensitivity",
]
FOLDS = 4


def held_out_scores(table, model):
    """Each answer's log-loss and whether it is predicted, from a pooled fit to the other folds."""
    fold = np.random.default_rng(0).permutation(len(table)) % FOLDS
    log_odds = np.zeros(len(table))
    for k in range(FOLDS):
        train, test = (table[rows].drop(columns="participant") for rows in (fold != k, fold == k))
        found = cp.fit(train, model, pooled=True, folds=0, jobs=1).participants[0].estimates
        own = {x.name: found[x.name] for x in installed().models.create(model).parameters}
        log_odds[fold == k] = predictions(model, test.drop(columns="choice"), **own)
    signed = log_odds * np.where(table["choice"] == "A", 1, -1)
    return np.logaddexp(0, -signed), signed > 0


def test_itch_predicts_ericsons_held_out_choices_best(shared, record_property):
    shared("ericson2015")
    table = studies.ericson_2015().query("choice != ''").reset_index(drop=True)
    loss, correct = held_out_scores(table, "itch")
    record_property("itch", f"{loss.mean():.4f} {correct.mean():.1%}")
    for model in (f"{x}:noise={noise}" for x in DISCOUNTING for noise in ("absolute", "relative")):
        other, correct = held_out_scores(table, model)
        # People, and not answers, are independent.
        gains = table.assign(gain=other - loss).groupby("participant")["gain"].sum()
        errors = gains.mean() / gains.sem()
        record_property(model, f"{other.mean():.4f} {correct.mean():.1%} ({errors:.1f} errors)")
        assert errors > 2


@pytest.mark.parametrize("model", DISCOUNTING)
def test_the_areas_intervals_cover(model, measured):
    choices = cp.simulate("kirby-1999", model, people=500)
    truths = {name: x.to_numpy() for name, x in choices.truths().items()}
    (area,) = (
        installed().models.create(model).derived(cp.datasets.load("kirby-1999").arrays, truths)
    )
    table = cp.fit(choices, model, folds=0, jobs=1).to_frame()
    covered = (table["auc_low"] <= area.values) & (area.values <= table["auc_high"])
    assert 0.85 <= measured("coverage", covered.mean()) <= 0.97
