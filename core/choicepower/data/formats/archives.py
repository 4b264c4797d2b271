"""Files' bytes, with zip and gzip archives unpacked under the size limit."""

import bz2
import gzip
import io
import lzma
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from choicepower.data.folders import data_files
from choicepower.data.tables import MAX_BYTES, refuse_if_many_bytes
from choicepower.errors import InputError, failing_as_input

COMPRESSIONS = {b"\x1f\x8b": gzip, b"BZh": bz2, b"\xfd7zXZ": lzma}


class Content(NamedTuple):
    """Within an archive, the path goes on as if that were a folder."""

    path: Path
    content: bytes


def contents(paths: Sequence[Path]) -> Iterator[Content]:
    total = 0
    for path in paths:
        for file in _members(path) if path.suffix.lower() == ".zip" else [_whole(path)]:
            if file.path.suffix.lower() == ".gz":
                file = Content(file.path.with_suffix(""), decompressed(*file))
            if file.path.suffix.lower() in (".zip", ".tar", ".tgz", ".7z", ".rar"):
                raise InputError(f"{file.path} is an archive that cannot be read here. Unpack it.")
            total += len(file.content)
            refuse_if_many_bytes(f"With the files before it, {file.path}", total)
            yield file


def decompressed(path: Path, content: bytes) -> bytes:
    """As it is, if it is not compressed."""
    module = next((x for mark, x in COMPRESSIONS.items() if content.startswith(mark)), None)
    if module is None:
        return content
    with failing_as_input(f"Cannot unpack {path}"), module.open(io.BytesIO(content)) as stream:
        unpacked: bytes = stream.read(MAX_BYTES + 1)
    refuse_if_many_bytes(f"Unpacked, {path}", len(unpacked))
    return unpacked


def _whole(path: Path) -> Content:
    try:
        refuse_if_many_bytes(str(path), path.stat().st_size)
        return Content(path, path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _members(path: Path) -> Iterator[Content]:
    packed = io.BytesIO(_whole(path).content)
    with failing_as_input(f"Cannot unpack {path}"), zipfile.ZipFile(packed) as archive:
        entries = {PurePosixPath(x.filename): x for x in archive.infolist() if not x.is_dir()}
        names = data_files(str(path), entries)
        refuse_if_many_bytes(f"Unpacked, {path}", sum(entries[x].file_size for x in names))
        for name in names:
            with archive.open(entries[name]) as member:
                yield Content(Path(f"{path}/{name}"), member.read(entries[name].file_size))
