"""Printing a result, and saving its tables and plots."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console, RenderableType

import choicepower as cp
from choicepower.errors import ChoicePowerError, InputError, printable
from choicepower.execution.files import require_writable
from choicepower.terminal import Printable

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
    if plain:
        sys.stdout.write(printable(str(content).replace("\r\n", "\n")) + "\n")
    else:
        Console(highlight=False).print(Printable(content))


@contextmanager
def shown_after(result: "Printed", as_json: bool) -> Iterator[None]:
    """Files come first, since a reader such as `head` may end the command while it prints. The
    result is printed even if one of them fails."""
    try:
        yield
    except ChoicePowerError:
        show(result, as_json)
        raise
    show(result, as_json)


def deliver(result: "Result", as_json: bool, out: Path | None, plot: Path | None) -> None:
    with shown_after(result, as_json):
        save_table(result.to_frame, out)
        save_plot(result.plot, plot)


def make_folder(path: Path, files: Iterable[Path] = ()) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {path}: {error.strerror}.") from None
    for file in (path / "any-file", *files):
        require_writable(file)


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
