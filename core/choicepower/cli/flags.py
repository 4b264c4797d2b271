"""From a declared setting to its flag, and from what was typed to its keyword.

How a flag is typed follows from the setting's type alone, so a new setting needs nothing here.
"""

import ast
from collections.abc import Callable, Iterable
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from typer import Argument, Option

from choicepower.cli import parsing
from choicepower.cli.output import require_distinct
from choicepower.data.source import Data, named_values
from choicepower.settings.declaration import Setting, declared, summary

type Command = Callable[..., None]
Texts = list[str]


class Flag(NamedTuple):
    """`parse` takes the flag's name, for its messages, and what was typed. `inputs` gives the files
    among what was typed, which no output may overwrite."""

    type: Any
    metavar: str | None = None
    parse: Callable[[str, Any], Any] = lambda _, typed: typed
    hint: str = ""
    inputs: Callable[[Any], Iterable[object]] = lambda _: ()


NAME = Flag(str, "NAME")
FILES = Flag(Texts, "FILE...", inputs=lambda typed: [typed])
RIVALS = Flag(
    Texts,
    "MODEL; PRIOR...",
    parsing.rivals,
    "Write each like 'cpt:weighting=linear; lambda=0.5:3'.",
    parsing.rival_files,
)
SOURCES = {
    "SetSource": Flag(str, "SET", inputs=lambda typed: [typed]),
    "Sequence[SetSource] | Mapping[str, SetSource]": Flag(Texts, "SET...", inputs=list),
    "ChoiceSource": FILES,
    "DataSource": FILES,
}
"""The types of the settings that the flags for reading apply to."""
FLAGS = SOURCES | {
    "bool": Flag(bool),
    "int": Flag(int, "N"),
    "float": Flag(str, "X", parsing.number),
    "str": Flag(str, "TEXT"),
    "int | Iterable[int]": Flag(list[int], "N", hint="It can be repeated."),
    "float | Iterable[float]": Flag(
        str, "VALUES", parsing.values, "Write A,B,C or LOW:HIGH:COUNT."
    ),
    "tuple[float, float] | str": Flag(str, "LOW:HIGH", hint="Write it like --outcomes=-100:100."),
    "str | Sequence[str]": Flag(Texts, "COLUMN,...", parsing.listed),
    "str | Sequence[object]": Flag(Texts, "ID,...", parsing.listed),
    "Sequence[str | Sequence[str]]": Flag(Texts, "NAME,NAME"),
    "Mapping[str, object]": Flag(Texts, "KEY=VALUE", named_values),
    "Mapping[str, float]": Flag(Texts, "NAME=VALUE", parsing.numbers),
    "Mapping[str, Iterable[float]]": Flag(
        Texts, "NAME=VALUES", parsing.sweeps, "Write it like alpha=0.3,0.6,0.9."
    ),
    "str | os.PathLike[str]": Flag(Path, "FILE"),
    "TableSource": Flag(str, "FILE", inputs=lambda typed: [typed]),
    "PriorSource": Flag(
        Texts,
        "NAME=LOW:HIGH",
        parsing.priors,
        "Or write 'alpha=beta(2,2)', or the name of a population or a file.",
        list,
    ),
    "BoundsSource": Flag(Texts, "NAME=LOW:HIGH", parsing.bounds),
    "Rival | Sequence[Rival]": RIVALS,
    "Rivals": RIVALS,
    "FittedRivals": Flag(
        Texts,
        "MODEL; LIMIT...",
        parsing.limited_models,
        "Write each like 'cpt; lambda=1; alpha=0:1'.",
    ),
    "Filter": Flag(Texts, "CONDITION", parsing.all_of),
    "SampleSizes": Flag(str, "K"),
    "Scheduler": Flag(str, "ADDRESS"),
    "ColumnMap": Flag(Texts, "OURS=THEIRS"),
    "Conditions": Flag(Texts, "CONDITION"),
    "Codes": Flag(Texts, "CODE=LETTER"),
    "str | Reproduction | type[Reproduction]": NAME,
    **{f"{sort}Source": NAME for sort in ("Model", "Estimator", "Criterion", "Sampler")},
}
"""By the type as it is written, without None."""
WITHOUT_FLAG = ("progress", "kind")


