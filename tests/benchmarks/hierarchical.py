"""Times hierarchical fits and power, and compares with NumPyro on the same model."""

import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np
from arviz_stats.base import array_stats

import choicepower as cp
from benchmarks.timing import shown
from populations import studies
from support import paper_method, people


def effective(draws):
    return min(
        array_stats.ess(draws, method="bulk"),
        array_stats.ess(draws, method="tail", prob=(0.05, 0.95)),
    )


def ours(table, **settings):
    """The time is the whole sampler's: its approximation, warm-up and checks of convergence."""
    sample, seconds = cp.sample_hierarchy, []

    def timed(*arguments):
        start = np.array([time.perf_counter(), time.process_time()])
        draws = sample(*arguments)
        seconds.extend([time.perf_counter(), time.process_time()] - start)
        return draws

    cp.sample_hierarchy = timed
    fit = cp.fit(table, estimator="hierarchical", folds=0, jobs=1, **settings)
    cp.sample_hierarchy = sample
    return fit, seconds


def theirs(python, form, table, fit, folder):
    """With the same priors, bounds and stakes."""
    priors, labels = fit.method.hyperpriors, [x.participant for x in fit.participants]
    person = table["participant"].astype(str).map(labels.index).to_numpy()
    arrays, chose_a = people.of_table(
        table.reindex(columns=table.columns.union(["b_x2", "b_p2"]), fill_value=0)
    )
    arrays["outcomes"] = arrays["outcomes"] / fit.to_frame()["stake"].to_numpy()[person, None, None]
    outcomes, surprise, _ = paper_method.ranked(arrays)
    columns = [np.ones(len(labels))]
    if fit.effects:
        second = table.groupby(person)["group"].first() == max(table["group"])
        columns.append(second - second.mean())
    rows = [(np.log(x.median), 0, x.median_sd, x.effect_sd, x.spread) for x in priors.values()]
    figures, count = np.transpose(rows), len(columns)
    np.savez(
        folder / "given.npz",
        **{"names": list(priors), "person": person, "chose_a": chose_a, "outcomes": outcomes},
        **{"probabilities": np.exp(-surprise), "columns": np.column_stack(columns)},
        **{"centres": figures[:count], "widths": figures[2 : 2 + count], "spreads": figures[4]},
        bounds=[fit.method.bounds[name] for name in priors],
    )
    peer = Path(__file__).with_name("numpyro_peer.py")
    subprocess.run([python, peer, folder / "given.npz", folder / "draws.npz", form], check=True)
    found, draws = np.load(folder / "draws.npz"), {}
    for k, name in enumerate(priors):
        draws[f"{name}_median"] = np.exp(found["coefficients"][:, :, 0, k])
        draws[f"{name}_sd"] = found["sd"][..., k]
        if fit.effects:
            draws[f"{name}_effect"] = found["coefficients"][:, :, 1, k]
    return draws, found["seconds"]


def against_numpyro(python, form, folder, label, table, **settings):
    fit, own_seconds = ours(table, **settings)
    peer, peer_seconds = theirs(python, form, table, fit, folder)
    posterior, distances = fit.to_arviz().posterior, []
    own = {name: posterior[name].to_numpy().reshape(4, -1) for name in peer}
    print(f"\n{label}, {form}\n| Quantity | Ours (90% interval) | NumPyro | Difference in errors |")
    for name in peer:
        both = own[name], peer[name].astype(float)
        figures = np.array([[x.mean(), *np.quantile(x, [0.05, 0.95])] for x in both])
        errors = [
            [
                array_stats.mcse(x),
                *(array_stats.mcse(x, method="quantile", prob=p) for p in (0.05, 0.95)),
            ]
            for x in both
        ]
        distances.extend(np.abs(figures[0] - figures[1]) / np.hypot(*errors))
        cells = ["{:.3f} ({:.3f} to {:.3f})".format(*row) for row in figures]
        print(f"| {name} | {' | '.join(cells)} | {max(distances[-3:]):.1f} |")
    print(f"Differences: root mean square {np.sqrt(np.mean(np.square(distances))):.2f} errors")
    sizes = [min(map(effective, each.values())) for each in (own, peer)]
    for name, size, (wall, core) in zip(
        ("Ours", "NumPyro"), sizes, (own_seconds, peer_seconds), strict=True
    ):
        print(f"{name}: least ESS {size:.0f} in {wall:.1f} s, {core:.1f} core-seconds")
    wall, core = sizes[0] / sizes[1] * peer_seconds / own_seconds
    print(f"Ratio: {core:.0f} for each core-second, {wall:.0f} for each second", flush=True)


def commands(folder):
    for count in (120, 1200):
        table = cp.simulate("random-mixed:size=100", people=count, seed=5).to_frame()
        table.assign(arm=table["participant"] % 2).to_csv(folder / f"{count}.csv", index=False)
        shown(f"fit {count}.csv --effects arm", folder)
    studies.chavez_2017().to_csv(folder / "chavez.csv", index=False)
    shown('fit chavez.csv --model hyperbolic --effects "C(school)"', folder)
    shown("compare-models 120.csv --model cpt --model eu", folder)
    for effect in ("difference lambda=0.3", "change lambda=0.3", "correlation lambda=0.3"):
        shown(f"power glockner-pachur-2012 --{effect}", folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        commands(Path(name))
        for python, form in product(sys.argv[1:], ("non-centred", "centred")):
            linear = {"option": {"weighting": "linear"}, "fix": {"alpha": 1}, "effects": "group"}
            by_subject = studies.glockner_pachur(["subject"])
            against_numpyro(python, form, Path(name), "Glöckner & Pachur (2012)", by_subject)
            against_numpyro(python, form, Path(name), "NARPS", studies.narps_2019(), **linear)
