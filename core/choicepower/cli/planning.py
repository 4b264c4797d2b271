"""The commands that plan an experiment around a set."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import choicepower as cp
from choicepower.cli import flags, output, parsing
from choicepower.cli.sharing import takes


@takes(*flags.MODELLING, "weight", reads=["problems"])
def split(
    problems: flags.Set,
    blocks: Annotated[int, Option(metavar="N", help="How many blocks.")] = 2,
    json: flags.Json = False,
    plot: flags.Plot = None,
    out: Annotated[Path | None, flags.table_file("the set, with a column block,")] = None,
    **settings: Any,
) -> None:
    """Split a set into equally informative blocks, as for a test and retest."""
    output.deliver(cp.split(problems, blocks=blocks, **settings), json, out, plot)


@takes(*flags.MODELLING, reads=["first", "second"])
def equate(
    first: flags.Set,
    second: Annotated[str, Argument(metavar="OTHER", help="The other set.")],
    on: Annotated[str, Option(metavar="NAME", help="The parameter.")],
    criterion: Annotated[
        str, Option(metavar="NAME", help="upd, effect (for d') or spread.")
    ] = "upd",
    json: flags.Json = False,
    plot: flags.Plot = None,
    out: Annotated[Path | None, flags.table_file("what is left of the stronger set")] = None,
    **settings: Any,
) -> None:
    """Cut the stronger of two sets down until both reveal a parameter equally well."""
    result = cp.equate(first, second, on=on, criterion=criterion, **settings)
    output.deliver(result, json, out, plot)


@takes("seed", reads=["problems"])
def shuffle(
    problems: flags.Set,
    out: Annotated[Path, flags.table_file("the shuffled set")],
    people: Annotated[
        int | None, Option(metavar="N", help="An order for each of this many people.")
    ] = None,
    model: flags.KindsModel = None,
    json: flags.Json = False,
    **settings: Any,
) -> None:
    """Write a set with its order and its sides shuffled."""
    table = cp.shuffle(problems, model=model, people=people, **settings)
    output.save_table(lambda: table, out)
    reading, seed = table.attrs["reading"], settings["seed"]
    if json:
        output.show_json({"rows": len(table), "seed": seed, "reading": reading})
    else:
        done = f"Wrote {len(table):,} rows to {out}, shuffled with seed {seed}."
        output.display("\n".join([*reading, done]), plain=True)


@takes(*set(flags.MODELLING) - {"cohort"}, *flags.LONG, "estimator", "bounds", reads=["problems"])
def power(
    problems: flags.Set,
    difference: Annotated[
        list[str], Option(metavar="NAME=VALUE", help="How much the two groups differ.")
    ],
    keep: Annotated[
        list[int] | None, Option(metavar="N", help="A length; by default a quarter, half and all.")
    ] = None,
    people: Annotated[
        list[int] | None, Option(metavar="N", help="Also give the power with this many a group.")
    ] = None,
    target: Annotated[float, Option(metavar="X", help="The power wanted.")] = 0.8,
    significance: Annotated[float, Option(metavar="X", help="Of the two-sided test.")] = 0.05,
    simulated: Annotated[int, Option(metavar="N", help="People simulated in each group.")] = 4000,
    json: flags.Json = False,
    plot: flags.Plot = None,
    out: Annotated[Path | None, flags.table_file("the power at each length and group size")] = None,
    **settings: Any,
) -> None:
    """Find how many people and problems it takes to detect a difference between two groups."""
    result = cp.power(
        problems,
        difference=parsing.numbers("--difference", difference),
        keep=keep or None,
        people=people or (),
        target=target,
        significance=significance,
        simulated=simulated,
        **settings,
    )
    output.deliver(result, json, out, plot)
