"""Everything about one set, for a preregistration."""

import base64
import io
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rich.console import RenderableType

from choicepower.data.problems import resolve_problems
from choicepower.designing.listing import listing, listing_cells
from choicepower.designing.prune import prune
from choicepower.designing.result import Pruning
from choicepower.designing.spec import usual_people
from choicepower.limits import optional_integer
from choicepower.modelling.experiment import Experiment
from choicepower.modelling.setup import make_setup
from choicepower.output import text
from choicepower.output.files import PAGE_SUFFIXES, PLOT_SUFFIXES, atomically, checked_path
from choicepower.output.plots import AxesSource, Figure
from choicepower.output.result import Result
from choicepower.output.saving import save_plot, save_table
from choicepower.recovery.recover import MAX_FITS
from choicepower.recovery.result import Recovery
from choicepower.reporting import ReportSettings
from choicepower.reporting.methods import methods_paragraph, references
from choicepower.screening import Discriminating
from choicepower.screening.result import (
    Screening,
    discrimination_table,
    effect_table,
    on_the_set,
    precision_table,
    problem_table,
    screen_footer,
    totals,
)
from choicepower.screening.screen import screen
from choicepower.settings import Modelling
from choicepower.settings.declaration import takes

KEPT_SHARE = 0.9
"""Of the precision. It lets the errors grow by about 5%, since they go with its root."""
FEWEST_PEOPLE = 50
"""The page needs a recovery study even of a set so long that `prune` would skip it."""
MOST_ROWS = 1000
DOTS_AN_INCH = 130


