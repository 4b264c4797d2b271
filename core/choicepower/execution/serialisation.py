"""A task's outcome as bytes that hold only data, so that loading them can run no code."""

import io
import json
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

import numpy as np

Record = TypeVar("Record", bound=type)

_RECORDS: dict[str, type] = {}


def serialisable(record: Record) -> Record:
    """Marks a dataclass or named tuple that tasks return. No other class is ever rebuilt."""
    _RECORDS[record.__name__] = record
    return record


def to_bytes(outcome: object) -> bytes:
    """A line of JSON for the structure, and then each array in numpy's own format."""
    arrays = io.BytesIO()

    def outline(value: Any) -> Any:
        if isinstance(value, np.ndarray | np.generic):
            np.save(arrays, value, allow_pickle=False)
            return {"array" if isinstance(value, np.ndarray) else "scalar": []}
        if value is None or type(value) in (bool, int, float, str):
            return value
        if type(value) not in (list, tuple, *_RECORDS.values()):
            raise TypeError(f"{type(value).__name__} is not marked as serialisable")
        parts = [getattr(value, x.name) for x in fields(value)] if is_dataclass(value) else value
        return {type(value).__name__: list(map(outline, parts))}

    return json.dumps(outline(outcome)).encode() + b"\n" + arrays.getvalue()


def from_bytes(content: bytes) -> Any:
    """Raises ValueError for anything that `to_bytes` cannot have written."""

    def rebuilt(node: Any) -> Any:
        if not isinstance(node, dict):
            return node
        ((name, parts),) = node.items()
        if name in ("array", "scalar"):
            array = np.lib.format.read_array(stream, allow_pickle=False)
            return array if name == "array" else array[()]
        values = list(map(rebuilt, parts))
        if name in ("list", "tuple"):
            return values if name == "list" else tuple(values)
        return _RECORDS[name](*values)

    try:
        stream = io.BytesIO(content)
        return rebuilt(json.loads(stream.readline()))
    except (KeyError, TypeError, RecursionError, MemoryError) as error:
        raise ValueError(error) from None
