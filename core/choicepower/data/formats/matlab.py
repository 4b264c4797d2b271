"""MATLAB's files: vectors side by side, structs, matrices and cell arrays."""

import io
import math
import struct
import tempfile
import warnings
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from choicepower.data.formats.statistical import as_typed
from choicepower.data.names import names_a_person
from choicepower.data.tables import MAX_BYTES, refuse_if_large, refuse_if_many_bytes
from choicepower.errors import InputError, failing_as_input
from choicepower.interfaces.draft import bare_name

HEADER_BYTES, COMPRESSED = 128, 15


def matlab_tables(path: Path, content: bytes) -> dict[str, pd.DataFrame]:
    from pymatreader import read_mat  # Slow to import.

    with (
        failing_as_input(f"Cannot read {path} as a file of MATLAB"),
        tempfile.TemporaryDirectory() as folder,
        warnings.catch_warnings(record=True, action="always") as skipped,
    ):
        refuse_if_many_bytes(f"Unpacked, {path}", _unpacked_size(content))
        (copy := Path(folder, "copy.mat")).write_bytes(content)  # The library reads only paths.
        found = {k: x for k, x in read_mat(copy).items() if not k.startswith(("__", "#"))}
        tables = dict(_tables(str(path), found, "", {}))
    if any("not supported" in str(x.message) or "cannot import" in str(x.message) for x in skipped):
        raise InputError(
            f"{path} holds a table, a string or another object that only MATLAB can open. There, "
            "save the table with writetable(data, 'data.csv'), and read that file."
        )
    return tables


def _unpacked_size(content: bytes) -> int:
    """It stops counting once it is over the limit."""
    if content.startswith(b"MATLAB 7.3"):
        import h5py

        sizes: list[int] = []
        with h5py.File(io.BytesIO(content)) as file:
            file.visititems(lambda _, node: sizes.append(getattr(node, "nbytes", 0)))
        return sum(sizes)
    tag = {b"IM": "<II", b"MI": ">II"}.get(content[HEADER_BYTES - 2 : HEADER_BYTES])
    size, place = 0, HEADER_BYTES
    while tag and place + 8 <= len(content) and size <= MAX_BYTES:
        sort, length = struct.unpack_from(tag, content, place)
        body, place = content[place + 8 : place + 8 + length], place + 8 + length
        size += len(
            zlib.decompressobj().decompress(body, MAX_BYTES + 1) if sort == COMPRESSED else body
        )
    return size


def _tables(
    source: str, fields: dict[str, Any], name: str, person: dict[str, Any]
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Of single values only the participant counts: the rest may be left over from a loop."""
    arrays = {k: _array(x) for k, x in fields.items() if not isinstance(x, dict)}
    person = person | {
        k: x.item() for k, x in arrays.items() if x.ndim == 0 and names_a_person(bare_name(k))
    }
    lengths = Counter(len(x) for x in arrays.values() if x.ndim == 1 and len(x) > 1)
    rows, vectors = max(lengths.items(), key=lambda each: (each[1], each[0]), default=(0, 0))
    columns: dict[str, Any] = {}
    for key, inner in fields.items():
        array, whole = arrays.get(key), f"{name}.{key}" if name else key
        if array is None:
            yield from _tables(source, inner, whole, person)
        elif vectors > 1 and array.shape == (rows,):
            columns[key] = array
        elif array.ndim == 2:
            refuse_if_large(source, *array.shape)
            if vectors > 1 and len(array) == rows:
                columns |= {f"{key}_{k}": x for k, x in enumerate(array.T, 1)}
            yield whole, pd.DataFrame(array)
    if columns:
        yield name or "variables", pd.DataFrame(person | columns)


def _array(value: Any) -> Any:
    """An empty cell is a missing value. Cells that hold more than one value make no column."""

    def cell(x: Any) -> Any:
        if isinstance(x, list):
            return list(map(cell, x))
        return (
            (x.item() if x.size == 1 else x if x.size else math.nan)
            if isinstance(x, np.ndarray)
            else x
        )

    array = np.array(cell(value), object) if isinstance(value, list) else np.asarray(value)
    if array.dtype == object and not all(map(np.isscalar, array.flat)):
        return np.empty(0)
    return as_typed(array) if array.dtype == np.float32 else array
