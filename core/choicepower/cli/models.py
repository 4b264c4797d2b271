"""The commands that set models against each other."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

import choicepower as cp
from choicepower.cli import flags, output, parsing
from choicepower.cli.sharing import takes


@takes(*flags.SAMPLING, *flags.LONG, "scale", "floor", "seed", "jobs", reads=["problems"])
def distinguish(
    problems: flags.Set,
    model: Annotated[
        list[str],
        Option(
            metavar="MODEL; PRIOR...",
            help="At least twice. It may go on with priors: 'cpt:weighting=linear; lambda=0.5:3'.",
        ),
    ],
    people: Annotated[
        int, Option(metavar="N", help="Simulated from each model; 0 skips the fits.")
    ] = 200,
    select: Annotated[Literal["bic", "aic"], Option(help="What picks a model.")] = "bic",
    json: flags.Json = False,
    plot: flags.Plot = None,
    out: Annotated[Path | None, flags.table_file("the figures of each pair of models")] = None,
    **settings: Any,
) -> None:
    """Say whether a set can tell models apart: their divergence, and a confusion matrix."""
    models = parsing.rivals("--model", model)
    result = cp.distinguish(problems, models, people=people, select=select, **settings)
    output.deliver(result, json, out, plot)


@takes("by", "pooled", "estimator", "folds", "unsampled", "seed", "jobs", reads=["choices"])
def compare_models(
    choices: flags.Choices,
    model: Annotated[
        list[str],
        Option(
            metavar="MODEL; LIMIT...",
            help="At least twice. It may go on with values and bounds: 'cpt; lambda=1; alpha=0:1'.",
        ),
    ],
    json: flags.Json = False,
    plot: flags.Plot = None,
    out: Annotated[Path | None, flags.table_file("each participant's figures")] = None,
    **settings: Any,
) -> None:
    """Fit several models to the same choices, and rank them."""
    result = cp.compare_models(choices, parsing.limited_models("--model", model), **settings)
    with output.shown_after(result, json):
        output.save_table(partial(result.to_frame, "participant"), out)
        output.save_plot(result.plot, plot)
