"""Printing a result, and saving its plot."""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console, RenderableType

from choicepower.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from choicepower.results.base import Result

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def show(result: "Result", as_json: bool) -> None:
    if as_json:
        sys.stdout.write(json.dumps(result.to_dict(), allow_nan=False) + "\n")
    else:
        display(result.__rich__())


def display(content: RenderableType) -> None:
    Console(highlight=False).print(content)


def check_plot_path(path: Path | None) -> None:
    """Before the work, so that a typo costs nothing."""
    if path and path.suffix.lower() not in PLOT_SUFFIXES:
        raise InputError(f"Cannot plot to {path}. End its name in {', '.join(PLOT_SUFFIXES)}.")
    if path and not path.parent.is_dir():
        raise InputError(f"Cannot plot to {path}: the folder {path.parent} does not exist.")


def save_plot(draw: Callable[[], "Figure"], path: Path | None) -> None:
    if path is None:
        return
    import matplotlib

    matplotlib.use("agg")
    unfinished = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        draw().savefig(unfinished, format=path.suffix[1:].lower(), dpi=150)
        unfinished.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        unfinished.unlink(missing_ok=True)
