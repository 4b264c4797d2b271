"""Times ADOpy, in an environment of its own, on the pool in a .npz file. Prints JSON.

The model is CPT for gambles of one gain and one loss, on a grid of ten values a parameter.
"""

import json
import sys
import time

import numpy as np

vars(np).update(int=int, float=float)  # ADOpy still uses these.

from adopy import Engine, Model, Task  # noqa: E402

STEPS = 6
DESIGNS = [f"{option}_{part}" for option in "ab" for part in ("gain", "loss", "chance")]


def log_likelihood(
    choice, a_gain, a_loss, a_chance, b_gain, b_loss, b_chance, alpha, gamma, lam, eps
):
    def value(gain, loss, chance):
        weights = [np.exp(-((-np.log(p)) ** gamma)) for p in (chance, 1 - chance)]
        return weights[0] * gain**alpha - lam * weights[1] * loss**alpha

    log_odds = eps * (value(a_gain, a_loss, a_chance) - value(b_gain, b_loss, b_chance))
    return -np.logaddexp(0, (1 - 2 * choice) * log_odds)


task, levels = Task(DESIGNS, ["choice"]), (np.arange(10) + 0.5) / 10
model = Model(task, ["alpha", "gamma", "lam", "eps"], log_likelihood)
grid = {"alpha": levels, "gamma": levels, "lam": 1 + 9 * levels, "eps": levels}
pool = {tuple(DESIGNS): np.load(sys.argv[1])["pool"]}
start = time.perf_counter()
engine = Engine(task, model, pool, grid, {"choice": [0, 1]})
design = engine.get_design()
times = [time.perf_counter() - start]
for step in range(STEPS):
    start = time.perf_counter()
    engine.update(design, {"choice": step % 2})
    design = engine.get_design()
    times.append(time.perf_counter() - start)
print(json.dumps({"start": times[0], "step": float(np.median(times[1:]))}))
