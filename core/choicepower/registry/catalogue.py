"""The plugins of one sort, by name."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from inspect import isfunction
from pathlib import Path
from typing import Generic, TypeVar

from choicepower.errors import InputError, PluginError, unknown_name
from choicepower.registry.files import IN_A_FILE, from_file
from choicepower.registry.options import configure

Plugin = TypeVar("Plugin")


@dataclass(frozen=True)
class Failure:
    entry_point: str
    package: str
    version: str | None
    cause: str

    def __str__(self) -> str:
        return f"{self.entry_point} from {self.package}: {self.cause}"


@dataclass
class Catalogue(Generic[Plugin]):
    noun: str
    interface: type
    failures: list[Failure]
    _claims: dict[str, dict[type[Plugin], str]] = field(default_factory=dict)

    def name_of(self, plugin: type[Plugin]) -> str:
        name = getattr(plugin, "name", None)
        if not (isinstance(plugin, type) and issubclass(plugin, self.interface) and name):
            raise PluginError(f"{plugin!r} is not a named subclass of {self.interface.__name__}")
        return str(name)

    def add(self, plugin: type[Plugin], package: str) -> None:
        self._claims.setdefault(self.name_of(plugin), {})[plugin] = package

    def packages(self, name: str) -> list[str]:
        """More than one is a clash."""
        return list(self._claims[name].values())

    def names(self) -> list[str]:
        return list(self._claims)

    def unclashing(self) -> list[type[Plugin]]:
        """For going through all of them, which a clash that nobody uses must not stop."""
        return [next(iter(claims)) for claims in self._claims.values() if len(claims) == 1]

    def broken(self) -> str:
        """For "unknown name" errors, whose cause may be a plugin that did not load."""
        return "".join(f" A plugin failed to load: {failure}" for failure in self.failures)

    def get(self, name: str) -> type[Plugin]:
        if name not in self._claims:
            raise unknown_name(self.noun, name, self._claims, self.broken())
        claims = self._claims[name]
        if len(claims) > 1:
            packages = " and ".join(claims.values())
            raise PluginError(f"{packages} both register the {self.noun} {name!r}. Uninstall one.")
        return next(iter(claims))

    def create(
        self, wanted: str | type[Plugin] | Plugin, options: Mapping[str, object] | None = None
    ) -> Plugin:
        """An instance, given a class, an instance, or `NAME` or `FILE.py:NAME`, which may go on
        with `:KEY=VALUE,...`."""
        if isinstance(wanted, os.PathLike):
            wanted = str(wanted)
        if isinstance(wanted, str):
            if match := IN_A_FILE.fullmatch(wanted):
                plugin = from_file(Path(match["path"]), match["name"], self.interface, self.noun)
                written = match["options"] or ""
            else:
                name, _, written = wanted.partition(":")
                plugin = self.get(name)
            given: dict[str, str] = {}
            for option in filter(None, written.split(",")):
                key, _, value = map(str.strip, option.partition("="))
                if given.setdefault(key, value) != value:
                    raise InputError(f"{wanted} gives {key} twice. Keep one.")
            return self.create(plugin, {**given, **(options or {})})
        if not issubclass(wanted if isinstance(wanted, type) else type(wanted), self.interface):
            raise InputError(
                f"A {self.noun} is a name, or a subclass or instance of "
                f"choicepower.{self.interface.__name__}, not {wanted!r}."
                + " Give a function its ranges with cp.model."
                * isfunction(wanted)
            )
        return configure(wanted, options or {})
