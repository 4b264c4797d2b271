"""Maximum likelihood of the delta rule, against a loop over trials under scipy, person by
person."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import choicepower as cp
from benchmarks.timing import timed
from support import learners

PEOPLE, SAMPLE = 1000, 100
"""A baseline is timed on a sample of the people, since it takes each alone."""
STARTS = [(0.5, 3), (0.1, 8), (0.9, 1), (0.3, 1), (0.8, 10)]


def simulated(trials):
    rng = np.random.default_rng(trials)
    chances = np.where((np.arange(trials) // 40 % 2)[:, None] == [0, 1], 0.75, 0.25)
    people = rng.beta(2, 2.5, PEOPLE), rng.lognormal(np.log(4.5), 0.5, PEOPLE)
    choices, outcomes = learners.played(*people, chances, rng)
    person, trial = np.indices(choices.shape).reshape(2, -1)
    log = {
        "participant": person,
        "trial": trial,
        "choice": choices.ravel(),
        "outcome": outcomes.ravel(),
    }
    return choices, outcomes, pd.DataFrame(log)


def ours(log, estimator="mle:intervals=wald"):
    seconds, fitted = timed(lambda: cp.fit(log, "delta-rule", estimator=estimator, folds=0, jobs=1))
    return seconds, fitted.to_frame()["deviance"].to_numpy()


def compared(name, seconds, deviances, own_seconds, own):
    gaps = own[: len(deviances)] - deviances
    print(
        f"{name}: {seconds:.1f} s, {seconds / own_seconds:.0f} times ours. Of {len(gaps)} people, "
        f"ours is worse by over 0.01 for {(gaps > 0.01).sum()}, and better for "
        f"{(gaps < -0.01).sum()}"
    )


def main():
    choices, outcomes, log = simulated(200)
    ours(log[:2000])
    seconds, own = ours(log)
    print(f"{PEOPLE:,} people with 200 trials: {seconds:.2f} s on one core, with reading the table")
    print(
        f"With the default intervals: {ours(log, 'mle')[0]:.2f} s; bayes: "
        f"{ours(log, 'bayes')[0]:.1f} s"
    )
    for deviance in (learners.loop_deviance, learners.scalar_deviance):
        for starts in (STARTS[:1], STARTS):
            people = list(zip(choices[:SAMPLE], outcomes, strict=False))
            taken, least = timed(
                lambda d=deviance, s=starts, p=people: [
                    learners.least_deviance(d, *x, s) for x in p
                ]
            )
            compared(
                f"{deviance.__name__}, {len(starts)} starts",
                taken * PEOPLE / SAMPLE,
                least,
                seconds,
                own,
            )
    for python in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as folder:
            log[: 200 * SAMPLE // 5].to_csv(file := Path(folder, "log.csv"), index=False)
            script = Path(__file__).with_name("cpm_learning_peer.py")
            done = subprocess.run(
                [python, script, file], check=True, capture_output=True, text=True
            )
            taken, least = json.loads(done.stdout.splitlines()[-1])
            compared("cpm-toolbox", taken * PEOPLE / len(least), least, seconds, own)
    longer, _ = ours(simulated(2000)[2])
    print(f"With 2,000 trials: {longer:.1f} s, {longer / seconds:.1f} times as long")


if __name__ == "__main__":
    main()
