"""How a plugin gets a published data file, and maps its columns to ours."""

import hashlib
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from choicepower.data.codes import decode
from choicepower.data.draft import TableDraft
from choicepower.data.filters import conditions, filtered
from choicepower.data.folders import in_numeric_order
from choicepower.data.formats import read_cells
from choicepower.data.roles import one_row_per_answer
from choicepower.data.source import Rest
from choicepower.data.tables import TableSource, texts
from choicepower.errors import DataUnavailableError
from choicepower.interfaces.draft import bare_name

FOLDER_VARIABLE = "CHOICEPOWER_DATA"
RETRIES = 2


@dataclass(frozen=True)
class RemoteFile:
    """A published data file, which is downloaded once and checked against its checksum.

    If the environment variable `CHOICEPOWER_DATA` names a folder, the file is read from there and
    nothing is downloaded.

    Args:
        path: The file's place under that folder, or under the download cache.
        url: The address to download it from.
        sha256: The SHA-256 checksum of its content, in lower-case hexadecimal digits.

    Examples:
        Here a copy is already in the local folder.

        >>> import hashlib, os, pathlib, tempfile
        >>> from unittest.mock import patch
        >>> import choicepower as cp
        >>> content = b"win,chance,sure"
        >>> checksum = hashlib.sha256(content).hexdigest()
        >>> file = cp.RemoteFile("study.csv", "https://example.org/study.csv", checksum)
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     _ = pathlib.Path(folder, "study.csv").write_bytes(content)
        ...     with patch.dict(os.environ, CHOICEPOWER_DATA=folder):
        ...         print(file.fetch().read_text())
        win,chance,sure
    """

    path: str
    url: str
    sha256: str

    def fetch(self) -> Path:
        """Return the path of a checked copy, or raise `DataUnavailableError` if there is none."""
        folder = os.environ.get(FOLDER_VARIABLE)
        return self._local(Path(folder).expanduser()) if folder else self._download()

    def _local(self, folder: Path) -> Path:
        file = folder / self.path
        try:
            checksum = hashlib.sha256(file.read_bytes()).hexdigest()
        except OSError as error:
            raise DataUnavailableError(
                f"Cannot read {file}: {error.strerror}. Save {self.url} there, "
                f"or unset {FOLDER_VARIABLE} to download it."
            ) from None
        if checksum != self.sha256:
            raise DataUnavailableError(
                f"{file} is not the published file: its checksum differs. "
                f"Replace it with {self.url}."
            )
        return file

    def _download(self) -> Path:
        import pooch  # Slow to import, and most runs download nothing.

        cache = pooch.create(
            pooch.os_cache("choicepower"),
            base_url="",
            registry={self.path: f"sha256:{self.sha256}"},
            urls={self.path: self.url},
            retry_if_failed=RETRIES,
        )
        try:
            return Path(cache.fetch(self.path))
        except (OSError, ValueError) as error:
            cause = "its checksum differs" if type(error) is ValueError else type(error).__name__
            if (reply := getattr(error, "response", None)) is not None:
                cause = f"the server answered {reply.status_code} {reply.reason}"
            raise DataUnavailableError(
                f"Cannot download {self.url} in {1 + RETRIES} tries ({cause}). To work offline, "
                f"set {FOLDER_VARIABLE} to a folder that holds this file as {self.path}."
            ) from error


@dataclass(frozen=True)
class Layout:
    """How a published file's columns become ours.

    Unlike `Data`, it recognises no column by its name, and keeps only those that are listed.

    Args:
        columns: For each of our columns, the name of one of the file's, a number, or a `Rest`.
        sheet: The sheet of a workbook; by default the first that is not hidden.
        where: The rows to keep: for some of the file's columns, the texts that a cell may hold.
        distinct: Whether to keep each problem once, in the order of its id in the column `problem`.
            This suits a file with a row per choice.
        codes: The option's letter for each code in the columns `choice` and `option`.
        people: The columns of choices, in a file that has one for each participant.

    Examples:
        >>> import pandas as pd
        >>> import choicepower as cp
        >>> theirs = pd.DataFrame({"High": [40, 60], "P": [0.25, 0.5], "Study": [1, 2]})
        >>> columns = {"a_x1": "High", "a_p1": "P", "a_x2": 0, "a_p2": cp.Rest("P")}
        >>> cp.Layout(columns, where={"Study": ["1"]}).read(theirs).to_dict("records")
        [{'a_x1': 40, 'a_p1': 0.25, 'a_x2': 0.0, 'a_p2': 0.75}]
    """

    columns: Mapping[str, str | float | Rest]
    sheet: str | None = None
    where: Mapping[str, Collection[str]] = field(default_factory=dict)
    distinct: bool = False
    codes: Mapping[str, str] = field(default_factory=dict)
    people: Sequence[str] = ()

    def read(self, source: TableSource) -> pd.DataFrame:
        """Return the file or DataFrame `source` as a table in our columns, not yet validated."""
        used = [value.of if isinstance(value, Rest) else value for value in self.columns.values()]
        named = {bare_name(x) for x in [*used, *self.where, *self.people] if isinstance(x, str)}
        table = read_cells(source, lambda name: bare_name(name) in named, self.sheet)
        draft = TableDraft(filtered(table, list(conditions(self.where))))
        for ours, theirs in self.columns.items():
            draft.follow(ours, theirs)
        if self.people:
            one_row_per_answer(draft, list(map(bare_name, self.people)), "choice")
        if self.codes:
            decode(draft, [x for x in ("option", "choice") if x in draft.cells], self.codes)
        mapped = pd.DataFrame(draft.cells)
        if not self.distinct:
            return mapped
        return mapped.drop_duplicates().sort_values(
            "problem", key=lambda x: texts(x, in_numeric_order)
        )
