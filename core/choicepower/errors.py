"""Every error that choicepower raises on purpose descends from ChoicePowerError."""

import re
import sysconfig
import traceback
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path

CONTROL_CODES = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class ChoicePowerError(Exception):
    """The base of every error that choicepower raises on purpose.

    Its message names the cause and the remedy, so the command line shows it without a traceback.

    Examples:
        >>> import choicepower as cp
        >>> try:
        ...     cp.datasets.load("no-such-set")
        ... except cp.ChoicePowerError as error:
        ...     print(type(error).__name__)
        InputError
    """

    def __str__(self) -> str:
        return printable(super().__str__())


class InputError(ChoicePowerError, ValueError):
    """A file, name or setting cannot be used as given. It is also a `ValueError`.

    Examples:
        >>> import choicepower as cp
        >>> try:
        ...     cp.model(sensitivity=(0, 1), vectorised="yes")
        ... except cp.InputError as error:
        ...     print(error)
        vectorised is True, False or 'problems', not 'yes'.
    """


class AmbiguousInput(InputError):
    """Files that flags must settle. `answers` holds the first answer to each question, as pairs of
    a keyword and its value. With a model among them, the files hold problems of this `kind`."""

    def __init__(
        self, message: str, answers: Iterable[tuple[str, str | bool]] = (), kind: object = None
    ) -> None:
        super().__init__(message)
        self.answers, self.kind = tuple(answers), kind


class DataUnavailableError(ChoicePowerError):
    """A published data file is neither on this computer nor downloadable.

    Examples:
        Here the folder of local data is set, so nothing is downloaded, but it lacks the file.

        >>> import os
        >>> from unittest.mock import patch
        >>> import choicepower as cp
        >>> with patch.dict(os.environ, CHOICEPOWER_DATA="an-empty-folder"):
        ...     try:
        ...         problems = cp.datasets.load("choices13k")
        ...     except cp.DataUnavailableError:
        ...         problems = cp.datasets.load("holt-laury-2002")
        >>> problems.name
        'holt-laury-2002'
    """


class PluginError(ChoicePowerError):
    """A plugin broke its contract, or two plugins have the same name.

    Examples:
        >>> import choicepower as cp
        >>> @cp.model(sensitivity=(0, 1))
        ... def unfinished(outcomes, sensitivity):
        ...     pass
        >>> try:
        ...     cp.screen("holt-laury-2002", unfinished)
        ... except cp.PluginError as error:
        ...     print(error)
        The model unfinished returned None. End it with a return.
    """


def printable(text: str) -> str:
    """A terminal would obey the control codes in a user's label or file name."""
    return CONTROL_CODES.sub("\N{REPLACEMENT CHARACTER}", text)


@contextmanager
def failing_as_input(what: str) -> Iterator[None]:
    """A damaged file can fail anywhere in the library that reads it."""
    try:
        yield
    except ChoicePowerError:
        raise
    except Exception as error:
        cause = str(error).rstrip(".")[:200] or type(error).__name__
        raise InputError(f"{what}: {cause}. Save it again.") from None


def unknown_name(what: str, name: object, known: Iterable[str], more: str = "") -> InputError:
    names = sorted(known)
    close = get_close_matches(str(name).lower(), names, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    listed = ", ".join(names) or "none"
    return InputError(f"Unknown {what} {name!r}.{hint} Known: {listed}.{more}")


def require_among(what: str, name: object, known: Collection[str]) -> None:
    if name not in tuple(known):
        raise unknown_name(what, name, known)


def cause_of(error: BaseException) -> str:
    """An error in someone else's code, and the last place in that code, as sentences."""
    frames = traceback.extract_tb(error.__traceback__)
    own = str(Path(__file__).parent), sysconfig.get_path("stdlib"), "<frozen"
    theirs = [x for x in frames if "site-packages" in x.filename or not x.filename.startswith(own)]
    theirs = [x for x in theirs if not x.filename.startswith(own[0])]
    # Where it fails within numpy, the call that led there is what its author needs.
    theirs = [x for x in theirs if x.filename == theirs[0].filename]
    place = f" (line {theirs[-1].lineno} of {theirs[-1].filename})" if theirs else ""
    sort = "" if isinstance(error, ChoicePowerError) else f"{type(error).__name__}: "
    first = f"{sort}{str(error).strip().rstrip('.')}{place}."
    return " ".join([first, *getattr(error, "__notes__", [])])
