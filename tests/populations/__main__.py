"""Fits every built-in population, and writes their table.

From tests/, with CHOICEPOWER_DATA set: python -m populations [FORM ...]

People's parameters are independent and normal, or log-normal if they cannot be negative. Their
means and deviations maximise the marginal likelihood, in which each person's parameters are
integrated out by importance sampling. The logarithm of each deviation is added to it, so that a
short study cannot give a deviation of 0 (Chung, Rabe-Hesketh, Dorie, Gelman & Liu, 2013).
"""

import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import optimize, special, stats

import choicepower_plugins.populations
from choicepower.data.choices import read_choices
from choicepower.numerics.predictor import predictors
from choicepower.registry.discovery import installed
from populations import studies

WEIGHTINGS = ("prelec", "prelec2", "tversky-kahneman", "goldstein-einhorn", "linear")
FORMS = {
    **{f"cpt {x}": (f"cpt:weighting={x}", studies.RISK) for x in WEIGHTINGS},
    "cpt lapse": ("cpt:lapse=true", studies.RISK),
    **{f"eu {x}": (f"eu:utility={x}", studies.RISK) for x in ("power", "exponential")},
    # At even odds alone, the weighting of probabilities cannot be told from the consistency.
    "cpt bias": ("cpt:weighting=linear,bias=true", studies.ACCEPTING),
    **{
        f"eu {x} bias": (f"eu:utility={x},bias=true", studies.ACCEPTING)
        for x in ("power", "exponential")
    },
    "levy": ("levy", studies.AMBIGUITY),
    **{x: (x, studies.RISK) for x in ("tax", "dft")},
    **{x: (x, studies.DELAY) for x in ("exponential", "hyperbolic", "quasi-hyperbolic")},
    **{x: (x, studies.LARGE_DELAY) for x in ("generalised-hyperbolic", "constant-sensitivity")},
    "itch": ("itch", studies.HEURISTIC),
    "fehr-schmidt": ("fehr-schmidt:reciprocity=true", studies.SOCIAL),
    "ibl": ("ibl:sensitivity=true", studies.SAMPLING),
    "natural-mean": ("natural-mean", studies.SAMPLING),
}
BORROWED = {"generalised-hyperbolic": {"k": "hyperbolic"}}
"""Populations that are held at another form's. Kirby's items cannot tell this k from s: left free,
its median runs to over 100,000 a day."""
ONE_NOISE = {"dft": "relative", "itch": "absolute"}
"""These have no option for it. Decision field theory's noise is relative by its nature."""
STARTS = {
    "consistency": (2, 1),
    "k": (-4.5, 2),
    "lapse": (-3.5, 1),
    "bias": (0, 1),
    "beta_i": (-1, 1.5),
    "beta_xa_per_stake": (0.2, 0.2),
    "beta_xr": (3, 2),
    "beta_ta": (-0.03, 0.03),
    "beta_tr": (-0.5, 0.5),
    "d": (0, 1),
    "sigma": (-0.5, 1),
}
"""The mean and deviation from which a search starts, where 0 and 0.5 would be far off."""
PREDICTIONS, MOST_DRAWS, ROUNDS = 2**24, 2**16, 5
INFLATION = 1.3
"""Each round draws from the latest population, made this much wider."""
LARGEST_EXPONENT = 30
"""Far beyond anyone's. The rare draws above it would overflow."""
TABLE = Path(choicepower_plugins.populations.__file__).with_name("fitted.csv")


@cache
def choices(source, kind):
    return read_choices(source(), kind)


