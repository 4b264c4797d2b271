"""Array types, and the small operations on arrays that everything shares."""

import math
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

type Floats = NDArray[np.floating[Any]]
"""An array of floating-point numbers."""

type Flags = NDArray[np.bool_]
"""An array of true and false values."""

type Indices = NDArray[np.intp]
"""An array of whole numbers, such as row numbers or counts."""

type Arrays = Mapping[str, NDArray[Any]]
"""Arrays by name, such as the columns of a set or the values of each parameter."""


def read_only(values: ArrayLike) -> NDArray[Any]:
    view = np.asarray(values).view()
    view.flags.writeable = False
    return view


def even_chunks(total: int, largest: int) -> list[slice]:
    count = math.ceil(total / max(largest, 1))
    return [slice(*ends) for ends in pairwise(total * k // max(count, 1) for k in range(count + 1))]


def distinct_rows(arrays: Iterable[NDArray[Any]]) -> tuple[Indices, Indices]:
    """The first row of each distinct problem, in order, and which of them each row is."""
    parts = [np.ascontiguousarray(_comparable(array)) for array in arrays]
    cells = np.hstack([part.reshape(len(part), -1).view(np.uint8) for part in parts])
    row, _ = pd.factorize(cells.view(f"V{cells.shape[1]}").ravel().astype(object))
    return np.unique(row, return_index=True)[1], row


def _comparable(array: NDArray[Any]) -> NDArray[Any]:
    """Equal values get equal bytes, as -0.0 and 0.0 do not have, nor two Python objects."""
    if array.dtype.kind == "O":
        return pd.factorize(array.ravel())[0].reshape(array.shape)
    return array + 0 if array.dtype.kind == "f" else array
