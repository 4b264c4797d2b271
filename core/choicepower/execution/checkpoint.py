"""Finished tasks' outcomes in an SQLite file, which a kill at any moment leaves whole."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, Self

from choicepower.errors import InputError
from choicepower.execution.files import require_writable
from choicepower.execution.pools import Outcome
from choicepower.execution.serialisation import from_bytes, to_bytes

SAVE_SECONDS = 1.0
TABLES = {
    "choicepower_settings": "(name TEXT PRIMARY KEY, value TEXT)",
    "choicepower_outcomes": "(run INT, task INT, outcome BLOB, PRIMARY KEY (run, task))",
}


class Checkpoint:
    """A study with the same settings asks for the same runs of tasks, in the same order."""

    def __init__(self, path: str | os.PathLike[str], settings: Mapping[str, str]) -> None:
        self._path, self._settings = Path(path), dict(settings)
        self._runs, self._saved = count(), time.monotonic()

    def __enter__(self) -> Self:
        require_writable(self._path)
        with self._naming_the_file():
            self._file = sqlite3.connect(self._path.absolute())
            try:
                self._claim()
            except BaseException:
                self._file.close()
                raise
        return self

    def __exit__(self, *_: object) -> None:
        with self._naming_the_file():
            self._file.commit()
        self._file.close()

    def resumed(self, rest: Callable[[int], Iterator[Outcome]]) -> Iterator[Outcome]:
        """The next run's saved outcomes, then `rest(how many those were)`, which get saved."""
        run, done = next(self._runs), 0
        with self._naming_the_file():
            query = "SELECT outcome FROM choicepower_outcomes WHERE run = ? AND task = ?"
            while row := self._file.execute(query, (run, done)).fetchone():
                done += 1
                yield self._loaded(row[0])
            for task, outcome in enumerate(rest(done), done):
                self._file.execute(
                    "INSERT OR IGNORE INTO choicepower_outcomes VALUES (?, ?, ?)",
                    (run, task, to_bytes(outcome)),
                )
                if time.monotonic() > self._saved + SAVE_SECONDS:
                    self._file.commit()
                    self._saved = time.monotonic()
                yield outcome

    def _loaded(self, content: bytes) -> Any:
        try:
            return from_bytes(content)
        except ValueError:
            raise InputError(f"The checkpoint {self._path} is damaged. Name a new file.") from None

    def _claim(self) -> None:
        file = self._file
        # SQLite takes a file of one byte for an empty database.
        if (
            not file.execute("SELECT 1 FROM sqlite_master").fetchone()
            and self._path.stat().st_size != 1
        ):
            file.execute("BEGIN")
            for name, columns in TABLES.items():
                file.execute(f"CREATE TABLE {name} {columns}")
            file.executemany(
                "INSERT INTO choicepower_settings VALUES (?, ?)", self._settings.items()
            )
            file.commit()
        theirs = dict(file.execute("SELECT name, value FROM choicepower_settings").fetchall())
        if changed := [name for name, value in self._settings.items() if theirs.get(name) != value]:
            raise InputError(
                f"{self._path} is the checkpoint of another study. It differs in: "
                f"{'command' if 'command' in changed else ', '.join(changed)}. "
                "Restore that, or name a new file."
            )

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise InputError(
                f"Cannot use {self._path} as a checkpoint: {error}. Name a new file, in a folder "
                "that exists and has room."
            ) from None
