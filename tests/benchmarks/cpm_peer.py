"""Fits a file of trials with cpm-toolbox, in an environment of its own. Prints JSON."""

import json
import sys
import time
import warnings

import numpy as np
import pandas as pd
from cpm.applications.decision_making import PTSM
from cpm.optimisation import FminBound

warnings.simplefilter("ignore")
np.random.seed(0)  # noqa: NPY002 (its starts come from the global generator)
trials, bounds = pd.read_csv(sys.argv[1]), json.loads(sys.argv[2])
settings = {name: [np.mean(ends), *ends] for name, ends in bounds.items()}


def loss(predicted, **_):
    # PTSM predicts the probability of the observed choice, so its Bernoulli loss does not apply.
    return -np.log(np.maximum(predicted, 1e-300)).sum()


def fit(table):
    model = PTSM(data=table[table["ppt"] == 1], parameters_settings=settings, weighting="tk")
    search = FminBound(
        model,
        table.groupby("ppt"),
        minimisation=loss,
        ppt_identifier="ppt",
        approx_grad=True,
    )
    search.optimise()
    return search.parameters


fit(trials[trials["ppt"] <= 2])  # Compilation is not counted.
start = time.perf_counter()
estimates = fit(trials)
print("\n" + json.dumps({"seconds": time.perf_counter() - start, "estimates": estimates}))
