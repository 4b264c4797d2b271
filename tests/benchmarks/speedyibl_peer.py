"""Times SpeedyIBL, in an environment of its own, on the job in a .npz file. Prints JSON."""

import json
import sys
import time

import numpy as np
from speedyibl import Agent

job = np.load(sys.argv[1])
d, sigma = float(job["d"]), float(job["sigma"])


def agent():
    made = Agent(default_utility=None, noise=sigma, decay=d)
    made.temperature = sigma * 2**0.5  # Its constructor ignores the noise here.
    return made


def after_histories():
    person, choices = agent(), []
    for options, outcomes in zip(job["options"].tolist(), job["outcomes"].tolist(), strict=True):
        person.reset()
        for trial, (option, outcome) in enumerate(zip(options, outcomes, strict=True), 1):
            person.populate_at(option, trial, outcome)
        person.t = len(options)
        choices.append(person.choose([0, 1]))
    return choices


def with_feedback():
    """4 with probability 0.8 against a sure 3."""
    person, choices = agent(), []
    for wins in (np.random.default_rng(0).random((300, 100)) < 0.8).tolist():
        person.reset()
        for option in (0, 1):
            person.populate_at(option, 0, 30)
        own = []
        for win in wins:
            own.append(person.choose([0, 1]))
            person.respond(3 if own[-1] else 4 * win)
        choices.append(own)
    return choices


found = {}
for task in (after_histories, with_feedback):
    start = time.perf_counter()
    choices = task()
    rate = len(choices) / (time.perf_counter() - start)
    found[task.__name__] = {"rate": rate, "share_of_a": 1 - float(np.mean(choices))}
print(json.dumps(found))
