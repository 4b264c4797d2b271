import numpy as np
import pytest

import choicepower as cp
from choicepower.registry.discovery import installed

RANDOM = [f"random-{domain}" for domain in ("gains", "losses", "mixed", "risky-safe")]


def expected_values(problems):
    return (problems.arrays["outcomes"] * problems.arrays["probabilities"]).sum(axis=2)


def test_holt_and_laurys_expected_payoff_differences():
    values = expected_values(cp.datasets.load("holt-laury-2002"))
    published = [1.17, 0.83, 0.50, 0.16, -0.18, -0.51, -0.85, -1.18, -1.52, -1.85]
    assert values[:, 0] - values[:, 1] == pytest.approx(published, abs=0.0051)


def test_holt_and_laurys_list_is_part_of_gloeckner_and_pachurs_set(published):
    theirs, ours = published("glockner-pachur-2012"), cp.datasets.load("holt-laury-2002")
    assert theirs.ids[20:30] == tuple(map(str, range(21, 31)))
    for name in ("outcomes", "probabilities"):
        assert theirs.arrays[name][20:30] == pytest.approx(ours.rescaled(200).arrays[name])


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("gachter-2007", [2, 1.5, 1, 0.5, 0, -0.5], [0] * 6),
        ("hertwig-2004", [3.2, 0.8, -3, -3, 3.2, 0.8], [3, 0.75, -3.2, -3.2, 3, 0.75]),
        ("sharma-dutt-2017", [1.12, 1.12], [1.1, 1.1]),
    ],
)
def test_expected_values(name, first, second):
    assert pytest.approx(np.array([first, second])) == expected_values(cp.datasets.load(name)).T


def test_kahneman_and_tverskys_primed_problems_are_reflections():
    problems = cp.datasets.load("kahneman-tversky-1979")
    values = dict(zip(problems.ids, expected_values(problems), strict=True))
    assert len(values) == 16
    assert values["1"] == pytest.approx([2409, 2400])
    assert all(values[k][0] == pytest.approx(values[k][1]) for k in ("7", "8", "11", "13", "14"))
    assert all((values[k] == -values[k[:-1]]).all() for k in values if k.endswith("'"))


@pytest.mark.parametrize(
    ("name", "size", "largest"),
    [
        ("erev-2002", 200, 100),
        ("glockner-pachur-2012", 138, 1000),
        ("glockner-pachur-2012-second", 138, 1200),
        ("rieskamp-2008", 180, 100),
        ("erev-2010", 120, 29.2),
        ("erev-2010-estimation", 60, 29.2),
        ("choices13k", 12996, 256),
    ],
)
def test_downloaded_sets(published, name, size, largest):
    problems = published(name)
    assert (len(problems), len(set(problems.ids)), problems.largest_outcome) == (
        size,
        size,
        largest,
    )


@pytest.mark.parametrize("name", cp.datasets.available())
def test_every_published_set_is_credited(name):
    ours = name.startswith("random-") or name in ("bandit", "drifting-bandit", "repeated")
    assert bool(installed().decision_sets.get(name).credit) != ours


@pytest.mark.parametrize("name", RANDOM)
def test_random_sets_are_seeded_and_have_no_dominant_option(name):
    problems = cp.datasets.load(name, size=300, largest=20, seed=1)
    table = problems.to_frame()
    assert table[:5].equals(cp.datasets.load(name, size=5, largest=20, seed=1).to_frame())
    assert not table.equals(cp.datasets.load(name, size=300, largest=20, seed=2).to_frame())
    outcomes, chances = problems.arrays["outcomes"], problems.arrays["probabilities"]
    assert (len(problems), problems.largest_outcome) == (300, 20)
    below = np.array([(chances * (outcomes <= x)).sum(axis=2) for x in range(-20, 21)])
    lead = below[..., 0] - below[..., 1]
    assert ((lead.max(axis=0) > 1e-9) & (lead.min(axis=0) < -1e-9)).all()


def test_random_sets_keep_to_their_domain():
    gains, losses, mixed, safe = (cp.datasets.load(name).arrays for name in RANDOM)
    assert gains["outcomes"].min() >= 0 >= losses["outcomes"].max()
    assert (mixed["outcomes"].prod(axis=2) < 0).all()
    assert (safe["probabilities"][:, 1, 0] == 1).all()


def test_choices13k_holds_each_problem_once(published):
    assert published("choices13k").count_repeats() == 0
