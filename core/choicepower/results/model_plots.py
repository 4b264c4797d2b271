"""The plots that set models against each other."""

from typing import TYPE_CHECKING

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from choicepower.results.style import COLOURS, plot_style
from choicepower.results.text import without_folder

if TYPE_CHECKING:
    from choicepower.results.distinction import Distinction
    from choicepower.results.model_comparison import ModelComparison


@plot_style()
def plot_distinction(result: "Distinction") -> Figure:
    titles = {
        "chosen": f"picked by {result.select.upper()}",
        "closest": "bits to its best imitation",
        "expected": "bits to a random person",
    }
    table, labels = result.to_frame(), list(result.pairs)
    shown = [name for name in titles if table[name].notna().any()]
    side = 1.6 + 0.5 * len(labels)
    size = (1.5 + side * len(shown), side + 0.9)
    figure, (panels,) = plt.subplots(1, len(shown), figsize=size, sharey=True, squeeze=False)
    for name, axes in zip(shown, panels, strict=True):
        cells = table[name].to_numpy().reshape(len(labels), -1)
        most = 1 if name == "chosen" else cells.max() or 1
        axes.imshow(cells, cmap="Blues", vmin=0, vmax=most, aspect="auto")
        for (row, column), value in np.ndenumerate(cells):
            written = f"{value:.0%}" if name == "chosen" else f"{value:.3g}"
            colour = "white" if value > 0.6 * most else "black"
            axes.text(column, row, written, ha="center", va="center", color=colour)
        axes.set_xticks(range(len(labels)), labels, rotation=30, ha="right")
        axes.set(yticks=range(len(labels)), yticklabels=labels, title=titles[name])
        axes.spines[:].set_visible(False)
    panels[0].set_ylabel("true model")
    figure.suptitle(f"{without_folder(result.set)}: {result.problems:,} problems")
    return figure


@plot_style()
def plot_model_comparison(result: "ModelComparison") -> Figure:
    table, labels = result.to_frame(), list(result.models)
    colours = [COLOURS[k % len(COLOURS)] for k in range(len(labels))]
    figure, (sums, people) = plt.subplots(1, 2, figsize=(11, 3.8), width_ratios=[2, 3])
    errors = table["bic_excess_error"].fillna(0)
    sums.barh(range(len(labels)), table["bic_excess"], xerr=errors, color=colours)
    sums.set(yticks=range(len(labels)), yticklabels=labels, xlabel="BIC above the best model's")
    sums.invert_yaxis()
    weights = result.to_frame("participant")["bic_weight"].to_numpy().reshape(-1, len(labels))
    weights = weights[np.lexsort((-weights.max(axis=1), weights.argmax(axis=1)))]
    tops, edges = weights.cumsum(axis=1).T, np.arange(len(weights) + 1) + 0.5
    bands = [
        people.stairs(top, edges, baseline=top - own, fill=True, color=colour)
        for top, own, colour in zip(tops, weights.T, colours, strict=True)
    ]
    people.set(xlabel="participants, by their best model", ylabel="Schwarz weight", ylim=(0, 1))
    people.set_xlim(edges[0], edges[-1])
    people.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    figure.legend(bands, labels, loc="outside right center", frameon=False)
    figure.suptitle(without_folder(result.data))
    return figure
