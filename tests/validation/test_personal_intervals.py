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


@pytest.mark.parametrize(
    ("estimator", "problems", "stated"),
    [
        ("mle", 30, [0.84, 0.90, 0.91, 0.94]),
        ("mle", 138, [0.86, 0.87, 0.86, 0.88]),
        ("brier", 138, [0.79, 0.81, 0.81, 0.81]),
        ("percent-correct", 138, [0.92, 0.89, 0.92]),
    ],
)
def test_realistic_people(estimator, problems, stated, measured):
    """The manual's figures, within two standard errors."""
    rng = np.random.default_rng([2027, problems])
    arrays = people.random_problems(problems, rng)
    truths = people.realistic(800, arrays, rng)
    found = coverage(arrays, truths, rng, measured, estimator=estimator)
    assert found == pytest.approx(stated, abs=0.025)


def test_the_posterior_for_people_from_its_prior(measured):
    rng = np.random.default_rng(2027)
    prior = dict(zip(people.NAMES, [(0.5, 1.2), (0.3, 1.2), (0.5, 3), (0.05, 0.5)], strict=True))
    truths = rng.uniform(*np.transpose(list(prior.values())), (1500, 4))
    rates = coverage(
        people.random_problems(30, rng), truths, rng, measured, estimator="bayes", prior=prior
    )
    assert all(0.875 <= rate <= 0.925 for rate in rates)
