"""How often a 90% interval leaves out 0 where there is no effect."""

import numpy as np
import pytest

import choicepower as cp
from populations import studies as published
from support import people, studies

pytestmark = pytest.mark.usefixtures("short_chains")


def excludes_zero(table, model, names):
    effects = cp.fit(table, model, effects="group", folds=0, jobs=1).effects
    return [np.prod(effects[name]["group[b]"].interval) > 0 for name in names]


def require_a_tenth(found, names, measured):
    for name, rate in zip(names, np.mean(found, axis=0), strict=True):
        measured(name, rate)
    assert 0.07 <= measured("all", np.mean(found)) <= 0.13


@pytest.mark.parametrize(
    ("load", "model", "names", "size", "splits"),
    [
        (published.glockner_pachur, "cpt", studies.FITTED, 40, 200),
        (published.chavez_2017, "hyperbolic", ["k", "consistency"], 80, 300),
    ],
    ids=["glockner-pachur", "chavez"],
)
def test_random_splits_of_real_people(load, model, names, size, splits, shared, measured):
    shared("chavez2017")
    table, rng, found = load(), np.random.default_rng(17), []
    for _ in range(splits):
        chosen = rng.choice(table["participant"].unique(), size, replace=False)
        group = table["participant"].map(dict(zip(chosen, "ab" * size, strict=False)))
        found.append(excludes_zero(table.assign(group=group).dropna(subset="group"), model, names))
    require_a_tenth(found, names, measured)


def test_groups_that_differ_only_in_consistency(measured):
    rng, names = np.random.default_rng(18), studies.FITTED[:3]
    tables = (
        studies.two_groups(30, np.log([1, 1, 1, 0.5]), people.random_problems(30, rng), rng)
        for _ in range(300)
    )
    require_a_tenth([excludes_zero(x, "cpt", names) for x in tables], names, measured)
