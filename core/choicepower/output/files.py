"""Files are written whole or not at all."""

import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from choicepower.errors import InputError

TABLE_SUFFIXES = (".csv", ".tex")
PLOT_SUFFIXES = (".png", ".svg", ".pdf")
DRAW_SUFFIXES = (".nc",)
PAGE_SUFFIXES = (".html", ".htm")


def checked_path(path: Path, suffixes: tuple[str, ...]) -> Path:
    if path.suffix.lower() not in suffixes:
        raise InputError(f"Cannot write {path}. End its name in {' or '.join(suffixes)}.")
    require_writable(path)
    return path


def require_writable(path: Path) -> None:
    """By trying, since permissions do not show a file that Excel holds open."""
    with _naming(path):
        if not path.parent.is_dir():
            raise InputError(f"Cannot write {path}: the folder {path.parent} does not exist.")
        if path.exists():
            if not path.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH):
                raise InputError(f"Cannot write {path}: it is read-only. Choose another name.")
            path.open("r+b").close()
        trial = _unfinished(path)
        trial.touch()
        trial.unlink()


def make_folder(path: Path, files: Iterable[Path] = ()) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {path}: {error.strerror}.") from None
    for file in (path / "any-file", *files):
        require_writable(file)


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """A file that is replaced keeps its permissions, and a link to it stays a link."""
    require_writable(path)
    unfinished = _unfinished(path)
    try:
        with _naming(path):
            yield unfinished
            if path.exists():
                shutil.copymode(path, unfinished)
            unfinished.replace(os.path.realpath(path))
    finally:
        unfinished.unlink(missing_ok=True)


def _unfinished(path: Path) -> Path:
    target = Path(os.path.realpath(path))
    return target.with_name(f".{target.name}.{os.getpid()}.part")


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Close it if it is open, or use another name."
        ) from None
