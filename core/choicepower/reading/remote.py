"""Published data files, pinned by address and checksum."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from choicepower.errors import DataUnavailableError

FOLDER_VARIABLE = "CHOICEPOWER_DATA"
RETRIES = 2


@dataclass(frozen=True)
class RemoteFile:
    """`path` is the file's place under the local data folder, or under the download cache."""

    path: str
    url: str
    sha256: str

    def fetch(self) -> Path:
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
