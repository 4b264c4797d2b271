"""The commands that choose problems."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import choicepower as cp
from choicepower.cli import flags, output, parsing
from choicepower.cli.sharing import takes

People = Annotated[
    int | None, Option(metavar="N", help="For the recovery study that checks the set; 0 skips it.")
]


def _target(help: str, metavar: str) -> Any:
    return Option(help=help, metavar=metavar, rich_help_panel="How many")


def _constraint(help: str, metavar: str | None, *names: str) -> Any:
    return Option(*names, help=help, metavar=metavar, rich_help_panel="Constraints")


@takes(*flags.CRITERION, *flags.MODELLING, "delta", reads=["problems"])
def prune(
    problems: flags.Set,
    keep: Annotated[int | None, _target("Keep this many problems.", "N")] = None,
    target_d_prime: Annotated[
        list[str] | None, _target("Or the fewest with this d'.", "NAME=VALUE")
    ] = None,
    target_error: Annotated[
        list[str] | None, _target("Or with this expected error.", "NAME=VALUE")
    ] = None,
    target_share: Annotated[
        float | None, _target("Or with this share of the precision.", "X")
    ] = None,
    threshold: Annotated[float | None, _target("Or all that gain this much alone.", "X")] = None,
    people: People = None,
    json: flags.Json = False,
    plot: flags.Plot = None,
    out: Annotated[Path | None, flags.table_file("the kept problems")] = None,
    save_dropped: Annotated[Path | None, flags.table_file("why each problem went")] = None,
    **settings: Any,
) -> None:
    """Keep the problems that together tell the most."""
    result = cp.prune(
        problems,
        keep=keep,
        target_d_prime=parsing.numbers("--target-d-prime", target_d_prime),
        target_error=parsing.numbers("--target-error", target_error),
        target_share=target_share,
        threshold=threshold,
        people=people,
        **settings,
    )
    with output.shown_after(result, json):
        output.save_table(result.to_frame, out)
        output.save_table(partial(result.to_frame, "dropped"), save_dropped)
        output.save_plot(result.plot, plot)


@takes(*flags.CRITERION, *flags.MODELLING, reads=["pool"])
def design(
    size: Annotated[int, Option(help="How many problems.", metavar="N")],
    outcomes: Annotated[
        str | None, _constraint("Their range: --outcomes=-100:100.", "LOW:HIGH")
    ] = None,
    outcome_step: Annotated[float | None, _constraint("By default 1.", "X")] = None,
    probability_step: Annotated[float | None, _constraint("By default 0.01.", "X")] = None,
    branches: Annotated[int | None, _constraint("Outcomes an option; by default 2.", "N")] = None,
    quota: Annotated[
        list[str] | None, _constraint("Of gain, loss or mixed problems.", "SORT=N")
    ] = None,
    sure: Annotated[bool, _constraint("One option is a sure amount.", None, "--sure")] = False,
    max_payout: Annotated[
        float | None, _constraint("The most an option may pay on average.", "X")
    ] = None,
    allow_dominated: Annotated[
        bool, _constraint("Allow a dominated option.", None, "--allow-dominated")
    ] = False,
    constraint: Annotated[
        list[str] | None,
        _constraint(
            "Any other of the model's kind of problem: options=3, delay=0:180:7.", "KEY=VALUE"
        ),
    ] = None,
    pool: Annotated[str | None, _constraint("Choose among these problems.", "SET")] = None,
    filter: Annotated[list[str] | None, _constraint("Such as 'a_p1 >= 0.1'.", "CONDITION")] = None,
    people: People = None,
    effort: Annotated[float, Option(metavar="X", help="Multiplies the search.")] = 1.0,
    json: flags.Json = False,
    plot: flags.Plot = None,
    out: Annotated[Path | None, flags.table_file("the problems")] = None,
    **settings: Any,
) -> None:
    """Design a new set. `split`, `equate` and `shuffle` then arrange it."""
    constraints: dict[str, Any] = {
        "outcomes": outcomes,
        "outcome_step": outcome_step,
        "probability_step": probability_step,
        "branches": branches,
        "sure": sure or None,
        "max_payout": max_payout,
        "allow_dominated": allow_dominated or None,
    }
    result = cp.design(
        size,
        constraint=parsing.pairs("--constraint", constraint),
        quota=parsing.numbers("--quota", quota),
        pool=pool,
        filter=parsing.all_of(filter),
        people=people,
        effort=effort,
        **{name: value for name, value in constraints.items() if value is not None},
        **settings,
    )
    output.deliver(result, json, out, plot)
    if not (out or json):
        output.display("\n" + result.to_frame().convert_dtypes().to_csv(index=False), plain=True)
