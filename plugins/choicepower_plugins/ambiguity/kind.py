"""An amount or nothing, at a chance that may be partly hidden."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import ascii_lowercase
from typing import ClassVar

import pandas as pd
import pandera.pandas as pa

import choicepower as cp
from choicepower_plugins.ambiguity.space import AmbiguitySpace, at_least_as_good, chance_range
from choicepower_plugins.gambles.naming import CHANCE, OUTCOME
from choicepower_plugins.sets.generated import Generated
from choicepower_plugins.valuing import only_best
from choicepower_plugins.wording import amount, percent
from choicepower_schemas.problems import AMBIGUOUS_GAMBLES, chance_range_check

AMBIGUITY = "ambiguity(?:_?level)?|ambig|amb"
VARIABLE, REFERENCE = "variable|var|lottery|lott", "fixed|fix|reference|ref"


class AmbiguousGambles(cp.ColumnKind):
    """Arrays of shape (problems, options): `amount`, `probability` and `ambiguity`. The chance of
    the amount lies in a range that has the probability as its middle and the ambiguity as its
    width."""

    name = "ambiguous-gambles"
    instructions = (
        "Each option shows the amounts that it can bring, and the chance of each. Where you see a "
        "range, the chance lies somewhere within it, and you are not told where. The striped part "
        "of a bar shows that range. An amount with a minus sign is a loss."
    )
    columns = AMBIGUOUS_GAMBLES
    amounts = ("amount",)
    fewest_options = 1
    other_names: ClassVar = {"amount": OUTCOME, "probability": CHANCE, "ambiguity": AMBIGUITY}

    def resembles_column(self, column: str) -> bool:
        # Amounts and chances alone are the mark of plain gambles.
        return "amb" in column and super().resembles_column(column)

    def adapt(self, draft: cp.Draft) -> None:
        _variable_against_reference(draft)
        super().adapt(draft)
        # Beside an ambiguous option, one without that column has a known chance.
        if any(name.endswith("_ambiguity") for name in draft.mapped):
            for letter in ascii_lowercase:
                if f"{letter}_amount" in draft.mapped and f"{letter}_ambiguity" not in draft.mapped:
                    draft.derive(f"{letter}_ambiguity", 0, "0")

    def schema(self, columns: Sequence[str]) -> pa.DataFrameSchema:
        own = super().schema(columns).columns
        letters = dict.fromkeys(name[0] for name in own)
        return pa.DataFrameSchema(own, checks=list(map(chance_range_check, letters)))

    def describe(self, arrays: cp.Arrays, units: Mapping[str, str]) -> list[list[str]]:
        def worded(rows: Sequence[cp.DisplayRow]) -> str:
            paid, chance = amount(float(rows[0].amount)), rows[0].value
            return f"{paid} at {chance}, else 0" if rows[1:] else f"{paid} for sure"

        return [list(map(worded, each.options)) for each in self.display(arrays, units)]

    def display(self, arrays: cp.Arrays, units: Mapping[str, str]) -> list[cp.Display]:
        tables = (x.tolist() for x in (arrays["amount"], *chance_range(arrays)))
        # A bonus can be drawn only by chances that are known.
        return [
            cp.Display(
                list(map(_rows, x, low, high, strict=True)),
                style="lottery" if low == high else "list",
            )
            for x, low, high in zip(*tables, strict=True)
        ]

    def dominant_option(self, arrays: cp.Arrays) -> cp.Indices:
        return only_best(at_least_as_good(arrays))

    def space(self) -> cp.ColumnSpace:
        return AmbiguitySpace(_kind=self)


def _rows(paid: float, low: float, high: float) -> list[cp.DisplayRow]:
    def row(outcome: float, least: float, most: float) -> cp.DisplayRow:
        start = f"{percent(least).removesuffix('%')}\N{EN DASH}" * (least < most)
        return cp.DisplayRow(outcome, "with {} chance", start + percent(most), least, most - least)

    if low == 1 or high == 0 or paid == 0:
        return [cp.DisplayRow(paid if high else 0.0, "for sure", chance=1)]
    return [row(paid, low, high), row(0.0, 1 - high, 1 - low)]


def _variable_against_reference(draft: cp.Draft) -> None:
    """The usual task: one gamble varies, and its columns need no label. The other is fixed."""

    def named(field: str, label: str, bare: bool) -> list[str]:
        """Names with the label come first, since a bare one may be a trial's outcome."""
        patterns = [f"(?:{field})_?(?:{label})|(?:{label})_?(?:{field})", *[field] * bare]
        found = ([x for x in draft.free if re.fullmatch(pattern, x)] for pattern in patterns)
        return next(filter(None, found), [])

    found = {
        f"{letter}_{array}": named(field, label, letter == "a")
        for letter, label in (("a", VARIABLE), ("b", REFERENCE))
        for array, field in AmbiguousGambles.other_names.items()
    }
    if not all(found[x] or x in draft.mapped for x in ("a_amount", "a_ambiguity", "b_amount")):
        return
    for ours, names in found.items():
        if names and ours not in draft.mapped:
            if names[1:]:
                draft.ask(f"Is {ours} {' or '.join(names)}? Add --map {ours}=COLUMN.")
            draft.take(ours, names[0])
            draft.name_options(["variable", "fixed"])
    if "b_probability" not in draft.mapped:
        draft.ask(
            "What is the chance of the fixed amount? Add --map b_probability=0.5 if it is a half, "
            "as in Levy et al. (2010), or --map b_probability=1 if it is sure.",
            map="b_probability=0.5",
        )
        draft.derive("b_probability", 0.5, "0.5")


@dataclass(frozen=True)
class RandomAmbiguous(Generated):
    name = "random-ambiguous"
    kind = "ambiguous-gambles"
    summary = "Random gains, at known or hidden chances (options: size, largest, options, seed)"

    def table(self) -> pd.DataFrame:
        kind, amounts = AmbiguousGambles(), cp.Span(1, self.largest, 1)
        space = AmbiguitySpace(_kind=kind, options=self.options, outcomes=amounts)
        return self.from_space(kind, space)
