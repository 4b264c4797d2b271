"""Which files of a folder or an archive hold the data."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path, PurePath, PurePosixPath

from choicepower.errors import InputError

MAX_FILES = 20_000
NOT_DATA = re.compile(r"[.~].*|.*\.lock|desktop\.ini|thumbs\.db|icon\r|__MACOSX", re.IGNORECASE)
"""Hidden files, locks, and what Windows and macOS leave in a folder."""
NO_TABLE = re.compile(
    r"(readme|licen[cs]e|changes)(\..*)?|.*\.(psydat|psyexp|log|md|pdf|docx?|html?|css|js|py|r|m|do"
    r"|png|jpe?g|svg)",
    re.IGNORECASE,
)
"""What lies beside the data: notes, scripts, pictures, and PsychoPy's other two files."""
BIDS_EVENTS = re.compile(r"sub-[A-Za-z0-9]+(_[a-z]+-[A-Za-z0-9]+)*_(events|beh)\.tsv(\.gz)?")
JATOS_RESULT = "**/comp-result_*/data.txt"


def files_in(folder: Path) -> list[Path]:
    return [folder / x for x in data_files(str(folder), list(_listed(folder)))]


def data_files(name: str, files: Collection[PurePosixPath]) -> list[PurePosixPath]:
    """Those of a BIDS data set or a JATOS export, or else the ones nearest to the top."""
    shown = [x for x in files if not any(map(NOT_DATA.fullmatch, x.parts))]
    found = [x for x in shown if x.full_match(JATOS_RESULT)] or _of_bids(shown)
    found = found or _topmost([x for x in shown if not NO_TABLE.fullmatch(x.name)] or shown)
    if not found:
        raise InputError(f"{name} holds or matches no files.")
    require_few(found)
    return sorted(found, key=lambda path: in_numeric_order(str(path)))


def require_few(files: Collection[PurePath]) -> None:
    if len(files) > MAX_FILES:
        raise InputError(f"{len(files):,} files are over the limit of {MAX_FILES:,}.")


def in_numeric_order(text: str) -> str:
    return re.sub(r"\d+", lambda run: run[0].zfill(20), text)


def _listed(folder: Path) -> Iterator[PurePosixPath]:
    """Subfolders are entered only if the data may be there, since they can be many and large."""
    own = [x for x in folder.iterdir() if x.is_file() and not NOT_DATA.fullmatch(x.name)]
    tables = {x.name for x in own if not NO_TABLE.fullmatch(x.name)}
    deep = not tables or tables & {"participants.tsv", "dataset_description.json", "metadata.json"}
    for count, path in enumerate(folder.rglob("*") if deep else own):
        if count > 50 * MAX_FILES:
            raise InputError(
                f"{folder} is over the limit of {MAX_FILES:,} files. Name a subfolder."
            )
        if path.is_file():
            yield PurePosixPath(*path.relative_to(folder).parts)


def _of_bids(files: list[PurePosixPath]) -> list[PurePosixPath]:
    """Its derived and source data hold copies of the events."""
    raw = [x for x in files if not {"derivatives", "sourcedata"} & set(x.parts)]
    events = [x for x in raw if BIDS_EVENTS.fullmatch(x.name)]
    return events and [*events, *_topmost([x for x in raw if x.name == "participants.tsv"])]


def _topmost(files: list[PurePosixPath]) -> list[PurePosixPath]:
    depth = min((len(x.parts) for x in files), default=0)
    return [x for x in files if len(x.parts) == depth]
