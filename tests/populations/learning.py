"""Fits the populations of the learning models, and writes them into the table of all populations.

From tests/, with CHOICEPOWER_DATA set: python -m populations.learning [FORM ...]

The method is that of `python -m populations`, but a share such as a learning rate is normal and
truncated to its range, and each person's likelihood follows their own trials.
"""

import sys

import numpy as np
import pandas as pd
from scipy import optimize, special, stats

from choicepower.data.choices import read_choices
from choicepower.numerics.playing import crossed_scores
from choicepower.numerics.predictor import Predictor
from choicepower.registry.discovery import installed
from populations.__main__ import INFLATION, TABLE
from populations.studies import folder

FORMS = ["delta-rule", "delta-rule perseveration", "kalman", "win-stay-lose-shift", "pvl-delta"]
STARTS = {
    "consistency": (1.5, 0.8),
    "drift": (-1, 1.5),
    "uncertainty": (0, 1.5),
    "sigma": (-0.5, 1),
}
ROUNDS, WIDEST_SHARE = 5, 0.5
"""Beyond that deviation a truncated normal is nearly flat, and its centre would run away."""


def fitted(model, data):
    stake, declared = data.problems.stake, model.declared
    rows = data.problem.reshape(data.people().max() + 1, -1)
    predictor = Predictor.of(model, data.problems.rescaled(1 / stake), rows)
    answers = data.totals(model.response).reshape(*rows.shape, -1), data.counts.reshape(rows.shape)
    names = [x.per_stake.parameter.name if x.per_stake else x.name for x in declared]
    share = np.array([tuple(x.domain) == (0, 1) for x in declared])
    logarithmic = np.array([x.domain[0] >= 0 for x in declared]) & ~share
    low, high = np.where(share, 0, -np.inf), np.where(share, 1, np.inf)
    mean, deviation = np.transpose(
        [(0.5, 0.3) if x else STARTS.get(k, (0, 0.7)) for k, x in zip(names, share, strict=True)]
    )
    uniform = stats.qmc.Sobol(len(names), rng=0).random(2 ** min(10 + len(names), 14))

    def population(mean, deviation):
        return stats.truncnorm((low - mean) / deviation, (high - mean) / deviation, mean, deviation)

    def log_density(draws, mean, deviation):
        mass = special.ndtr((high - mean) / deviation) - special.ndtr((low - mean) / deviation)
        return (stats.norm.logpdf(draws, mean, deviation) - np.log(mass)).sum(axis=1)

    for _ in range(ROUNDS):
        draws = population(mean, INFLATION * deviation).ppf(uniform)
        natural = np.where(logarithmic, np.exp(draws), draws)
        values = {x.name: natural[:, k].clip(*x.domain) for k, x in enumerate(declared)}
        table = crossed_scores(predictor, *answers, values, rough=True).astype(float)
        table -= log_density(draws, mean, INFLATION * deviation)
        ratios = np.exp(np.maximum(table - (top := table.max(axis=1, keepdims=True)), -200))

        def loss(point, draws=draws, ratios=ratios):
            centre, logs = np.split(point, 2)
            density = np.exp(log_density(draws, centre, np.exp(logs)))
            return -np.log(ratios @ density / len(draws) + 1e-300).sum() - logs.sum()

        start, reach = (
            np.append(mean, np.log(deviation)),
            np.append(1.5 * deviation, 0 * mean + 0.5),
        )
        least = np.maximum(start - reach, np.append(low, np.full(len(low), -np.inf)))
        most = np.minimum(
            start + reach, np.append(high, np.where(share, np.log(WIDEST_SHARE), np.inf))
        )
        best = optimize.minimize(loss, start, bounds=np.transpose([least, most]))
        mean, logs = np.split(best.x, 2)
        deviation = np.exp(logs)
    return {
        "people": len(rows),
        "stake": stake,
        "log_likelihood": round(top.sum() - best.fun - logs.sum()),
        "parameter": names,
        "distribution": np.where(logarithmic, "log-normal", "normal"),
        "median": np.where(logarithmic, np.exp(mean), mean),
        "deviation": deviation,
    }


if __name__ == "__main__":
    trials = read_choices(folder("gershman2018") / "data2.csv", "tasks")
    for form in sys.argv[1:] or FORMS:
        name, *options = form.split()
        found = fitted(installed().models.get(name)(**dict.fromkeys(options, True)), trials)
        own = pd.DataFrame({"form": form, "noise": "absolute", "study": "gershman-2018", **found})
        print(own.to_string(header=False, index=False), flush=True)
        whole = pd.concat([pd.read_csv(TABLE).query("form != @form"), own])
        whole.sort_values("form", kind="stable").to_csv(TABLE, index=False, float_format="%.3g")
