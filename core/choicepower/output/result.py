"""What all results share: settings, JSON, and printing in a terminal or a notebook."""

import dataclasses
import io
import json
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd
import pandera.pandas as pa
from rich.console import Console, RenderableType

from choicepower.output.plots import Figure
from choicepower.output.saving import to_latex
from choicepower.output.text import Printable

TEXT_WIDTH = 88


class Printed(ABC):
    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """The result's main table."""

    @abstractmethod
    def __rich__(self) -> RenderableType: ...

    def to_dict(self) -> dict[str, Any]:
        """The result as a dictionary, the same as `--json` prints. What is undefined is None."""
        return dict(plain(self))

    def _json_parts(self) -> Iterator[str]:
        """`to_dict` as text. A result that can be huge gives it in parts."""
        yield json.dumps(self.to_dict(), allow_nan=False)

    def to_latex(self, *table: Any) -> str:
        """`to_frame(*table)` as a tabular for the booktabs package."""
        return to_latex(self.to_frame(*table))

    def __repr__(self) -> str:
        lines = self._printed().export_text().splitlines()
        return "\n".join(line.rstrip() for line in lines)

    def _repr_html_(self) -> str:
        page = '<pre style="line-height:1.25">{code}</pre>'
        return self._printed().export_html(inline_styles=True, code_format=page)

    def _printed(self) -> Console:
        console = Console(file=io.StringIO(), record=True, width=TEXT_WIDTH, force_jupyter=False)
        console.print(Printable(self.__rich__()), crop=False)
        return console


class Result(Printed):
    """The base of all results. A result is frozen, and prints well in a terminal and a notebook.

    A subclass is a dataclass with `to_frame`, `plot`, and `__rich__`, which gives what is printed.
    It then also has `to_dict` and `to_latex`.

    Examples:
        >>> import choicepower as cp
        >>> result = cp.mpd("holt-laury-2002", model="eu")
        >>> isinstance(result, cp.Result), result.to_dict()["problems"], len(result.to_frame())
        (True, 10, 10)
    """

    @abstractmethod
    def plot(self) -> Figure:
        """The result's main figure."""


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class SetResult(Result):
    """A result about one set of problems."""

    set: str
    credit: str
    problems: int
    scale: float
    _noun: str = dataclasses.field(default="problem", kw_only=True)
    """What its problems are called: those of a learning task are trials."""


def plain(value: Any) -> Any:
    """JSON's types only. Fields that begin with an underscore are left out."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
        return {name: plain(getattr(value, name)) for name in names if not name.startswith("_")}
    if isinstance(value, Mapping):
        return {str(key): plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [plain(inner) for inner in value]
    return str(value)


def validated(schema: pa.DataFrameSchema, rows: Iterable[dict[str, Any]]) -> pd.DataFrame:
    """A figure that is undefined in every row is still a column of numbers."""
    table = pd.DataFrame(rows)
    empty = [column for column in table if table[column].isna().all()]
    return schema.validate(table.astype(dict.fromkeys(empty, float)))


def scalars(figures: Mapping[str, Any]) -> dict[str, Any]:
    """Numpy's scalars as floats, with None for NaN."""
    return {name: plain(float(value)) for name, value in figures.items()}
