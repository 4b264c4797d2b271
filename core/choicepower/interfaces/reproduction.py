"""Reproductions of papers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Findings:
    """Each table has label columns, then `ours`, `error` and `paper`. Figures are drawn on demand
    from `curves`, which hold their numbers."""

    tables: Mapping[str, pd.DataFrame]
    curves: Mapping[str, pd.DataFrame]
    figures: Mapping[str, Callable[[], "Figure"]]
    notes: tuple[str, ...]


class Reproduction(ABC):
    """A paper's results, computed. Its options, if any, are frozen dataclass fields."""

    name: ClassVar[str]
    citation: ClassVar[str]

    @abstractmethod
    def run(self, **running: Any) -> Findings:
        """`running` holds `seed`, `jobs` and `progress`, to be passed on to each study."""
