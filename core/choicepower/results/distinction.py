"""How well a set tells models apart."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import pandas as pd
from immutabledict import immutabledict
from rich.console import Group, RenderableType
from rich.text import Text

from choicepower.errors import unknown_name
from choicepower.fitting.model_recovery import Contest, wins
from choicepower.interfaces.arrays import Floats
from choicepower.interfaces.problems import Problems
from choicepower.measures import figures
from choicepower.results import text
from choicepower.results.base import Result, Settings, plain, scalars, validated
from choicepower_schemas.results import MODEL_PAIRS

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class ModelPair:
    """A true model and another. Divergences are in bits, and each `_error` is a standard error.

    `expected` is to a random person of the other model; for the model itself that is its MPD.
    `closest` is to the other model's best imitation. `chosen` is the share of the true model's
    people for whom the other wins, and `inversion` their share among all for whom it wins.
    """

    expected: float
    expected_error: float
    closest: float | None = None
    closest_error: float | None = None
    chosen: float | None = None
    chosen_error: float | None = None
    inversion: float | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Distinction(Result):
    """`pairs[true][other]`. `accuracy` is the share of all people given to their own model."""

    set: str
    credit: str
    problems: int
    scale: float
    people: int
    select: str
    accuracy: float | None
    accuracy_error: float | None
    pairs: Mapping[str, Mapping[str, ModelPair]]
    notes: tuple[str, ...]
    settings: Mapping[str, Settings]
    _ids: tuple[str, ...]
    _bits: Floats

    @classmethod
    def of(
        cls,
        settings: Mapping[str, Settings],
        problems: Problems,
        bits: Floats,
        contests: Sequence[Contest],
        **more: Any,
    ) -> Self:
        tables = figures.estimate("expected", bits.sum(axis=-1))
        overall = {"accuracy": np.nan, "accuracy_error": np.nan}
        if contests:
            won = np.array([wins(getattr(each, more["select"])) for each in contests])
            closest = np.array([each.closest for each in contests])
            with np.errstate(invalid="ignore"):
                for name, table in (("closest", closest), ("chosen", won)):
                    tables |= _mean_with_error(name, table)
                tables["inversion"] = tables["chosen"] / tables["chosen"].sum(axis=0)
            errors = np.diagonal(tables["chosen_error"])
            overall["accuracy"] = np.diagonal(tables["chosen"]).mean()
            overall["accuracy_error"] = np.linalg.norm(errors) / len(errors)
        pairs = {
            true: immutabledict(
                (other, ModelPair(**scalars({name: x[j, k] for name, x in tables.items()})))
                for k, other in enumerate(settings)
            )
            for j, true in enumerate(settings)
        }
        return cls(
            set=problems.name,
            credit=problems.credit,
            problems=len(problems),
            **scalars(overall),
            pairs=immutabledict(pairs),
            settings=immutabledict(settings),
            _ids=problems.ids,
            _bits=bits,
            **more,
        )

    def to_frame(self, by: Literal["pair", "problem"] = "pair") -> pd.DataFrame:
        """One row per pair of models, or each problem's expected divergence for each pair."""
        if by == "problem":
            levels = [list(self.pairs), list(self.pairs), list(self._ids)]
            index = pd.MultiIndex.from_product(levels, names=["true", "other", "problem"])
            columns = figures.estimate("expected", self._bits.reshape(len(self._bits), -1))
            return pd.DataFrame(columns, index).reset_index()
        if by != "pair":
            raise unknown_name("table", by, ("pair", "problem"))
        rows = (
            {"true": true, "other": other, **plain(pair)}
            for true, row in self.pairs.items()
            for other, pair in row.items()
        )
        return validated(MODEL_PAIRS, rows)

    def plot(self) -> "Figure":
        """The confusion matrix, and the divergences."""
        from choicepower.results.model_plots import plot_distinction

        return plot_distinction(self)

    def confusion(self) -> Iterator[RenderableType]:
        if self.people:
            yield Text(
                f"{self.select.upper()} picks the true model for "
                f"{text.percent(self.accuracy, self.accuracy_error)} of people "
                f"({1 / len(self.pairs):.0%} by chance).\n"
            )
            yield self._matrix("true model \\ picked", "chosen")

    def __rich__(self) -> RenderableType:
        first = next(iter(self.settings.values()))
        method = (
            f"{self.people:,} people from each prior, fitted by maximum likelihood within the "
            f"bounds of a fit. ± is the simulation's standard error. Floor {first.floor:g} in the "
            "divergence to a random person."
        )
        closest = [
            Text("Bits from the true person to the other model's best imitation", style="bold"),
            self._matrix("true model \\ other", "closest"),
        ]
        return Group(
            text.heading(self.set, self.problems, self.scale),
            "",
            *self.confusion(),
            *closest * bool(self.people),
            Text("Bits to a random person of the other model; for its own, MPD", style="bold"),
            self._matrix("true model \\ other", "expected"),
            text.bullets(self.notes),
            text.footer(list(self.settings.values()), [method], [self.credit]),
        )

    def _matrix(self, corner: str, figure: str) -> RenderableType:
        written = text.percent if figure == "chosen" else text.measured
        rows = [
            [
                true,
                *(written(getattr(x, figure), getattr(x, f"{figure}_error")) for x in row.values()),
            ]
            for true, row in self.pairs.items()
        ]
        return text.table([corner, *self.pairs], rows)


def _mean_with_error(name: str, table: Floats) -> dict[str, Floats]:
    """Over the people, on the last axis."""
    if table.shape[-1] == 1:
        return {name: table[..., 0], f"{name}_error": np.full(table.shape[:-1], np.nan)}
    return figures.estimate(name, np.moveaxis(table, -1, 0))
