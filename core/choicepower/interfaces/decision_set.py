"""Named decision sets."""

from abc import ABC, abstractmethod
from typing import ClassVar

import pandas as pd


class DecisionSet(ABC):
    """A set that users ask for by name. Its options, if any, are frozen dataclass fields."""

    name: ClassVar[str]
    kind: ClassVar[str]
    summary: ClassVar[str]
    credit: ClassVar[str] = ""

    @abstractmethod
    def table(self) -> pd.DataFrame:
        """The problems in their kind's columns. The core validates them like any file."""
