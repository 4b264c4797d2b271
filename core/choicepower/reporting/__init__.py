"""One page about a set or about a fit. These are the settings of the first."""

from __future__ import annotations

from choicepower.data import SetAndModel
from choicepower.planning import Hypothesis
from choicepower.screening import Discriminating
from choicepower.settings import Modelling


class ReportSettings(SetAndModel, Modelling, Discriminating, Hypothesis):
    """Write one HTML page on a set, to attach to a preregistration.

    Args:
        keep: The length of the shorter set that is suggested; by default the fewest problems with
            90% of the precision.
        people: How many people each recovery study has; by default 1,000, and fewer for a long set.
    """

    keep: int | None = None
    people: int | None = None
