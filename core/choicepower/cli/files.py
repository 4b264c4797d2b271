"""The commands that hand back files: a table in our own format, a report, and a paper's results."""

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

import choicepower as cp
from choicepower.cli import flags, output, parsing
from choicepower.cli.sharing import takes
from choicepower.execution.files import PAGE_SUFFIXES, PLOT_SUFFIXES

ASSETS = [
    *(f"{x}.csv" for x in ("screening", "contributions", "recovery", "kept", "dropped")),
    *(
        f"{x}.tex"
        for x in ("precision", "discrimination", "recovery", "pruning", "contributions", "problems")
    ),
    *(x + suffix for x in ("screening", "recovery", "pruning") for suffix in PLOT_SUFFIXES),
]


@takes(reads=["files"])
def convert(
    files: Annotated[list[str], Argument(metavar="FILE...", help="Or a folder, or a pattern.")],
    to: Annotated[
        Literal["problems", "choices", "samples"] | None,
        Option(help="By default whichever the files hold."),
    ] = None,
    model: flags.KindsModel = None,
    json: flags.Json = False,
    out: Annotated[Path | None, flags.table_file("it")] = None,
) -> None:
    """Show how files are read, and write them in our own format."""
    result = cp.convert(files, to=to, model=model)
    with output.shown_after(result, json):
        output.save_table(result.to_frame, out)


def _assets(given: Mapping[str, Any]) -> list[Path]:
    return [given["assets"] / name for name in ASSETS if given["assets"]]


@takes(*flags.MODELLING, *flags.DISCRIMINATING, reads=["problems"], also_writes=_assets)
def report(
    problems: flags.Set,
    keep: Annotated[
        int | None, Option(metavar="N", help="By default the fewest with 90% of the precision.")
    ] = None,
    people: Annotated[int | None, Option(metavar="N", help="In each recovery study.")] = None,
    json: flags.Json = False,
    out: Annotated[Path, flags.output_file("The page.", PAGE_SUFFIXES)] = Path("report.html"),
    assets: Annotated[Path | None, flags.output_folder("Also save each table and figure.")] = None,
    **settings: Any,
) -> None:
    """Write one HTML page on a set, to attach to a preregistration."""
    if assets:
        output.make_folder(assets, _assets({"assets": assets}))
    result = cp.report(problems, keep=keep, people=people, **settings)
    output.without_a_screen()
    with output.shown_after(result, json):
        result.save(out)
        if assets:
            result.save_assets(assets)
    if not json:
        output.display(f"\nWrote {out}.", plain=True)


@takes("seed", "jobs")
def reproduce(
    paper: Annotated[
        str, Argument(metavar="PAPER", help="broomell-bhatia, sharma-dutt, or a plugin's.")
    ],
    option: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="The paper's own, such as stott=FILE.")
    ] = None,
    json: flags.Json = False,
    out: Annotated[Path | None, flags.output_folder("Save every table and figure.")] = None,
    **settings: Any,
) -> None:
    """Compute a paper's tables and figures, beside its printed values."""
    if out:
        output.make_folder(out)
    result = cp.reproduce(paper, option=parsing.pairs("--option", option), **settings)
    with output.shown_after(result, json):
        if out:
            for name in result.tables:
                output.save_table(partial(result.to_frame, name), out / f"{_file_name(name)}.csv")
            for name in result.figures:
                output.save_plot(partial(result.plot, name), out / f"{_file_name(name)}.png")
    if not (out or json):
        output.display("\nTo save the tables and figures, add --out FOLDER.")


def _file_name(title: str) -> str:
    return "-".join(re.findall(r"\w+", title.lower()))