def log_likelihoods(model, data, problems, values):
    """Of shape (people, draws)."""
    from scipy.sparse import csc_array

    cells = data.people(), data.problem
    totals, counts = (csc_array((x, cells)) for x in (data.chosen @ [1, -1], data.counts))
    table, start = 0, 0
    for chunk in predictors(model, problems, max(len(next(iter(values.values()))) // 16, 1)):
        natural, own = chunk.natural(values, 1e-30), slice(start, start := start + chunk.size)
        table += totals[:, own] @ natural[..., 0].T
        table -= counts[:, own] @ model.response.log_normaliser(natural).T
    return table


def fitted(model, data, held):
    """A row for each parameter. Amounts are counted in the study's typical stake. `held` gives the
    mean and deviation of those that are not fitted."""
    stake = data.problems.take(data.problem).stake
    problems, declared = data.problems.rescaled(1 / stake), model.declared
    names = [x.per_stake.parameter.name if x.per_stake else x.name for x in declared]
    logarithmic = np.array([x.domain[0] >= 0 for x in declared])
    mean, deviation = np.transpose([(STARTS | held).get(name, (0, 0.5)) for name in names])
    free = ~np.isin(names, list(held))
    count = min(2 ** round(np.log2(PREDICTIONS / len(problems))), MOST_DRAWS)
    normal = special.ndtri(stats.qmc.Sobol(len(names), rng=0).random(max(count, 4096)))
    for _ in range(ROUNDS):
        draws = mean + INFLATION * deviation * normal
        natural = np.where(logarithmic, np.exp(draws), draws)
        values = {x.name: natural[:, k].clip(*x.domain) for k, x in enumerate(declared)}
        if exponent := getattr(model, "exponent", None):
            values[exponent] = np.minimum(values[exponent], LARGEST_EXPONENT)
        table = log_likelihoods(model, data, problems, values)
        proposal = stats.norm.logpdf(draws, mean, INFLATION * deviation).sum(axis=1)
        mean, deviation, total = maximised(table - proposal, draws, mean, deviation, free)
    return pd.DataFrame(
        {
            "people": len(table),
            "stake": stake,
            "log_likelihood": round(total),
            "parameter": names,
            "distribution": np.where(logarithmic, "log-normal", "normal"),
            "median": np.where(logarithmic, np.exp(mean), mean),
            "deviation": deviation,
        }
    )


def maximised(table, draws, mean, deviation, free):
    """`table` holds the log-likelihoods less the log-density of the draws."""
    top = table.max(axis=1, keepdims=True)
    ratios = np.exp(np.maximum(table - top, -200))

    def loss(point):
        centre, logs = np.split(point, 2)
        z = (draws - centre) / np.exp(logs)
        density = np.exp(-(z**2).sum(axis=1) / 2 - logs.sum()) / np.sqrt(2 * np.pi) ** len(logs)
        marginal = ratios @ density + 1e-300
        weights = density * (1 / marginal @ ratios)
        gradient = np.append(weights @ z / np.exp(logs), weights @ (z**2 - 1) + 1)
        return -np.log(marginal / len(draws)).sum() - logs.sum(), -gradient

    # The draws cannot speak for a population that is far from them.
    start, reach = np.append(mean, np.log(deviation)), np.append(1.5 * deviation, 0 * mean + 0.5)
    reach *= np.tile(free, 2)
    best = optimize.minimize(
        loss, start, jac=True, bounds=np.transpose([start - reach, start + reach])
    )
    centre, logs = np.split(best.x, 2)
    return centre, np.exp(logs), top.sum() - best.fun - logs.sum()


def borrowed(form, noise, study):
    for name, other in BORROWED.get(form, {}).items():
        row = pd.read_csv(TABLE, index_col=["form", "noise", "study", "parameter"]).loc[
            other, noise, study, name
        ]
        yield name, (np.log(row["median"]), row["deviation"])


def rows_of(form):
    written, sources = FORMS[form]
    for noise in [ONE_NOISE[form]] if form in ONE_NOISE else ["absolute", "relative"]:
        model = installed().models.create(written, {} if form in ONE_NOISE else {"noise": noise})
        for study, source in sources.items():
            held = dict(borrowed(form, noise, study))
            rows = fitted(model, choices(source, model.kind), held)
            print(
                form, noise, study, rows.to_string(header=False, index=False), sep="\n", flush=True
            )
            yield pd.DataFrame({"form": form, "noise": noise, "study": study, **rows})


if __name__ == "__main__":
    for form in sys.argv[1:] or FORMS:
        whole = pd.concat([pd.read_csv(TABLE).query("form != @form"), *rows_of(form)])
        whole.sort_values("form", kind="stable").to_csv(TABLE, index=False, float_format="%.3g")
