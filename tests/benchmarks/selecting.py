"""Times pruning, and an adaptive step against ADOpy."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import choicepower as cp
from benchmarks.timing import timed
from support.fits import PAPER, answering

GP = "glockner-pachur-2012"
TRIALS = 30


def session_times(pool, criterion, seed):
    """The start, and then each answer with the choice of the next problem."""
    rng = np.random.default_rng(seed)
    person = dict(zip(("alpha", "gamma", "epsilon"), rng.random(3), strict=True))
    answer = answering(person | {"lambda": rng.uniform(1, 10)}, rng)
    making, session = timed(cp.Adaptive, pool, criterion=criterion, seed=seed, **PAPER)
    choosing, problem = timed(session.next_problem)
    steps = []
    for _ in range(TRIALS):
        recording, _ = timed(session.record, answer(problem))
        seconds, problem = timed(session.next_problem)
        steps.append(recording + seconds)
    return making + choosing, steps


def against_adopy(python):
    pool = cp.datasets.load("random-mixed", size=1000, seed=7)
    x, p = pool.arrays["outcomes"], pool.arrays["probabilities"]
    with tempfile.TemporaryDirectory() as folder:
        job = Path(folder) / "job.npz"
        np.savez(job, pool=np.stack([x[..., 0], -x[..., 1], p[..., 0]], -1).reshape(-1, 6))
        command = [python, Path(__file__).with_name("adopy_peer.py"), job]
        peer = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    print(f"ADOpy: start {peer['start']:.2f} s, step {1000 * peer['step']:.0f} ms")
    for criterion in ("information", "spread"):
        starts, steps = zip(
            *(session_times(pool, criterion, seed) for seed in range(10)), strict=True
        )
        figures = {
            "first": np.array(steps)[:, :5].mean(),
            "median": np.median(steps),
            "mean": np.mean(steps),
        }
        each = [f"{k} {1000 * x:.1f} ms ({peer['step'] / x:.0f} times)" for k, x in figures.items()]
        print(f"{criterion}: start {np.median(starts):.2f} s", *each, sep="; ", end="; ")
        print(f"worst {np.max(steps):.2f} s")


if __name__ == "__main__":
    problems = cp.datasets.load(GP)
    for people in (None, 0):
        seconds = np.median(
            [timed(cp.prune, problems, keep=69, people=people)[0] for _ in range(5)]
        )
        print(f"cp.prune, 138 to 69, people={people}: {seconds:.2f} s")
    if len(sys.argv) > 1:
        against_adopy(sys.argv[1])
