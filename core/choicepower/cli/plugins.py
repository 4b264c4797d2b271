"""The commands for plugins and their authors."""

from typing import Annotated, Any, Literal

from typer import Argument, Exit, Option

import choicepower as cp
from choicepower.cli import flags, output
from choicepower.cli.sharing import takes


def plugins(json: flags.Json = False) -> None:
    """List the installed models and other plugins, and any that failed to load."""
    output.show(cp.plugins(), json)


def sets(json: flags.Json = False) -> None:
    """List the decision sets that can be named in place of a file."""
    from choicepower.results.text import table

    if json:
        output.show_json(cp.datasets.available())
    else:
        output.display(table(["set", "what it is"], cp.datasets.available().items()))


@takes("option", "prior", "seed")
def check(
    plugin: Annotated[str, Argument(metavar="MODEL", help="A name, or FILE.py:NAME.")],
    sort: Annotated[
        Literal["model", "estimator", "prior", "sampler"],
        Option(help="What it is. A prior is written as in --prior, without its name."),
    ] = "model",
    problems: Annotated[
        str | None, Option(metavar="SET", help="For a model of some problems only: try these.")
    ] = None,
    examples: Annotated[
        int | None, Option(metavar="N", help="How many to try; 60 for a model.")
    ] = None,
    json: flags.Json = False,
    **shared: Any,
) -> None:
    """Try to break a model's contract. The exit status is 1 if a check fails."""
    settings = {"seed": shared["seed"]} | ({} if examples is None else {"examples": examples})
    if sort == "model":
        settings |= {**shared, "problems": problems}
    elif problems or shared["option"] or any(shared["prior"]):
        raise cp.InputError("--problems, --option and --prior are for models. Leave them out.")
    result: cp.Checked = getattr(cp, f"check_{sort}")(plugin, **settings)
    output.show(result, json)
    raise Exit(0 if result.passed else 1)
