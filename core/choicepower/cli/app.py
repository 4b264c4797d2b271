"""The commands. Each reaches the library through its lazy names, so `--help` loads none of it."""

import atexit
import gc
import io
import sys
import warnings
from collections import Counter
from typing import Any

import typer
from typer.core import TyperCommand, TyperOption

import choicepower as cp
from choicepower.cli import (
    files,
    fitting,
    models,
    planning,
    plugins,
    screening,
    selecting,
    simulating,
)
from choicepower.errors import printable
from choicepower.execution.allocator import keep_freed_memory


class Command(TyperCommand):
    """A flag that takes one value is refused a second, which would silently replace the first."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for flag, count in Counter(given).items():
            if isinstance(flag, TyperOption) and count > 1 and not (flag.multiple or flag.is_flag):
                raise cp.InputError(
                    f"{flag.opts[0]} is given {count} times, but takes one value. Keep one."
                )
        return super().parse_args(ctx, args)


app = typer.Typer(
    help="How well can these decision problems recover a choice model's parameters?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


for command in (
    screening.screen,
    screening.compare,
    files.report,
    models.distinguish,
    selecting.prune,
    selecting.design,
    planning.split,
    planning.equate,
    planning.shuffle,
    planning.power,
    fitting.fit,
    models.compare_models,
    fitting.calibrate,
    simulating.simulate,
    simulating.recover,
    files.reproduce,
    files.convert,
    plugins.sets,
    plugins.plugins,
    plugins.check,
):
    app.command(cls=Command)(command)


def _plain_warning(message: Warning | str, *_: object, **__: object) -> str:
    return printable(f"Warning: {message}\n")


def main() -> None:
    # Searching the imports' objects for cycles, as they load and again at exit, takes 0.3 s.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    keep_freed_memory()
    warnings.formatwarning = _plain_warning
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A pipe may not take every character.
    try:
        app(prog_name="choicepower")
    except cp.ChoicePowerError as error:
        sys.exit(f"Error: {error}")
