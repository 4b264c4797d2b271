"""Printing a result, and saving its files without overwriting an input."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console, RenderableType

import choicepower as cp
from choicepower.data.source import Data, items
from choicepower.errors import ChoicePowerError, InputError, printable
from choicepower.output.files import PLOT_SUFFIXES
from choicepower.output.text import Printable

if TYPE_CHECKING:
    from choicepower.output.result import Printed


def show(result: Printed, as_json: bool) -> None:
    if as_json:
        sys.stdout.writelines(result._json_parts())
        sys.stdout.write("\n")
    else:
        display(result.__rich__())


def display(content: RenderableType, plain: bool = False) -> None:
    if plain:
        sys.stdout.write(printable(str(content).replace("\r\n", "\n")) + "\n")
    else:
        Console(highlight=False).print(Printable(content), crop=False)


@contextmanager
def shown_after(result: Printed, as_json: bool) -> Iterator[None]:
    """Files come first, since a reader such as `head` may end the command while it prints. The
    result is printed even if one of them fails."""
    try:
        yield
    except ChoicePowerError:
        show(result, as_json)
        raise
    show(result, as_json)


def deliver(result: Printed, as_json: bool, *files: tuple[Path | None, Callable[[], Any]]) -> None:
    with shown_after(result, as_json):
        save_files(*files)


def save_files(*files: tuple[Path | None, Callable[[], Any]]) -> None:
    """Each file is a path, if one was given, and what makes its table or figure."""
    for path, make in files:
        if path and path.suffix.lower() in PLOT_SUFFIXES:
            without_a_screen()
            cp.save_plot(make(), path)
        elif path:
            cp.save_table(make(), path)


def without_a_screen() -> None:
    import matplotlib

    matplotlib.use("agg")


def require_distinct(outputs: Iterable[Path], inputs: Iterable[object]) -> None:
    taken = {os.path.realpath(path) for source in inputs if source for path in _files_of(source)}
    for path in outputs:
        if os.path.realpath(path) in taken or any(_same_file(path, other) for other in taken):
            raise InputError(f"{path} is already an input or an output. Choose another name.")
        taken.add(os.path.realpath(path))


def _files_of(source: object) -> list[Path]:
    from choicepower.data.combining import is_registered

    data = Data.of(source)
    lists = [Path(x.partition("@")[2]) for x in items(list(data.where), ",") if "@" in x]
    with suppress(InputError):  # Reading it will say so.
        return lists if is_registered(data.source) else [*data.paths, *lists]
    return []


def _same_file(path: Path, other: str) -> bool:
    """As when a file system ignores letter case."""
    return os.path.exists(other) and path.exists() and path.samefile(other)  # noqa: PTH110
