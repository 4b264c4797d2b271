"""The result of a screen."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

import pandas as pd
from rich.console import Group, RenderableType
from rich.text import Text

from choicepower.arrays import Floats, even_chunks
from choicepower.errors import require_among
from choicepower.limits import require_memory
from choicepower.numerics.discrimination import Discrimination, per_problem
from choicepower.numerics.fisher import Confounding, TradeOff
from choicepower.numerics.posterior import Information
from choicepower.output import text
from choicepower.output.plots import AxesSource, Figure
from choicepower.output.record import RecordedSettings, floor_footer
from choicepower.output.result import SetResult, plain
from choicepower.output.text import without_folder
from choicepower.screening.divergences import Divergence
from choicepower.screening.parameters import NEGATIVE_EFFECT, ScreenedParameter, Verdict
from choicepower_schemas.results import SCREEN_PARAMETERS, SCREEN_PROBLEMS

BYTES_A_RECORD = 1000
PROBLEMS_A_PART = 2000
MOST_PRINTED, BEST_PRINTED = 20_000, 100


@dataclass(frozen=True, eq=False, repr=False)
class Screening(SetResult):
    """How well a set recovers each parameter: the result of `screen`.

    Divergences are in bits. A name that ends in `_error` is the figure's numerical standard error.

    Attributes:
        set: The name of the set of problems.
        credit: Whom to cite for it, if it is a published one.
        problems: How many problems it has.
        scale: The factor by which its outcomes were multiplied.
        largest_outcome: The largest absolute outcome, after that.
        mpd, mpd_error: The multivariate parameter discrimination (MPD), which is the expected
            divergence between the answers of two random people.
        mpd_per_n, mpd_per_n_error: The same for an average problem.
        parameters: For each free parameter its `reliability`, the `correlation` of its estimates
            with the truth, the `verdict` with its `reason`, and any `advice`. Then come its
            univariate parameter discrimination (`upd`), the share of that which is lost to the
            other parameters (`prd`), its effect size (`d_prime`), and the share of its prior's
            standard deviation that is left after the answers (`spread`).
        subsets: A `Divergence` for each subset that was asked for.
        information: The mutual information between the parameters and all answers together.
        rank: How many independent combinations of the parameters the set can identify.
        confounded: The groups of parameters that can imitate each other.
        trade_offs: The pairs of parameters whose errors correlate by 0.5 or more.
        uninformative: The ids of the problems that contribute almost nothing.
        floor_share: The share of predictions that the floor on probabilities changed.
        method: How the expectation was computed.
        resolution: The resolution that was used, from 1 to 5.
        spread_method: How the spreads were computed.
        notes: What a reader must know before quoting the result.
        settings: The model, priors, seed and versions that gave the result.

    Examples:
        >>> import choicepower as cp
        >>> result = cp.screen("holt-laury-2002", "eu")
        >>> result.to_frame()["parameter"].tolist(), result.rank
        (['alpha', 'consistency'], 2)
    """

    largest_outcome: float
    mpd: float
    mpd_error: float
    mpd_per_n: float
    mpd_per_n_error: float
    parameters: Mapping[str, ScreenedParameter]
    subsets: tuple[Divergence, ...]
    information: Information
    rank: int
    confounded: tuple[Confounding, ...]
    trade_offs: tuple[TradeOff, ...]
    uninformative: tuple[str, ...]
    floor_share: float
    method: str
    resolution: int
    spread_method: str
    notes: tuple[str, ...]
    settings: RecordedSettings
    _ids: tuple[str, ...]
    _bits: Discrimination

    def to_frame(self, by: Literal["parameter", "problem"] = "parameter") -> pd.DataFrame:
        """A table with a row for each parameter. If `by` is "problem", it has one for each
        problem and parameter."""
        require_among("table", by, ("parameter", "problem"))
        if by == "problem":
            return SCREEN_PROBLEMS.validate(self._problem_table())
        rows = [{"parameter": name, **plain(each)} for name, each in self.parameters.items()]
        for row in rows:
            row["confounded_with"] = ", ".join(row["confounded_with"])
            row.update({f"{name}_per_n": value for name, value in row.pop("per_n").items()})
        texts = ["parameter", "d_prime_reason", "seen", "confounded_with", "verdict", "reason"]
        texts += ["logarithmic", "nuisance", "meaning", "advice"]
        table = pd.DataFrame(rows)
        numbers = dict.fromkeys(table.columns.difference(texts), float)
        return SCREEN_PARAMETERS.validate(table.astype(numbers))

    def to_dict(self) -> dict[str, Any]:
        size = self.problems * len(self.parameters) * BYTES_A_RECORD
        require_memory(size, "A dictionary of every problem", 'Use to_frame("problem").')
        return {**self._totals(), "per_problem": self._problem_records(slice(None))}

    def plot(self, *, ax: AxesSource = None) -> Figure:
        """Three panels: each parameter's reliability, its d', and every problem's MPD.

        Args:
            ax: Axes of your own to draw on, one for each panel. By default it makes a figure.

        Returns:
            The matplotlib figure.
        """
        from choicepower.screening.plots import plot_screening

        mpd = self._bits.mpd_figures(self.parameters, per_problem)["mpd"]
        title = f"{without_folder(self.set)}: recovery of the parameters of {self.settings.model}"
        return plot_screening(self.to_frame(), mpd, title, ax)

    def problem_listing(self) -> RenderableType:
        """Each problem's MPD and UPDs, for printing with rich."""
        if self.problems <= MOST_PRINTED:
            return text.table(*problem_table(self))
        note = f'The {BEST_PRINTED} of highest MPD. --out, or to_frame("problem"), gives them all.'
        return Group(text.table(*problem_table(self, BEST_PRINTED)), Text(note))

    def __rich__(self) -> RenderableType:
        return Group(
            text.heading(self.set, self.problems, self.scale, self._noun),
            Text(),
            text.aligned(_answer(self)),
            Text("\n".join(["", *on_the_set(self), ""])),
            text.table(*precision_table(self)),
            Text("The measures of Broomell & Bhatia (2014):\n"),
            text.table(*effect_table(self)),
            text.table(*discrimination_table(self)),
            Text("\n".join(totals(self)) + "\n"),
            text.bullets(self.notes),
            screen_footer(self),
        )

    def _json_parts(self) -> Iterator[str]:
        yield json.dumps(self._totals(), allow_nan=False)[:-1] + ', "per_problem": ['
        for rows in even_chunks(self.problems, PROBLEMS_A_PART):
            listed = json.dumps(self._problem_records(rows), allow_nan=False)
            yield ", " * (rows.start > 0) + listed[1:-1]
        yield "]}"

    def _totals(self) -> dict[str, Any]:
        return {**super().to_dict(), "subsets": [subset.to_dict() for subset in self.subsets]}

    def _problem_records(self, rows: slice) -> list[dict[str, Any]]:
        def these(bits: Floats) -> Floats:
            return bits[:, rows]

        totals = _records(self._bits.mpd_figures(self.parameters, these))
        by_name = {x: _records(self._bits.parameter_figures(x, these)) for x in self.parameters}
        for records in by_name.values():
            for record in records:
                record["d_prime_reason"] = NEGATIVE_EFFECT if record["d_prime"] is None else None
        return [
            {"problem": problem, **total, "parameters": {k: x[row] for k, x in by_name.items()}}
            for row, (problem, total) in enumerate(zip(self._ids[rows], totals, strict=True))
        ]

    def _problem_table(self) -> pd.DataFrame:
        totals = self._bits.mpd_figures(self.parameters, per_problem)
        by_name = {x: self._bits.parameter_figures(x, per_problem) for x in self.parameters}
        tables = [
            pd.DataFrame({"problem": self._ids, "parameter": name, **totals, **figures})
            for name, figures in by_name.items()
        ]
        return pd.concat(tables).sort_index(kind="stable").reset_index(drop=True)


