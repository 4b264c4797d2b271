"""Array types, and the one way arrays are frozen."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Flags: TypeAlias = NDArray[np.bool_]
Indices: TypeAlias = NDArray[np.intp]
Arrays: TypeAlias = Mapping[str, NDArray[Any]]


def read_only(values: ArrayLike) -> NDArray[Any]:
    view = np.asarray(values).view()
    view.flags.writeable = False
    return view