@dataclass(frozen=True, eq=False, repr=False)
class Report(Result):
    """One page about a set: the result of `report`.

    Attributes:
        screening: The screen of the set.
        recovery: The recovery study that checks it.
        pruning: The shorter set that is suggested.

    Examples:
        >>> import choicepower as cp
        >>> page = cp.report("holt-laury-2002", "eu", keep=5, people=50)
        >>> page.pruning.problems, page.recovery.fits
        (5, 50)
    """

    screening: Screening
    recovery: Recovery
    pruning: Pruning
    _listing: pd.DataFrame
    _references: Mapping[str, str]

    def to_frame(self) -> pd.DataFrame:
        """The screen's row for each parameter."""
        return self.screening.to_frame()

    def to_dict(self) -> dict[str, Any]:
        parts = {name: part.to_dict() for name, part in self._parts().items()}
        return {**parts, "methods": self.methods}

    def plot(self, *, ax: AxesSource = None) -> Figure:
        """The three panels of the screen.

        Args:
            ax: Axes of your own to draw on, one for each panel. By default it makes a figure.

        Returns:
            The matplotlib figure.
        """
        return self.screening.plot(ax=ax)

    @property
    def methods(self) -> str:
        """A paragraph for a paper."""
        return methods_paragraph(self.screening, self.recovery, self.pruning, self._references)

    def to_html(self) -> str:
        """The whole page as text, with its figures embedded."""
        import jinja2  # Slow to import.

        loader = jinja2.PackageLoader("choicepower.reporting", ".")
        pages = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
        screening, tables = self.screening, self._printed_tables()
        return pages.get_template("report.html").render(
            **self._parts(),
            findings=list(on_the_set(screening)),
            totals=totals(screening),
            tables={name: table.to_dict("split") for name, table in tables.items()},
            most_rows=MOST_ROWS,
            figures={name: _embedded(figure) for name, figure in self._figures()},
            notes=list(dict.fromkeys([*screening.notes, *self.recovery.notes])),
            settings=screen_footer(screening).plain.strip().splitlines(),
            methods=self.methods,
            references=references(screening, self._references),
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page to `path`, whose name ends in `.html`."""
        page = self.to_html()
        with atomically(checked_path(Path(path), PAGE_SUFFIXES)) as unfinished:
            unfinished.write_text(page, encoding="utf-8")

    def save_assets(self, folder: str | os.PathLike[str]) -> None:
        """Write each table as LaTeX and CSV, and each figure, into a `folder` that exists."""
        for name, table in self._printed_tables().items():
            save_table(table, Path(folder, f"{name}.tex"))
        for name, table in self._numbers().items():
            save_table(table, Path(folder, f"{name}.csv"))
        for name, figure in self._figures():
            for suffix in PLOT_SUFFIXES:
                save_plot(figure, Path(folder, name + suffix))

    def __rich__(self) -> RenderableType:
        return self.screening.__rich__()

    def _parts(self) -> dict[str, Result]:
        return {"screening": self.screening, "recovery": self.recovery, "pruning": self.pruning}

    def _figures(self) -> Iterator[tuple[str, Figure]]:
        """Each is closed once it has been used."""
        import matplotlib.pyplot as plt

        for name, part in self._parts().items():
            figure = part.plot()
            yield name, figure
            plt.close(figure)

    def _numbers(self) -> dict[str, pd.DataFrame]:
        return {
            "screening": self.screening.to_frame(),
            "contributions": self.screening.to_frame("problem"),
            "recovery": self.recovery.to_frame(),
            "kept": self.pruning.to_frame(),
            "dropped": self.pruning.to_frame("dropped"),
        }

    def _printed_tables(self) -> dict[str, pd.DataFrame]:
        tables = {
            "precision": precision_table(self.screening),
            "effects": effect_table(self.screening),
            "discrimination": discrimination_table(self.screening),
            "recovery": self.recovery.table(),
            "pruning": self.pruning.error_table(0),
            "contributions": self._contributions(),
            "problems": listing_cells(self._listing),
        }
        return {name: pd.DataFrame(rows, columns=header) for name, (header, rows) in tables.items()}

    def _contributions(self) -> text.Cells:
        header, rows = problem_table(self.screening, MOST_ROWS)
        dropped = self.pruning.to_frame("dropped")
        reasons = dict(zip(dropped["problem"], dropped["reason"], strict=True))
        kept = set(self.pruning.kept)
        advice = ["keep" if row[0] in kept else f"drop: {reasons[row[0]]}" for row in rows]
        return [*header, "suggestion"], [[*row, x] for row, x in zip(rows, advice, strict=True)]


def _embedded(figure: Figure) -> dict[str, Any]:
    """As a picture, in which no label can be markup."""
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=DOTS_AN_INCH)
    data = base64.b64encode(picture.getvalue()).decode()
    return {"source": f"data:image/png;base64,{data}", "inches": figure.get_figwidth()}


@takes(ReportSettings)
def report(settings: ReportSettings) -> Report:
    """Screen a set, check it by a recovery study, and suggest a shorter one.

    Returns:
        A `Report`. Its `save` writes the page.

    Examples:
        >>> import choicepower as cp
        >>> page = cp.report("holt-laury-2002", "eu", people=50)
        >>> page.methods.split(" recover ")[0]
        'We assessed how well 10 decision problems'
    """
    setup, shared = make_setup(settings.model, settings), vars(settings.only(Modelling))
    setup.require_free(())
    whole = resolve_problems(settings.problems, setup.described_kind)
    # The page may go to a blind review.
    whole = replace(whole, name=text.without_folder(whole.name))
    people = optional_integer("people", settings.people, 2, MAX_FITS)
    people = people or max(usual_people(whole, setup), FEWEST_PEOPLE)
    screening = screen(whole, setup.requested, **shared, **vars(settings.only(Discriminating)))
    keep, share = settings.keep, KEPT_SHARE if settings.keep is None else None
    pruning = prune(whole, setup.requested, keep=keep, target_share=share, people=people, **shared)
    first = whole.take(np.arange(min(len(whole), MOST_ROWS)))
    listed = listing(Experiment.of(setup, whole).setup, first)
    return Report(screening, pruning.before[0], pruning, listed, setup.form.references)
