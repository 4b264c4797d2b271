"""Recovery errors of designed and pruned sets, with fresh seeds. Takes about ten minutes.

cd tests && python -m benchmarks.design_quality

The error is the pooled RMSE of maximum-likelihood fits over the range of the paper's bounds, from
which the true values come. Each set is chosen under the default prior, which is wider.
"""

import numpy as np

import choicepower as cp
from support.fits import STUDY_BOUNDS

GP = "glockner-pachur-2012"
REAL = [GP, f"{GP}-second", "rieskamp-2008", "erev-2002", "erev-2010"]
SEEDS, PEOPLE = range(3), 8000
RANGES = np.ptp(list(STUDY_BOUNDS.values()), axis=1)
OTHER_FORM = {
    "option": {"weighting": "tversky-kahneman"},
    "prior": STUDY_BOUNDS | {"gamma": (0.3, 1)},
}


def errors(sets, **world):
    """Each parameter's, averaged over the sets, each with people of its own."""
    world = {"prior": STUDY_BOUNDS} | world
    studies = [cp.recover(x, people=PEOPLE, seed=100 + k, **world) for k, x in enumerate(sets)]
    return np.mean([study.to_frame()["rmse"] for study in studies], axis=0) / RANGES


def designed(size, **settings):
    return [cp.design(size, outcomes=(-1000, 1000), people=0, seed=k, **settings) for k in SEEDS]


def designs():
    population = cp.fit(GP, folds=0).population_draws()
    worlds = {"paper's": {}, "Tversky-Kahneman": OTHER_FORM, "real people": {"prior": population}}
    sets = {"Glöckner-Pachur": [GP] * 3} | {f"designed {n}": designed(n) for n in (23, 26, 30, 138)}
    sets["30, by spread"] = designed(30, criterion="spread")
    sets["30, for the real people"] = designed(30, prior=population)
    rivals = [{"option": OTHER_FORM["option"]}, {"prior": population}]
    sets["30, balanced"] = designed(30, balance=rivals)
    for label, each in sets.items():
        found = {name: errors(each, **world) for name, world in worlds.items()}
        print(label, *(f"| {k}: {x.mean():.3f} {x.round(3)}" for k, x in found.items()), flush=True)


def halves():
    rng = np.random.default_rng(0)
    for name in REAL:
        whole = cp.datasets.load(name)
        half = len(whole) // 2
        sets = {
            "whole": [whole] * 6,
            "random": [whole.take(rng.permutation(len(whole))[:half]) for _ in range(12)],
        }
        for criterion in ("mpd", "spread", "error"):
            settings = {"keep": half, "criterion": criterion, "people": 0}
            sets[criterion] = [cp.prune(whole, seed=k, **settings) for k in SEEDS] * 2
        found = {label: np.nanmean(errors(each)) for label, each in sets.items()}
        lost = (found["error"] - found["whole"]) / (found["random"] - found["whole"])
        print(
            name, *(f"{k} {x:.4f}," for k, x in found.items()), f"gives up {lost:.0%}", flush=True
        )


if __name__ == "__main__":
    halves()
    designs()
