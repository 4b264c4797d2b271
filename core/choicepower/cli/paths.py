"""Before the work, making sure that no output overwrites an input or another output."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from choicepower.errors import InputError
from choicepower.reading.data import Data, items


def require_distinct(outputs: Iterable[Path], inputs: Iterable[object]) -> None:
    taken = {os.path.realpath(path) for source in inputs if source for path in _files_of(source)}
    for path in outputs:
        if os.path.realpath(path) in taken or any(_same_file(path, other) for other in taken):
            raise InputError(f"{path} is already an input or an output. Choose another name.")
        taken.add(os.path.realpath(path))


def _files_of(source: object) -> list[Path]:
    from choicepower.inputs.problems import is_registered  # Slow to import.

    data = Data.of(source)
    lists = [Path(x.partition("@")[2]) for x in items(list(data.where), ",") if "@" in x]
    with suppress(InputError):  # Reading it will say so.
        return lists if is_registered(data.source) else [*data.paths, *lists]
    return []


def _same_file(path: Path, other: str) -> bool:
    """As when a file system ignores letter case."""
    return os.path.exists(other) and path.exists() and path.samefile(other)  # noqa: PTH110
