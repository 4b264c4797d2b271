"""The result of a power study."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import pandas as pd
from immutabledict import immutabledict
from rich.console import Group, RenderableType
from rich.text import Text

from choicepower.fitting.method import Method
from choicepower.output import text
from choicepower.output.plots import PERCENT, AxesSource, Figure, Panels, plot_style
from choicepower.output.record import RecordedSettings, footer
from choicepower.output.result import SetResult
from choicepower.planning.welch import PowerCurve
from choicepower_schemas.results import POWER


@dataclass(frozen=True)
class PowerAtLength:
    """`problems` is None for people whose parameter is known exactly. `people` is the group size
    that reaches the target, or None if it is past the largest tried. Its range covers two of the
    simulation's standard errors. `power` and `power_error` are at the group sizes asked for."""

    problems: int | None
    people: int | None
    people_range: tuple[int | None, int | None]
    power: Mapping[int, float]
    power_error: Mapping[int, float]
    _curve: PowerCurve

    @classmethod
    def of(
        cls, problems: int | None, curve: PowerCurve, asked: Sequence[int], target: float
    ) -> Self:
        power, error = (
            immutabledict({size: float(x[curve.people.index(size)]) for size in asked})
            for x in (curve.power, curve.error)
        )
        ends = curve.needed(target, 2), curve.needed(target, -2)
        return cls(problems, curve.needed(target), ends, power, error, curve)


@dataclass(frozen=True, eq=False, repr=False)
class Power(SetResult):
    """The power to detect a difference between two groups: the result of `power`.

    Attributes:
        set: The name of the set of problems.
        credit: Whom to cite for it, if it is a published one.
        problems: How many problems it has.
        scale: The factor by which its outcomes were multiplied.
        difference: The parameter, and how much the groups differ in it.
        between_people: The standard deviation within a group, on the scale of the test.
        logarithmic: Whether the test is on the logarithms of the estimates.
        target: The power for which the size of the groups was found.
        significance: The significance level of the test.
        simulated: How many people were simulated and fitted in each group.
        lengths: For each number of `problems`, the `people` that each group needs, and the `power`
            at the sizes that were asked for. The last is for a parameter that is known exactly.
        method: The estimator, its bounds and any prior, and the level of the intervals.
        notes: What a reader must know before quoting the result.
        settings: The model, priors, seed and versions that gave the result.

    Examples:
        >>> import choicepower as cp
        >>> result = cp.power("holt-laury-2002", "eu", difference={"alpha": 0.5}, simulated=200)
        >>> [each.problems for each in result.lengths]
        [3, 5, 10, None]
    """

    difference: Mapping[str, float]
    between_people: float
    logarithmic: bool
    target: float
    significance: float
    simulated: int
    lengths: tuple[PowerAtLength, ...]
    method: Method
    notes: tuple[str, ...]
    settings: RecordedSettings

    def to_frame(self) -> pd.DataFrame:
        """The power at each length and group size. A parameter known exactly has no length."""
        tables = [
            pd.DataFrame(each._curve._asdict()).assign(problems=each.problems or float("nan"))
            for each in self.lengths
        ]
        table = pd.concat(tables, ignore_index=True).rename(columns={"error": "power_error"})
        return POWER.validate(table[["problems", "people", "power", "power_error"]])

    @plot_style()
    def plot(self, *, ax: AxesSource = None) -> Figure:
        """Power against the size of the groups, with a line for each length, in one panel.

        Args:
            ax: Axes of your own to draw on, one for each panel. By default it makes a figure.

        Returns:
            The matplotlib figure.
        """
        panels = Panels(ax, (6.5, 4.2))
        (axes,) = panels.axes
        ((name, shift),) = self.difference.items()
        table = self.to_frame()
        for each in self.lengths:
            people, power, _ = each._curve
            (line,) = axes.plot(people, power, label=f"{each.problems} problems")
            if not each.problems:
                line.set(label="known exactly", color="0.5", linestyle="--")
        axes.axhline(self.target, color="0.3", linestyle=":", linewidth=1)
        axes.set(xscale="log", xlabel="people in each group", ylabel="power", ylim=(0, 1.02))
        axes.set_xlim(
            table["people"].min(), 1.2 * table["people"].where(table["power"] < 0.99, 10).max()
        )
        axes.xaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_major_formatter(PERCENT)
        axes.set_title(f"{text.without_folder(self.set)}: a difference of {shift:g} in {name}")
        axes.legend(frameon=False)
        return panels.finished()

    def __rich__(self) -> RenderableType:
        ((name, shift),) = self.difference.items()
        most = self.lengths[0]._curve.people[-1]

        def size(people: int | None) -> str:
            return f"over {most:,}" if people is None else f"{people:,}"

        rows = [
            [
                f"{each.problems:,}" if each.problems else f"{name} known exactly",
                f"{size(each.people)} ({' to '.join(map(size, each.people_range))})",
                f"{2 * each.people * each.problems:,}"
                if each.people and each.problems
                else text.UNDEFINED,
                *(text.percent(x, each.power_error[k]) for k, x in each.power.items()),
            ]
            for each in self.lengths
        ]
        header = ["problems", f"people a group for {self.target:.0%} power", "answers in all"]
        test = (
            f"Welch's two-sided test at {self.significance:g}, on "
            f"{'the logarithms of ' * self.logarithmic}{self.simulated:,} simulated "
            "fits a group. Ranges and ± are the simulation's error. Shorter sets are pruned."
        )
        return Group(
            text.heading(self.set, self.problems, self.scale),
            Text(
                f"Two groups' medians differ by {shift:g} in {name}. Within a group, the standard "
                f"deviation of {'its logarithm' if self.logarithmic else name} is "
                f"{self.between_people:.3g}. That comes from the prior, and matters as much as the "
                "problems do.\n"
            ),
            text.table([*header, *(f"power with {k}" for k in self.lengths[0].power)], rows),
            text.bullets(self.notes),
            footer(self.settings, [test, self.method.describe()], [self.credit]),
        )
