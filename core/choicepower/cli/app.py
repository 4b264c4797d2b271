"""The commands. Each reaches the library through its lazy names, so `--help` loads none of it."""

import atexit
import gc
import io
import sys

import typer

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
    app.command()(command)


def main() -> None:
    # Searching the imports' objects for cycles, as they load and again at exit, takes 0.3 s.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A pipe may not take every character.
    try:
        app(prog_name="choicepower")
    except cp.ChoicePowerError as error:
        sys.exit(f"Error: {error}")