def _records(columns: Mapping[str, Any]) -> list[dict[str, Any]]:
    values = [
        [None if math.isnan(x) else x for x in column.tolist()] for column in columns.values()
    ]
    return [dict(zip(columns, row, strict=True)) for row in zip(*values, strict=True)]


def precision_table(result: Screening) -> text.Cells:
    header = ["parameter", "reliability", "scale", "expected error (RMSE)"]
    return header, [[name, *_precision_cells(each)] for name, each in result.parameters.items()]


def effect_table(result: Screening) -> text.Cells:
    header = ["parameter", "delta", "d'", "hits", "false alarms"]
    return header, [[name, *_effect_cells(each)] for name, each in result.parameters.items()]


def discrimination_table(result: Screening) -> text.Cells:
    header = ["parameter", "UPD (bits)", "UPD/N", "PRD", "effect (bits)"]
    return header, [[name, *_discrimination_cells(x)] for name, x in result.parameters.items()]


def problem_table(result: Screening, most: int | None = None) -> text.Cells:
    """In the set's order, or only so many from the highest MPD."""
    table, count = result.to_frame("problem"), len(result.parameters)
    problems = table[::count].reset_index(drop=True)
    if most:
        problems = problems.sort_values("mpd", ascending=False, kind="stable")[:most]
    upds = table[["upd", "upd_error"]].to_numpy().reshape(-1, count, 2)[problems.index].tolist()
    rows = [
        [problem, text.measured(mpd, error), *(text.measured(*upd) for upd in own)]
        for (problem, mpd, error), own in zip(
            problems[["problem", "mpd", "mpd_error"]].values, upds, strict=True
        )
    ]
    return ["problem", "MPD", *(f"UPD {name}" for name in result.parameters)], rows


