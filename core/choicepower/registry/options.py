"""A plugin's options are its dataclass fields. Text from the command line is converted here."""

import dataclasses
from collections.abc import Mapping
from typing import Any, TypeVar, get_type_hints

from pydantic import TypeAdapter, ValidationError

from choicepower.errors import InputError, unknown_name

Plugin = TypeVar("Plugin")


def configure(plugin: type[Plugin] | Plugin, options: Mapping[str, object]) -> Plugin:
    """An instance with these options, each checked against its field's type."""
    instance: Any = plugin() if isinstance(plugin, type) else plugin
    known = options_of(instance)
    values = {}
    for key, value in options.items():
        if key not in known:
            raise unknown_name(f"{instance.name} option", key, known)
        hint = get_type_hints(type(instance), include_extras=True)[key]
        try:
            values[key] = TypeAdapter(hint).validate_python(value)
        except ValidationError as error:
            reason = error.errors()[0]["msg"]
            raise InputError(f"{instance.name} option {key}={value}: {reason}.") from None
    configured: Plugin = dataclasses.replace(instance, **values) if values else instance
    return configured


def options_of(plugin: object) -> dict[str, object]:
    """An instance's options, or a class's defaults."""
    if not dataclasses.is_dataclass(plugin):
        return {}
    return {field.name: getattr(plugin, field.name, None) for field in dataclasses.fields(plugin)}


def written_name(plugin: Any) -> str:
    """`NAME:KEY=VALUE,...` with the options that differ from the defaults."""
    defaults = options_of(type(plugin))
    changed = [f"{key}={x}" for key, x in options_of(plugin).items() if x != defaults[key]]
    return f"{plugin.name}:{','.join(changed)}" if changed else str(plugin.name)
