"""Giving a command the shared flags."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from typer import Option

from choicepower.cli import flags
from choicepower.cli.parsing import rival_parts
from choicepower.cli.paths import require_distinct
from choicepower.reading.data import Data

Command: TypeAlias = Callable[..., None]


def takes(
    *shared: str,
    reads: Sequence[str] = (),
    separately: bool = False,
    also_writes: Callable[[Mapping[str, Any]], Iterable[Path]] = lambda _: (),
    **defaults: object,
) -> Callable[[Command], Command]:
    """The `shared` flags arrive parsed, as the command's `**settings`. Any `Path` is an output.

    Args:
        reads: Arguments that arrive as `Data` if a reading flag is given. Several files are one
            source, unless they are read `separately`.
        also_writes: The files that it puts in a folder.
        defaults: Where the command's differ from the flags'.
    """

    def decorate(command: Command) -> Command:
        own = [x for x in signature(command).parameters.values() if x.kind != x.VAR_KEYWORD]
        names = {*shared, *(flags.READING if reads else ())} - {x.name for x in own}
        added = {
            name: (panel, flag)
            for panel, group in flags.PANELS.items()
            for name, flag in group.items()
            if name in names
        }

        @wraps(command)
        def with_flags(**given: Any) -> None:
            how = {name: x for name in flags.READING if (x := given.pop(name, None))}
            for name in reads:
                given[name] = _sources(given[name], how, separately)
            outputs = [*(x for x in given.values() if isinstance(x, Path)), *also_writes(given)]
            require_distinct(outputs, _inputs(given, reads, separately))
            for name, (_, flag) in added.items():
                if name in given:
                    given[name] = flag.parse(_typed(name), given[name])
            command(**given, **({"progress": True} if "jobs" in shared else {}))

        more = [_parameter(name, *each, defaults) for name, each in added.items()]
        # In the help, the flags of the output come last.
        place = next((k for k, x in enumerate(own) if x.name == "json"), len(own))
        parameters = [x.replace(kind=x.KEYWORD_ONLY) for x in (*own[:place], *more, *own[place:])]
        vars(with_flags)["__signature__"] = signature(command).replace(parameters=parameters)
        with_flags.__annotations__ = {x.name: x.annotation for x in parameters}
        return with_flags

    return decorate


def _parameter(name: str, panel: str, flag: flags.Flag, defaults: Mapping[str, Any]) -> Parameter:
    option = Option(_typed(name), help=flag.help, metavar=flag.metavar, rich_help_panel=panel)
    default = defaults.get(name, flag.default)
    hint: Any = Annotated[flag.type, option]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=hint)


def _typed(name: str) -> str:
    return "--" + name.replace("_", "-")


def _sources(given: Any, how: Mapping[str, Any], separately: bool) -> Any:
    if separately:
        return [_sources(each, how, separately=False) for each in given]
    source = given[0] if isinstance(given, list) and len(given) == 1 else given
    return Data(source, **how) if how and source else source


def _inputs(given: Mapping[str, Any], reads: Sequence[str], separately: bool) -> Iterator[object]:
    for name in reads:
        yield from given[name] if separately else [given[name]]
    yield from (given.get("problems"), given.get("truths"))
    for name in ("prior", "alt_prior"):
        yield from given.get(name) or ()
    for name in ("model", "balance", "rival"):
        if isinstance(given.get(name), list):
            yield from (file for each in given[name] for file in rival_parts(each)[1:])
