"""What all plots share. Imported on first use, since matplotlib is slow to load."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

# Okabe and Ito's colours stay distinct under colour blindness.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]


@contextmanager
def plot_style() -> Iterator[None]:
    settings: Any = {
        "axes.prop_cycle": cycler(color=COLOURS),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "figure.constrained_layout.use": True,
        "text.parse_math": False,  # A label with dollar signs stays text.
    }
    # rc_context would restore every setting, and so undo those by which a notebook's first figure
    # switches on the showing of all later ones.
    before: Any = {name: plt.rcParams[name] for name in settings}
    plt.rcParams.update(settings)
    try:
        yield
    finally:
        plt.rcParams.update(before)


def parameter_panels(names: Sequence[str]) -> tuple[Figure, Iterator[tuple[str, Axes]]]:
    rows = math.ceil(len(names) / 5)
    columns = math.ceil(len(names) / rows)
    figure = plt.figure(figsize=(max(3.1 * columns, 6), 0.7 + 2.9 * rows))
    panels = [figure.add_subplot(rows, columns, k, title=name) for k, name in enumerate(names, 1)]
    return figure, zip(names, panels, strict=True)
