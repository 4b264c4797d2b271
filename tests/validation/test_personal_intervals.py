"""The coverage of each person's own 90% intervals."""

import numpy as np
import pytest

import choicepower as cp
from support import people


def coverage(arrays, truths, rng, measured, **settings):
    chances = people.chances(truths, arrays)
    found = cp.fit(
        people.as_table(arrays, rng.random(chances.shape) < chances), folds=0, **settings
    ).to_frame()
    rates = []
    for name, true in zip(people.NAMES, truths.T, strict=True):
        held = (found[f"{name}_low"] <= true) & (true <= found[f"{name}_high"])
        if (shown := found[name].notna()).any():
            rates.append(measured(name, held[shown].mean()))
    return rates


@pytest.mark.parametrize("estimator", ["mle", "brier", "percent-correct"])
@pytest.mark.parametrize("problems", [30, 138, 276])
def test_intervals_cover_or_say_that_they_cannot(estimator, problems, measured):
    rng = np.random.default_rng([2027, problems])
    arrays = people.random_problems(problems, rng)
    truths = people.realistic(500, arrays, rng)
    chances = people.chances(truths, arrays)
    table = people.as_table(arrays, rng.random(chances.shape) < chances)
    found = cp.fit(table, folds=0, estimator=estimator).to_frame()
    trusted = ~found["alpha_flags"].str.contains("unreliable").to_numpy()
    measured("flagged", 1 - trusted.mean())
    low, high = (found[[f"{x}_{end}" for x in people.NAMES[:3]]] for end in ("low", "high"))
    held = (low.to_numpy() <= truths[:, :3]) & (truths[:, :3] <= high.to_numpy())
    assert trusted.sum() < 25 or measured("coverage", held[trusted].mean()) >= 0.85


def test_the_posterior_for_people_from_its_prior(measured):
    rng = np.random.default_rng(2027)
    prior = dict(zip(people.NAMES, [(0.5, 1.2), (0.3, 1.2), (0.5, 3), (0.05, 0.5)], strict=True))
    truths = rng.uniform(*np.transpose(list(prior.values())), (1500, 4))
    rates = coverage(
        people.random_problems(30, rng), truths, rng, measured, estimator="bayes", prior=prior
    )
    assert all(0.875 <= rate <= 0.925 for rate in rates)