def with_flags(
    settings: Any, also_writes: Callable[[dict[str, Any]], Iterable[Path]] = lambda _: ()
) -> Callable[[Command], Command]:
    """Gives a command a flag for each setting. Its first argument gets their keywords.

    Any `Path` is an output, and so are the files that it `also_writes` in a folder.
    """
    every = {each.parameter.name: each for each in declared(settings)}
    own = {name: each for name, each in every.items() if name not in WITHOUT_FLAG}
    sources = [name for name, each in own.items() if _type_of(each) in SOURCES]
    read = [name for name in sources if _is_required(own[name])] or sources
    reading = {each.parameter.name: each for each in declared(Data)[1:] if sources}

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**given: Any) -> None:
            outputs = [*(x for x in given.values() if isinstance(x, Path)), *also_writes(given)]
            how = {name: x for name in reading if (x := given.pop(name))}
            # A flag that was left out keeps its keyword's default.
            typed = {name: x for name in own if (x := given.pop(name)) not in (None, [])}
            for name in typed.keys() & read:
                typed[name] = _source(typed[name], how, _flag_of(own[name]) is FILES)
            require_distinct(outputs, (x for k in typed for x in _flag_of(own[k]).inputs(typed[k])))
            keywords = {k: _flag_of(own[k]).parse(_spelling(k), x) for k, x in typed.items()}
            command(keywords | ({"progress": True} if "progress" in every else {}), **given)

        flags = [_parameter(x, summary(settings)) for x in (own | reading).values()]
        _, *outputs = signature(command).parameters.values()
        parameters = [x.replace(kind=x.KEYWORD_ONLY) for x in (*flags, *outputs)]
        vars(run)["__signature__"] = signature(command).replace(parameters=parameters)
        run.__annotations__ = {x.name: x.annotation for x in parameters}
        run.__doc__ = summary(settings)
        return run

    return decorate


def _type_of(setting: Setting) -> str:
    return str(setting.parameter.annotation).removesuffix(" | None")


def _is_required(setting: Setting) -> bool:
    return setting.parameter.default is Parameter.empty


def _flag_of(setting: Setting) -> Flag:
    if (written := _type_of(setting)).startswith("Literal"):
        return Flag(Literal[tuple(ast.literal_eval(written.removeprefix("Literal")))])
    return FLAGS[written]


def _spelling(name: str) -> str:
    return "--model" if name == "models" else "--" + name.replace("_", "-")


def _parameter(setting: Setting, own_topic: str) -> Parameter:
    flag, parameter = _flag_of(setting), setting.parameter
    help = f"{setting.description.partition(' In Python')[0]} {flag.hint}".strip()
    default = None if parameter.default == () else parameter.default
    positional = _is_required(setting) and parameter.kind != parameter.KEYWORD_ONLY
    if positional and flag in (NAME, *SOURCES.values()):
        info = Argument(help=help, metavar=parameter.name.upper() if flag is NAME else flag.metavar)
    else:
        panel = None if setting.topic in (own_topic, "Arguments.") else setting.topic.rstrip(".")
        info = Option(
            _spelling(parameter.name), help=help, metavar=flag.metavar, rich_help_panel=panel
        )
    hint: Any = Annotated[flag.type | None if default is None else flag.type, info]
    return parameter.replace(
        annotation=hint, default=str(default) if isinstance(default, float) else default
    )


def _source(typed: Any, how: dict[str, Any], together: bool) -> Any:
    if isinstance(typed, list) and not together:
        return [_source(each, how, together) for each in typed]
    source = typed[0] if isinstance(typed, list) and len(typed) == 1 else typed
    return Data(source, **how) if how and source else source
