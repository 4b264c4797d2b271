"""The plots of a fit."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from choicepower.arrays import Floats
from choicepower.output.plots import (
    COLOURS,
    Axes,
    AxesSource,
    Figure,
    Panels,
    logarithmic_axes,
    plot_style,
    say_why_empty,
)

MOST_LABELS = 8
MOST_PANELS = 15


@plot_style()
def plot_fit(
    table: pd.DataFrame,
    names: list[str],
    level: float,
    logarithmic: Collection[str],
    title: str,
    ax: AxesSource,
) -> Figure:
    panels = Panels.titled(ax, names)
    for name, axes in zip(names, panels.axes, strict=True):
        rows = table.dropna(subset=name).sort_values(name)
        if rows.empty:
            say_why_empty(axes, table[f"{name}_flags"].iloc[0])
            continue
        places = np.arange(len(rows)) + 1
        colours = np.where(rows[f"{name}_flags"] == "", *COLOURS[:2])
        axes.vlines(places, rows[f"{name}_low"], rows[f"{name}_high"], colours.tolist(), alpha=0.35)
        axes.scatter(places, rows[name], 12, colours)
        axes.set_xlabel("in order of size")
        if len(rows) <= MOST_LABELS:
            axes.set(xticks=places, xticklabels=rows["participant"], xlim=(0.5, len(rows) + 0.5))
        if name in logarithmic and (rows[name] > 0).all():
            logarithmic_axes(axes, "y")
    marks = [Line2D([], [], color=colour, marker="o", markersize=4) for colour in COLOURS[:2]]
    labels = [f"estimate and {100 * level:g}% interval", "flagged, as the printed result explains"]
    panels.legend(marks, labels, loc="outside lower left", ncols=2)
    return panels.finished(title)


@plot_style()
def plot_convergence(labels: Sequence[str], trace: Floats, title: str, ax: AxesSource) -> Figure:
    panels = Panels.titled(ax, labels[:MOST_PANELS])
    for axes, own in zip(panels.axes, trace, strict=False):
        draw_convergence(axes, own)
    panels.axes[0].legend(frameon=False)
    some = f", first {MOST_PANELS} of {len(trace):,}" * (len(trace) > MOST_PANELS)
    return panels.finished(title + some)


def draw_convergence(axes: Axes, trace: Floats) -> None:
    best, median = trace.T
    axes.plot(median, color=COLOURS[1], linewidth=0.8, label="median")
    axes.plot(best, color=COLOURS[0], label="best")
    # The first generations' medians can be so poor that they would flatten all else.
    depth = max(2 * (best[-1] - best[0]), 1.5 * float(np.median(best[-1] - median)), 1)
    axes.set(xlabel="generation", ylabel="log-likelihood")
    axes.set_ylim(best[-1] - depth, best[-1] + depth / 20)
    axes.ticklabel_format(axis="y", useOffset=False)
