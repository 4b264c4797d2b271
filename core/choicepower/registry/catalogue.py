"""The plugins of one sort, by name."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from choicepower.errors import InputError, PluginError, unknown_name
from choicepower.registry.options import configure

Plugin = TypeVar("Plugin")


@dataclass
class Catalogue(Generic[Plugin]):
    noun: str
    interface: type
    failures: list[str]
    _claims: dict[str, dict[type[Plugin], str]] = field(default_factory=dict)

    def add(self, plugin: type[Plugin], package: str) -> None:
        name = getattr(plugin, "name", None)
        if not (isinstance(plugin, type) and issubclass(plugin, self.interface) and name):
            raise PluginError(f"{plugin!r} is not a named subclass of {self.interface.__name__}")
        self._claims.setdefault(name, {})[plugin] = package

    def names(self) -> list[str]:
        return list(self._claims)

    def broken(self) -> str:
        """For "unknown name" errors, whose cause may be a plugin that did not load."""
        return "".join(f" A plugin failed to load: {failure}." for failure in self.failures)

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
        """An instance, given `NAME`, `NAME:KEY=VALUE,...`, a class or an instance."""
        if isinstance(wanted, str):
            name, _, written = wanted.partition(":")
            pairs = (option.partition("=") for option in written.split(",") if option)
            given = {key.strip(): value.strip() for key, _, value in pairs}
            return self.create(self.get(name), {**given, **(options or {})})
        if not issubclass(wanted if isinstance(wanted, type) else type(wanted), self.interface):
            raise InputError(
                f"A {self.noun} is a name, or a subclass or instance of "
                f"choicepower.{self.interface.__name__}, not {wanted!r}."
            )
        return configure(wanted, options or {})
