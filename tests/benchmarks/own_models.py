"""Times a user's plain function against the plain methods, and designs for telling models apart.

cd tests && python -m benchmarks.own_models    # about six minutes
"""

import numpy as np

import choicepower as cp
from benchmarks.screening import GP, figures
from benchmarks.timing import timed
from support import paper_method, person_by_person
from support.fits import BOUNDED_STUDY, PAPER, STUDY_BOUNDS
from support.functions import RANGES, plain_cpt, power_utilities

RIVALS = [
    ("cpt", "tax", "random-mixed", (-100, 100)),
    ("eu", "dft", "random-gains", (0, 100)),
    ("hyperbolic", "exponential", "random-delays", (1, 100)),
]


def screening(problems):
    truth = figures(cp.screen(problems, resolution=3, seed=99, **PAPER))
    slow, _ = timed(paper_method.screen, problems.arrays, 100_000, np.random.default_rng(0))
    runs = [timed(cp.screen, problems, plain_cpt, delta={"lambda": 1}) for _ in range(5)]
    fast, error = np.median([x for x, _ in runs]), max(abs(figures(runs[0][1]) / truth - 1))
    print(f"screen: {fast:.2f} s against {slow:.0f} s, {slow / fast:.0f} times; error {error:.1%}")


def fitting(problems, people=1000):
    settings = {"people": people, "prior": STUDY_BOUNDS}
    choices = cp.simulate(problems, **settings).to_frame()
    chose_a = (choices["choice"] == "A").to_numpy().reshape(people, -1)
    bounds = list(STUDY_BOUNDS.values())
    slow, (_, theirs) = timed(person_by_person.fit, problems.arrays, chose_a, bounds)
    print(f"baseline: {1000 * slow / people:.1f} ms a fit")
    fast, _ = timed(
        cp.recover, problems, plain_cpt, people=62_500, prior=STUDY_BOUNDS, **BOUNDED_STUDY
    )
    print(f"recover: {fast / 62.5:.2f} ms a fit, {slow / people * 62_500 / fast:.0f} times")
    fast, fit = timed(cp.fit, choices, plain_cpt, bounds=STUDY_BOUNDS, folds=0, estimator="mle")
    excess = fit.to_frame()["deviance"] - theirs
    print(
        f"fit: {1000 * fast / people:.2f} ms a fit, {slow / fast:.1f} times; "
        f"worse {np.mean(excess > 0.02):.1%}, better {np.mean(excess < -0.02):.1%}"
    )


def wrapping():
    for vectorised in (True, "problems", False):
        model = cp.model(power_utilities, returns="utilities", vectorised=vectorised, **RANGES)
        seconds, _ = timed(cp.screen, "random-mixed:size=30", model, resolution=1)
        print(f"vectorised={vectorised}: a screen of 30 problems takes {seconds:.2f} s")


def telling_apart(model, rival, random, outcomes, size=24):
    seconds, apart = timed(cp.design, size, model, rival=rival, outcomes=outcomes, people=0, seed=7)
    sets = {
        "random": f"{random}:size={size},seed=7",
        "for parameters": cp.design(size, model, outcomes=outcomes, people=0, seed=7),
        f"for models ({seconds:.0f} s)": apart,
    }
    for label, problems in sets.items():
        found = cp.distinguish(problems, [model, rival], people=1000, seed=8)
        print(f"{model} or {rival}, {label}: {found.accuracy:.1%}")


if __name__ == "__main__":
    screening(cp.datasets.load(GP))
    fitting(cp.datasets.load(GP))
    wrapping()
    for each in RIVALS:
        telling_apart(*each)
