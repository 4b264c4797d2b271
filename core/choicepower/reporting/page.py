"""What all reports share: one HTML page that loads nothing else, and its parts as files."""

import base64
import io
import os
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from choicepower.output import text
from choicepower.output.files import PAGE_SUFFIXES, PLOT_SUFFIXES, atomically, checked_path
from choicepower.output.plots import Figure
from choicepower.output.record import versions
from choicepower.output.result import Result
from choicepower.output.saving import save_plot, save_table

MOST_ROWS = 1000
DOTS_AN_INCH = 130


class Page(Result):
    _template: ClassVar[str]

    @property
    @abstractmethod
    def methods(self) -> str:
        """Paragraphs for a paper."""

    def to_html(self) -> str:
        """The whole page as text, with its figures embedded."""
        import jinja2  # Slow to import.

        loader = jinja2.PackageLoader("choicepower.reporting", ".")
        pages = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
        return pages.get_template(self._template).render(
            **self._content(),
            tables={
                name: {"columns": header, "data": rows}
                for name, (header, rows) in self._cells().items()
            },
            figures={name: _embedded(figure) for name, figure in self._figures()},
            most_rows=MOST_ROWS,
            methods=self.methods,
            versions=versions(),
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page to `path`, whose name ends in `.html`."""
        page = self.to_html()
        with atomically(checked_path(Path(path), PAGE_SUFFIXES)) as unfinished:
            unfinished.write_text(page, encoding="utf-8")

    def save_assets(self, folder: str | os.PathLike[str]) -> None:
        """Write each table as LaTeX and CSV, and each figure, into a `folder` that exists."""
        for name, (header, rows) in self._cells().items():
            save_table(pd.DataFrame(rows, columns=header), Path(folder, f"{name}.tex"))
        for name, table in self._numbers().items():
            save_table(table, Path(folder, f"{name}.csv"))
        for name, figure in self._figures():
            for suffix in PLOT_SUFFIXES:
                save_plot(figure, Path(folder, name + suffix))

    @abstractmethod
    def _content(self) -> Mapping[str, Any]: ...

    @abstractmethod
    def _cells(self) -> Mapping[str, text.Cells]: ...

    @abstractmethod
    def _numbers(self) -> Mapping[str, pd.DataFrame]: ...

    @abstractmethod
    def _plots(self) -> Mapping[str, Callable[[], Figure]]: ...

    def _figures(self) -> Iterator[tuple[str, Figure]]:
        """Each is closed once it has been used."""
        import matplotlib.pyplot as plt

        for name, plot in self._plots().items():
            yield name, (figure := plot())
            plt.close(figure)


def _embedded(figure: Figure) -> dict[str, Any]:
    """As a picture, in which no label can be markup."""
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=DOTS_AN_INCH)
    data = base64.b64encode(picture.getvalue()).decode()
    return {"source": f"data:image/png;base64,{data}", "inches": figure.get_figwidth()}
