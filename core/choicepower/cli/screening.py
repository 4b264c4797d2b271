"""The commands that measure discrimination."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

import choicepower as cp
from choicepower.cli import flags, output, parsing
from choicepower.cli.sharing import takes


@takes(*flags.MODELLING, *flags.DISCRIMINATING, *flags.LONG, reads=["problems"])
def screen(
    problems: flags.Set,
    subset: Annotated[
        list[str] | None, Option(metavar="NAME,NAME", help="Also give these parameters' MPD.")
    ] = None,
    per_problem: Annotated[
        bool, Option("--per-problem", help="Also print each problem's MPD and UPD.")
    ] = False,
    json: flags.Json = False,
    plot: flags.Plot = None,
    out: Annotated[Path | None, flags.table_file("the table")] = None,
    **settings: Any,
) -> None:
    """Say which parameters a decision set recovers well, poorly or not at all."""
    result = cp.screen(problems, subset=subset or (), **settings)
    with output.shown_after(result, json):
        output.save_table(partial(result.to_frame, "problem" if per_problem else "parameter"), out)
        output.save_plot(result.plot, plot)
    if per_problem and not json:
        output.display(result.problem_listing())


@takes(*flags.MODELLING, *flags.DISCRIMINATING, reads=["sets"], separately=True)
def compare(
    sets: Annotated[list[str], Argument(metavar="SET...", help=flags.SET_HELP)],
    equate: Annotated[
        float | None, Option(metavar="X", help="Rescale each set so that its largest outcome is X.")
    ] = None,
    scale: Annotated[
        str, Option(metavar="VALUES", help="Multiply outcomes by each of A,B,C or LOW:HIGH:COUNT.")
    ] = "1",
    sweep: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUES", help="Hold a parameter at each value: epsilon=0.5,1,2."),
    ] = None,
    measure: Annotated[
        Literal["mpd", "upd"] | None,
        Option(help="What to plot; by default MPD if a parameter is swept, else UPD."),
    ] = None,
    json: flags.Json = False,
    plot: flags.Plot = None,
    out: Annotated[Path | None, flags.table_file("the table")] = None,
    **settings: Any,
) -> None:
    """Put several sets side by side, or sweep their outcome scale and a parameter."""
    scales, grid = parsing.values("--scale", scale), parsing.sweeps("--sweep", sweep)
    result = cp.compare(sets, equate=equate, scale=scales, sweep=grid, **settings)
    with output.shown_after(result, json):
        output.save_table(result.to_frame, out)
        output.save_plot(partial(result.plot, measure), plot)
