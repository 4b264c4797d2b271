"""The plots of fits and recovery studies."""

import math
from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator

from choicepower.interfaces.arrays import Floats
from choicepower.results.style import COLOURS, parameter_panels, plot_style
from choicepower.results.text import without_folder

if TYPE_CHECKING:
    from choicepower.results.fit import Fit
    from choicepower.results.recovery import Recovery

MOST_POINTS = 4000
MOST_LABELS = 8
MOST_PANELS = 15


@plot_style()
def plot_fit(result: "Fit", logarithmic: Collection[str]) -> Figure:
    table, names = result.to_frame(), list(result.method.bounds)
    figure, panels = parameter_panels(names)
    for name, axes in panels:
        rows = table.dropna(subset=name).sort_values(name)
        if rows.empty:
            _say_why_empty(axes, table[f"{name}_flags"].iloc[0])
            continue
        places, colours = (
            np.arange(len(rows)) + 1,
            np.where(rows[f"{name}_flags"] == "", *COLOURS[:2]),
        )
        axes.vlines(places, rows[f"{name}_low"], rows[f"{name}_high"], colours.tolist(), alpha=0.35)
        axes.scatter(places, rows[name], 12, colours)
        axes.set_xlabel("in order of size")
        if len(rows) <= MOST_LABELS:
            axes.set(xticks=places, xticklabels=rows["participant"], xlim=(0.5, len(rows) + 0.5))
        if name in logarithmic and (rows[name] > 0).all():
            axes.set_yscale("log")
            axes.yaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_minor_formatter("")
            if np.ptp(np.log10(axes.get_ylim())) < 2.5:
                axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    marks = [Line2D([], [], color=colour, marker="o", markersize=4) for colour in COLOURS[:2]]
    labels = [f"estimate and {100 * result.method.level:g}% interval", "weak, flat or at a bound"]
    figure.legend(marks, labels, loc="outside lower left", ncols=2, frameon=False)
    figure.suptitle(
        f"{without_folder(result.data)}: {result.settings.model} by {result.method.estimator}"
    )
    return figure


@plot_style()
def plot_recovery(result: "Recovery") -> Figure:
    table = result.to_frame("fit")
    table = table.sample(min(len(table), MOST_POINTS), random_state=0)
    figure, panels = parameter_panels(list(result.parameters))
    flat = table[[f"{name}_flat" for name in result.parameters]].any(axis=1)
    for name, axes in panels:
        each, true = result.parameters[name], table[f"true_{name}"]
        if each.flag:
            _say_why_empty(axes, each.flag)
            continue
        # Truths on a grid are spread sideways, so that their clouds can be seen.
        levels = np.unique(true)
        gap = np.diff(levels).min() if 1 < len(levels) <= 25 else 0
        shown = true + np.random.default_rng(0).uniform(-0.2, 0.2, len(true)) * gap
        opacity = min(1, max(0.12, 12 / math.sqrt(len(table))))
        colours = np.where(flat, COLOURS[1], COLOURS[0])
        axes.scatter(shown, table[name], 7, colours, alpha=opacity, linewidths=0, rasterized=True)
        axes.axline((levels[0], levels[0]), slope=1, color="0.2", linewidth=1)
        axes.set(xlabel="true (jittered)" if gap else "true", ylabel="estimated")
        axes.set_title(f"{name}: RMSE {each.rmse:.2g}")
    if flat.any():
        mark = Line2D([], [], color=COLOURS[1], marker="o", markersize=4, linestyle="")
        label = "people whose likelihood is flat at its top: other values fit just as well"
        figure.legend([mark], [label], loc="outside lower left", frameon=False)
    sample = f", {len(table):,} shown" if len(table) < result.fits else ""
    figure.suptitle(
        f"{without_folder(result.set)}: {result.fits:,} fits by {result.method.estimator}{sample}"
    )
    return figure


@plot_style()
def plot_convergence(result: "Fit", trace: Floats) -> Figure:
    labels = [unit.participant for unit in result.participants[:MOST_PANELS]]
    figure, panels = parameter_panels(labels)
    for unit, (_, axes) in enumerate(panels):
        draw_convergence(axes, trace[unit])
    figure.axes[0].legend(frameon=False)
    first = f", first {len(labels)} of {len(trace):,}" * (len(labels) < len(trace))
    fitted = f"{result.settings.model} by {result.method.estimator}"
    figure.suptitle(f"{without_folder(result.data)}: {fitted}{first}")
    return figure


def draw_convergence(axes: Axes, trace: Floats) -> None:
    best, median = trace.T
    axes.plot(median, color=COLOURS[1], linewidth=0.8, label="median")
    axes.plot(best, color=COLOURS[0], label="best")
    # The first generations' medians can be so poor that they would flatten all else.
    depth = max(2 * (best[-1] - best[0]), 1.5 * float(np.median(best[-1] - median)), 1)
    axes.set(xlabel="generation", ylabel="log-likelihood")
    axes.set_ylim(best[-1] - depth, best[-1] + depth / 20)
    axes.ticklabel_format(axis="y", useOffset=False)


def _say_why_empty(axes: Axes, reason: str) -> None:
    axes.text(0.5, 0.5, reason, ha="center", color="0.4", transform=axes.transAxes)
    axes.set(xticks=[], yticks=[])
