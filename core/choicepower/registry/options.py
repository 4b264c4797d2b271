"""A plugin's options are its public dataclass fields. The command line's text is converted here."""

import dataclasses
import inspect
from collections.abc import Mapping
from typing import Any, get_type_hints

from pydantic import TypeAdapter, ValidationError

from choicepower.errors import InputError, PluginError, cause_of, require_among


def configure[Plugin](plugin: type[Plugin] | Plugin, options: Mapping[str, object]) -> Plugin:
    """An instance with these options, each checked against its field's type."""
    try:
        instance: Any = plugin() if isinstance(plugin, type) else plugin
    except TypeError as error:
        raise PluginError(f"{plugin!r} cannot be made: {cause_of(error)}") from error
    known = options_of(instance)
    values = {}
    for key, value in options.items():
        require_among(f"{instance.name} option", key, known)
        hint = _hint(type(instance), key)
        try:
            values[key] = TypeAdapter(hint).validate_python(value)
        except ValidationError as error:
            reason = error.errors()[0]["msg"]
            raise InputError(f"{instance.name} option {key}={value}: {reason}.") from None
    configured: Plugin = dataclasses.replace(instance, **values) if values else instance
    return configured


def _hint(plugin: type, option: str) -> Any:
    """Only this one is resolved, since others may name types that are not imported."""
    owner = next(x for x in plugin.__mro__ if option in inspect.get_annotations(x))
    alone = {"__annotations__": {option: inspect.get_annotations(owner)[option]}}
    holder = type("Holder", (), {**alone, "__module__": owner.__module__})
    return get_type_hints(holder, include_extras=True)[option]


def options_of(plugin: object) -> dict[str, object]:
    """An instance's options, or a class's defaults."""
    if not dataclasses.is_dataclass(plugin):
        return {}
    names = [field.name for field in dataclasses.fields(plugin)]
    return {name: getattr(plugin, name, None) for name in names if not name.startswith("_")}


def written_name(plugin: Any) -> str:
    """`NAME:KEY=VALUE,...` with the options that differ from the defaults."""
    defaults = options_of(type(plugin))
    changed = [f"{key}={x}" for key, x in options_of(plugin).items() if x != defaults[key]]
    return f"{plugin.name}:{','.join(changed)}" if changed else str(plugin.name)
