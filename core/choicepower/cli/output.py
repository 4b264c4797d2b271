"""Printing a result, and saving its tables and plots."""

import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console, RenderableType

import choicepower as cp
from choicepower.errors import InputError
from choicepower.execution.files import PLOT_SUFFIXES, TABLE_SUFFIXES, checked_path
from choicepower.reading.data import Data, items

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from choicepower.results.base import Printed


def show(result: "Printed", as_json: bool) -> None:
    if as_json:
        sys.stdout.writelines(result._json_parts())
        sys.stdout.write("\n")
    else:
        display(result.__rich__())


def display(content: RenderableType, plain: bool = False) -> None:
    Console(highlight=False).print(content, markup=not plain, soft_wrap=plain)


def check_paths(
    *outputs: Path | None, plot: Path | None = None, inputs: Iterable[object] = ()
) -> None:
    """Before the work, so that a typo costs nothing and overwrites nothing that is read."""
    taken = {os.path.realpath(path) for source in inputs if source for path in _files_of(source)}
    for path in filter(None, (*outputs, plot)):
        checked_path(path, PLOT_SUFFIXES if path is plot else TABLE_SUFFIXES)
        if os.path.realpath(path) in taken or any(_same_file(path, other) for other in taken):
            raise InputError(f"{path} is already an input or an output. Choose another name.")
        taken.add(os.path.realpath(path))


def _files_of(source: object) -> list[Path]:
    data = Data.of(source)
    lists = [Path(x.partition("@")[2]) for x in items(list(data.where), ",") if "@" in x]
    with suppress(InputError):  # Reading it will say so.
        return [*data.paths, *lists]
    return []


def _same_file(path: Path, other: str) -> bool:
    """As when a file system ignores letter case."""
    return os.path.exists(other) and path.exists() and path.samefile(other)  # noqa: PTH110


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {path}: {error.strerror}.") from None


def without_a_screen() -> None:
    import matplotlib

    matplotlib.use("agg")


def save_plot(draw: Callable[[], "Figure"], path: Path | None) -> None:
    if path:
        without_a_screen()
        cp.save_plot(draw(), path)


def save_table(make: Callable[[], "pd.DataFrame"], path: Path | None) -> None:
    if path:
        cp.save_table(make(), path)
