"""The commands that simulate people."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import choicepower as cp
from choicepower.cli import flags, output
from choicepower.cli.sharing import takes


@takes(*flags.TRUTHS, *set(flags.MODELLING) - {"cohort", "jobs"}, reads=["problems"])
def simulate(
    problems: flags.Set,
    out: Annotated[Path, flags.table_file("the choices")],
    json: flags.Json = False,
    save_truths: Annotated[Path | None, flags.table_file("each participant's parameters")] = None,
    **settings: Any,
) -> None:
    """Write the choices of simulated people, 30 by default."""
    result = cp.simulate(problems, **settings)
    with output.shown_after(result, json):
        output.save_table(result.to_frame, out)
        output.save_table(result.truths, save_truths)


@takes(
    *flags.TRUTHS, *flags.MODELLING, *flags.LONG, "estimator", "bounds", "level", reads=["problems"]
)
def recover(
    problems: flags.Set,
    json: flags.Json = False,
    plot: flags.Plot = None,
    out: Annotated[Path | None, flags.table_file("every true and estimated value")] = None,
    **settings: Any,
) -> None:
    """Simulate people, 1,000 by default, fit them, and measure the errors."""
    result = cp.recover(problems, **settings)
    with output.shown_after(result, json):
        output.save_table(partial(result.to_frame, "fit"), out)
        output.save_plot(result.plot, plot)
