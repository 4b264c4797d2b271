"""Every error that choicepower raises on purpose descends from ChoicePowerError."""

from collections.abc import Iterable
from difflib import get_close_matches


class ChoicePowerError(Exception):
    """Its message names the cause and the remedy, so it is shown without a traceback."""


class InputError(ChoicePowerError, ValueError):
    """A file, name or setting cannot be used as given."""


class DataUnavailableError(ChoicePowerError):
    """A published data file is neither on this computer nor downloadable."""


class PluginError(ChoicePowerError):
    """A plugin broke its contract, or two plugins claim one name."""


def unknown_name(what: str, name: object, known: Iterable[str], more: str = "") -> InputError:
    names = sorted(known)
    close = get_close_matches(str(name).lower(), names, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    listed = ", ".join(names) or "none"
    return InputError(f"Unknown {what} {name!r}.{hint} Known: {listed}.{more}")