def totals(result: Screening) -> list[str]:
    return [
        text.in_bits("MPD", result.mpd, result.mpd_error, result.mpd_per_n, result.mpd_per_n_error),
        *(subset.summary() for subset in result.subsets),
        _information(result.information),
    ]


def screen_footer(result: Screening) -> Text:
    return floor_footer(result.settings, [result.floor_share], result.method, [result.credit])


def _answer(result: Screening) -> Iterator[tuple[str, str]]:
    order = get_args(Verdict)
    ranked = sorted(
        result.parameters.items(), key=lambda x: (x[1].nuisance, order.index(x[1].verdict))
    )
    for name, each in ranked:
        verdict = {"not at all": "not recovered", "fixed": "not judged"}.get(each.verdict)
        line = f"{verdict or f'recovered {each.verdict}'}: {each.reason}"
        if each.nuisance and each.verdict != "fixed":
            line = f"a nuisance parameter, {line.partition(', correlation')[0]}"
        yield name, line


def on_the_set(result: Screening) -> Iterator[str]:
    yield from filter(None, (each.advice for each in result.parameters.values()))
    for group in result.confounded:
        how = "no number of answers separates them" if group.exact else "they barely separate"
        yield f"Confounded, whatever their d': {text.listed(group.parameters)}; {how}."
    groups = [set(group.parameters) for group in result.confounded]
    for each in result.trade_offs:
        if not any(group.issuperset(each.parameters) for group in groups):
            first, second = each.parameters
            yield (
                f"{first} and {second} trade off: where one is overestimated, the other tends to "
                f"be {'under' if each.correlation < 0 else 'over'}estimated (their errors "
                f"correlate {each.correlation:.2f})."
            )
    if not (groups or result.trade_offs):
        yield "No parameters are confounded, and none trade off strongly."
    if result.uninformative:
        count = text.counted(len(result.uninformative), result._noun)
        yield f"Contributing (almost) nothing, {count}: {text.listed(result.uninformative)}."
    else:
        yield f"Every {result._noun} contributes."


def _precision_cells(each: ScreenedParameter) -> list[str]:
    error = each.expected_error
    return [
        text.measured(each.reliability, each.reliability_error),
        "logarithmic" if each.logarithmic else "linear",
        text.UNDEFINED if error is None else f"{error:#.2g}".rstrip("."),
    ]


def _effect_cells(each: ScreenedParameter) -> list[str]:
    rates = each.hit_rate, each.false_alarm_rate
    return [
        f"{each.delta:.4g}",
        text.measured(each.d_prime, each.d_prime_error),
        *(text.UNDEFINED if rate is None else f"{rate:.3f}" for rate in rates),
    ]


def _discrimination_cells(each: ScreenedParameter) -> list[str]:
    return [
        text.measured(each.upd, each.upd_error),
        text.measured(each.per_n.upd, each.per_n.upd_error),
        text.measured(each.prd, each.prd_error),
        text.measured(each.effect_bits, each.effect_bits_error),
    ]


def _information(found: Information) -> str:
    label = "Joint information (Bayes D-optimum)"
    least = text.measured(found.bits, found.bits_error)
    if found.near_ceiling:
        return (
            f"{label}: at least {least} bits, and possibly far more: "
            f"the estimator cannot pass {found.ceiling:.1f}."
        )
    bias = math.ceil(100 * (found.at_most - found.bits)) / 100
    return f"{label}: {least} bits, biased low by up to {bias:g}."
