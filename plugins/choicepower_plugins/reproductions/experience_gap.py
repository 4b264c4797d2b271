"""Table 4 and Figure 3 of Broomell & Bhatia (2014), on a stand-in for their problems."""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

import pandas as pd

import choicepower as cp
from choicepower_plugins.reproductions import broomell_bhatia_printed as printed
from choicepower_plugins.reproductions.tables import side_by_side

if TYPE_CHECKING:
    from matplotlib.figure import Figure

STAND_IN = "66-problem stand-in"
NOTE = (
    "Table 4 and Figure 3 use a stand-in, since the paper's 75 problems are not available: the six "
    "of Hertwig et al. (2004) and the 60 estimation problems of Erev et al. (2010). Compare the "
    "pattern, not the digits."
)
DRAWS = {"described": None, "5 draws": 5, "10 draws": 10, "15 draws": 15}
TRUE_GAMMA = 0.5
OTHERS = {"alpha": 0.5, "lambda": 1, "epsilon": 1}


@cache
def stand_in() -> cp.Problems:
    sets = [cp.datasets.load(name) for name in ("hertwig-2004", "erev-2010-estimation")]
    return cp.read_problems(pd.concat(each.to_frame() for each in sets))


def table_4(running: dict[str, Any]) -> pd.DataFrame:
    def rows() -> Iterator[tuple[Any, ...]]:
        problems = stand_in()
        priors: dict[str, Any] = {"prior": {"gamma": (0.5, 1)}, "alt_prior": {"gamma": (1, 2)}}
        for place, (label, samples) in enumerate(DRAWS.items()):
            found = cp.screen(problems, samples=samples, resolution=1, **priors, **running)
            figures = {"MPD": (found.mpd, found.mpd_error)}
            figures |= {f"UPD {k}": (x.upd, x.upd_error) for k, x in found.parameters.items()}
            for measure, ours in figures.items():
                yield STAND_IN, label, measure, *ours, printed.TABLE_4[measure][place]

    return side_by_side(rows(), "set", "experience")


def gamma_estimates(people: int, running: dict[str, Any]) -> pd.DataFrame:
    problems, tables = stand_in(), []
    for label, samples in DRAWS.items():
        found = cp.recover(
            problems,
            samples=samples,
            grid={"gamma": [TRUE_GAMMA]},
            repeats=people,
            fix=OTHERS,
            bounds={"gamma": (0.1, 2)},
            **running,
        )
        tables.append(pd.DataFrame({"experience": label, "gamma": found.to_frame("fit")["gamma"]}))
    return pd.concat(tables, ignore_index=True)


def figure_3(estimates: pd.DataFrame) -> "Figure":
    import matplotlib.pyplot as plt  # Slow to import.

    with cp.plot_style():
        figure, axes = plt.subplots(figsize=(6.5, 4.2))
        axes.boxplot(
            [estimates["gamma"][estimates["experience"] == label].dropna() for label in DRAWS],
            tick_labels=list(DRAWS),
            showmeans=True,
            sym="+",
            medianprops={"color": "C0", "linewidth": 2},
            meanprops={"marker": "x", "markeredgecolor": "C1", "markeredgewidth": 2},
        )
        axes.axhline(TRUE_GAMMA, color="0.3", linestyle="--", linewidth=1)
        axes.set(ylabel="estimated gamma", xlabel="dashed: the truth; line: median; x: mean")
        axes.set_title(f"Estimates of gamma on a {STAND_IN}")
    return figure
