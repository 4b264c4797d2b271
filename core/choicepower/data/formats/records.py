"""JSON."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pandas as pd

from choicepower.data.headers import known_names
from choicepower.data.tables import MAX_CELLS, MAX_COLUMNS, Recogniser, refuse_if_large
from choicepower.errors import InputError

LONGEST_NAME = 1000


def json_cells(path: Path, content: bytes, recognises: Recogniser | None) -> pd.DataFrame:
    """Records in a list or on lines, or keyed by id (column `key`); or columns by name.

    Nested values get names like `A.1.2`.
    """

    def leaves(value: object, name: str) -> Iterator[tuple[str, object]]:
        if len(name) > LONGEST_NAME:
            raise InputError(f"{path} has a name over the limit of {LONGEST_NAME:,} characters.")
        if not isinstance(value, dict | list):
            yield name, value
            return
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value, 1):
            yield from leaves(inner, f"{name}.{key}" if name else str(key))

    def record(value: object) -> dict[str, object]:
        return dict(islice(leaves(value, ""), MAX_COLUMNS + 1))

    # Each value, once loaded, takes many times the room of its text.
    if content.count(b",") + content.count(b"{") + content.count(b"[") > MAX_CELLS // 2:
        raise InputError(f"{path} is over the limit of {MAX_CELLS // 2:,} values. Split it.")
    try:
        if path.suffix.lower() == ".json":
            loaded = json.loads(content)
        else:
            lines = [json.loads(line) for line in content.splitlines() if line.strip()]
            # JATOS puts each participant's list of trials on a line.
            loaded = [x for line in lines for x in (line if _is_records(line) else [line])]
        if isinstance(loaded, dict):
            lists = list(filter(_is_records, loaded.values()))
            names = [x for x in loaded if not re.fullmatch(r"\D\d+", x)]
            if len(lists) == 1:
                loaded = lists[0]
            elif recognises and known_names(names, recognises) > 1:
                rows = {k for x in loaded.values() if isinstance(x, dict) for k in x}
                longest = max(len(x) if isinstance(x, list) else 1 for x in loaded.values())
                refuse_if_large(str(path), max(len(rows), longest), len(loaded))
                return pd.DataFrame(loaded, dtype=object)
        refuse_if_large(str(path), len(loaded), 1)
        if isinstance(loaded, dict):
            records = [{"key": key, **record(value)} for key, value in loaded.items()]
        else:
            records = list(map(record, loaded))
    except InputError:
        raise
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is not a JSON list or object of records: {error}.") from None
    refuse_if_large(str(path), len(records), len({name for row in records for name in row}))
    return pd.DataFrame(records, dtype=object)


def _is_records(value: object) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)
