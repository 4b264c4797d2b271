"""Printing a result, and saving its tables and plots."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console, RenderableType

import choicepower as cp
from choicepower.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from choicepower.results.base import Printed, Result


def show(result: "Printed", as_json: bool) -> None:
    if as_json:
        sys.stdout.writelines(result._json_parts())
        sys.stdout.write("\n")
    else:
        display(result.__rich__())


def show_json(record: object) -> None:
    sys.stdout.write(json.dumps(record) + "\n")


def display(content: RenderableType, plain: bool = False) -> None:
    Console(highlight=False).print(content, markup=not plain, soft_wrap=plain)


def deliver(result: "Result", as_json: bool, out: Path | None, plot: Path | None) -> None:
    show(result, as_json)
    save_table(result.to_frame, out)
    save_plot(result.plot, plot)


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
