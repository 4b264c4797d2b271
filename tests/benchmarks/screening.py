"""Times a screen against the paper's method."""

import numpy as np

import choicepower as cp
from benchmarks.timing import timed
from support import paper_method
from support.fits import PAPER

GP = "glockner-pachur-2012"


def figures(result):
    each = result.parameters.values()
    return np.array([result.mpd, *(x.upd for x in each), *(x.effect_bits for x in each)])


def against_the_papers_method(name, **options):
    problems = cp.datasets.load(name, **options)
    truth = figures(cp.screen(problems, resolution=3, seed=99, **PAPER))
    slow, found = timed(paper_method.screen, problems.arrays, 100_000, np.random.default_rng(0))
    print(f"{name}\n  paper's method: {slow:.1f} s, worst error {max(abs(found / truth - 1)):.2%}")
    for jobs in (None, 1):
        runs = [timed(cp.screen, problems, jobs=jobs, **PAPER) for _ in range(7)]
        fast = np.median([seconds for seconds, _ in runs])
        error = max(abs(figures(runs[0][1]) / truth - 1))
        print(
            f"  jobs={jobs}: {fast:.3f} s, {slow / fast:.0f} times faster, worst error {error:.2%}"
        )


if __name__ == "__main__":
    against_the_papers_method(GP)
    against_the_papers_method("random-mixed", size=138, largest=500, seed=7)
