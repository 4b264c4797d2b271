"""The files of Stata, SPSS and R."""

import io
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from choicepower.data.formats.archives import decompressed
from choicepower.data.tables import MAX_CELLS, MAX_ROWS, refuse_if_large, refuse_if_many_bytes
from choicepower.errors import failing_as_input


def labelled_cells(
    path: Path, content: bytes, unlabelled: bool
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """A column shows its value labels if every value has one, so that groups are not numbers."""
    import pyreadstat  # Slow to import.

    is_stata = path.suffix.lower() == ".dta"
    read: Any = pyreadstat.read_dta if is_stata else pyreadstat.read_sav
    with failing_as_input(f"Cannot read {path} as a file of {'Stata' if is_stata else 'SPSS'}"):
        _, about = read(io.BytesIO(content), metadataonly=True)
        rows, columns = about.number_rows or 0, about.number_columns
        refuse_if_large(str(path), rows, columns)
        # The number of rows may be unstated.
        most = min(MAX_ROWS, MAX_CELLS // max(columns, 1)) + 1
        cells, _ = read(io.BytesIO(content), row_limit=most)
    labelled = []
    for name, column in cells.items():
        labels = {} if unlabelled else about.variable_value_labels.get(name, {})
        if labels and column.dropna().isin(list(labels)).all():
            cells[name] = column.map(labels)
            labelled.append(name)
        elif about.readstat_variable_types[name] == "float":
            cells[name] = as_typed(column.to_numpy(np.float32))
    note = (
        f"The value labels of {', '.join(labelled[:8])} are read; --unlabelled reads the numbers."
    )
    return cells, (note,) * bool(labelled)


def as_typed(single: Any) -> Any:
    """In single precision, 0.1 was stored as 0.10000000149."""
    distinct, places = np.unique(single, return_inverse=True)
    return distinct.astype(str).astype(float)[places]


def r_tables(path: Path, content: bytes) -> dict[str, pd.DataFrame]:
    """Its data frames and matrices, also those in a list."""
    import rdata  # Slow to import.

    size = 0

    def counted(expand: Any, state: Any) -> Any:
        # R keeps a run such as 1:1e9 as three numbers.
        nonlocal size
        refuse_if_many_bytes(f"Unpacked, {path}", size := size + 8 * int(state.value[0]))
        return expand(state)

    runs = {
        name: partial(counted, x) if name.startswith(b"compact") else x
        for name, x in rdata.parser.DEFAULT_ALTREP_MAP.items()
    }
    with failing_as_input(f"Cannot read {path} as a file of R"), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # On classes, such as tibbles, that it skips.
        parsed = rdata.parser.parse_data(decompressed(path, content), altrep_constructor_dict=runs)
        return dict(_frames(rdata.conversion.convert(parsed, default_encoding="utf-8"), ""))


def _frames(value: Any, name: str) -> Iterator[tuple[str, pd.DataFrame]]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value, 1):
            yield from _frames(inner, f"{name}.{key}" if name else str(key))
    elif isinstance(value, pd.DataFrame):
        factors = [
            k for k, x in value.dtypes.items() if isinstance(x, pd.api.extensions.ExtensionDtype)
        ]
        yield name or "data", value.astype(dict.fromkeys(factors, object))
    elif getattr(value, "ndim", 0) == 2:
        named = hasattr(value, "to_pandas")
        yield name or "data", value.to_pandas().rename_axis(None) if named else pd.DataFrame(value)
