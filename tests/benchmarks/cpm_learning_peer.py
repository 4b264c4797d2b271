"""Fits a log of two-armed trials with cpm-toolbox, in an environment of its own. Prints JSON."""

import json
import sys
import time
import warnings

import numpy as np
import pandas as pd
from cpm.applications.reinforcement_learning import RLRW
from cpm.optimisation import FminBound, minimise

warnings.simplefilter("ignore")
np.random.seed(0)  # noqa: NPY002 (its starts come from the global generator)
log = pd.read_csv(sys.argv[1])
trials = pd.DataFrame(
    {
        "ppt": log["participant"],
        "arm_left": 1,
        "arm_right": 2,
        "reward_left": log["outcome"],
        "reward_right": log["outcome"],
        "response": log["choice"],
        "observed": log["choice"],
    }
)


def fit(table):
    model = RLRW(table[table["ppt"] == 0], 2, [[0.5, 0, 1], [5, 0, 30]])
    # Its values start at a half, and ours at nothing.
    model.parameters.values.value = np.zeros(2)
    model.__init_parameters__.values.value = np.zeros(2)
    search = FminBound(
        model,
        table.groupby("ppt"),
        minimisation=minimise.LogLikelihood.bernoulli,
        ppt_identifier="ppt",
        approx_grad=True,
    )
    search.optimise()
    return [2 * float(x["fun"]) for x in search.fit]


fit(trials[trials["ppt"] <= 1])  # Compilation is not counted.
start = time.perf_counter()
deviances = fit(trials)
print("\n" + json.dumps([time.perf_counter() - start, deviances]))
