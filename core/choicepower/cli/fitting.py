"""The commands that fit a model to choices."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import choicepower as cp
from choicepower.cli import flags, output, parsing
from choicepower.cli.sharing import takes

FITTING = ("model", "option", "fix", "estimator", "bounds", "level", "unsampled", "seed", "jobs")


@takes(*FITTING, "by", "pooled", "prior", "folds", reads=["choices"])
def fit(
    choices: flags.Choices,
    json: flags.Json = False,
    plot: flags.Plot = None,
    plot_convergence: Annotated[Path | None, flags.plot_file("a genetic search's progress")] = None,
    out: Annotated[Path | None, flags.table_file("the estimates")] = None,
    save_prior: Annotated[
        Path | None, flags.table_file("draws from the population, for --prior,")
    ] = None,
    **settings: Any,
) -> None:
    """Estimate each participant's parameters from their choices."""
    result = cp.fit(choices, **settings)
    with output.shown_after(result, json):
        output.save_table(result.to_frame, out)
        output.save_plot(result.plot, plot)
        output.save_table(result.population_draws, save_prior)
        output.save_plot(result.plot_convergence, plot_convergence)


@takes(*FITTING, reads=["samples"], model="ibl")
def calibrate(
    samples: Annotated[
        list[str], Argument(metavar="SAMPLES...", help="A sampling log's files, or a set with one.")
    ],
    by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN,...", help="Groups; switch-ratio is the paper's median split."),
    ] = None,
    problems: Annotated[
        str | None, Option(metavar="SET", help="The true problems, for the maximising cells.")
    ] = None,
    runs: Annotated[
        int | None,
        Option(
            metavar="N", help="The paper's objective: the mean of this many noisy runs, 10 there."
        ),
    ] = None,
    json: flags.Json = False,
    plot: flags.Plot = None,
    out: Annotated[Path | None, flags.table_file("each group's figures")] = None,
    **settings: Any,
) -> None:
    """Fit one set of parameters to everyone's choices after sampling, and to each group's."""
    result = cp.calibrate(
        samples, by=parsing.listed("--by", by), problems=problems, runs=runs, **settings
    )
    output.deliver(result, json, out, plot)
