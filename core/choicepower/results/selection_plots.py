"""The plots of pruned and designed sets, power studies and adaptive sessions."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from choicepower.interfaces.arrays import Floats
from choicepower.results.style import COLOURS, parameter_panels, plot_style
from choicepower.results.text import without_folder

if TYPE_CHECKING:
    from choicepower.results.posterior import PersonPosterior
    from choicepower.results.power import Power
    from choicepower.results.recovery import Recovery
    from choicepower.results.selection import Selection

LONG = 500


@plot_style()
def plot_selection(result: "Selection", studies: Mapping[str, "Recovery"]) -> Figure:
    panels = 1 + bool(studies)
    figure, ((axes, *others),) = plt.subplots(1, panels, figsize=(5.5 * panels, 4), squeeze=False)
    curve = result.to_frame("curve").set_index("length").drop(columns="mean")
    lines = axes.plot(curve)
    axes.axvline(result.problems, color="0.3", linestyle=":", linewidth=1)
    axes.set(xlabel="problems, from the most useful", ylim=(0, 1.02))
    axes.set_ylabel("prior spread left (normal approximation)")
    if curve.index[-1] > LONG:
        axes.set(xscale="log", xlim=(1, None))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(lines, curve.columns, frameon=False, loc="lower left")
    for axes in others:
        _errors(axes, studies)
    figure.suptitle(
        f"{without_folder(result.set)}: {result.problems:,} problems for {result.settings.model}"
    )
    return figure


def _errors(axes: Axes, studies: Mapping[str, "Recovery"]) -> None:
    width = 0.8 / len(studies)
    for place, (label, study) in enumerate(studies.items()):
        table = study.to_frame()
        ranges = [high - low for low, high in study.method.bounds.values()]
        places = table.index + (place + 0.5) * width - 0.4
        colour = "0.7" if place < len(studies) - 1 else "0.3"
        errors = table["rmse_error"].fillna(0) / ranges
        axes.bar(
            places, table["rmse"].fillna(0) / ranges, width, yerr=errors, color=colour, label=label
        )
        for x, flag in zip(places, table["flag"].fillna(""), strict=True):
            axes.text(x, 0.005, flag, rotation=90, ha="center", va="bottom", color="0.4")
    axes.set(
        xticks=table.index, xticklabels=table["parameter"], ylabel="RMSE of fits over the range"
    )
    axes.legend(frameon=False)


@plot_style()
def plot_power(result: "Power") -> Figure:
    figure, axes = plt.subplots(figsize=(6.5, 4.2))
    ((name, shift),) = result.difference.items()
    table = result.to_frame()
    for each, (_, rows) in zip(
        result.lengths, table.groupby("problems", dropna=False), strict=True
    ):
        (line,) = axes.plot(rows["people"], rows["power"], label=f"{each.problems} problems")
        if not each.problems:
            line.set(label="known exactly", color="0.5", linestyle="--")
    axes.axhline(result.target, color="0.3", linestyle=":", linewidth=1)
    axes.set(xscale="log", xlabel="people in each group", ylabel="power", ylim=(0, 1.02))
    axes.set_xlim(
        table["people"].min(), 1.2 * table["people"].where(table["power"] < 0.99, 10).max()
    )
    axes.xaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_title(f"{without_folder(result.set)}: a difference of {shift:g} in {name}")
    axes.legend(frameon=False)
    return figure


@plot_style()
def plot_posterior(result: "PersonPosterior", values: Floats, weights: Floats) -> Figure:
    figure, panels = parameter_panels(list(result.parameters))
    for (name, axes), own in zip(panels, values, strict=True):
        ends = np.quantile(own, [0.001, 0.999], weights=weights, method="inverted_cdf")
        axes.hist(own, 30, range=tuple(ends), weights=weights, color=COLOURS[0])
        axes.axvline(result.parameters[name].mean, color=COLOURS[1])
        axes.set_yticks([])
    figure.suptitle(f"Posterior and its mean after {result.trials - result.missed} answers")
    return figure
