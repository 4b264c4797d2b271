"""One page about a set, for a preregistration. These are its settings."""

from __future__ import annotations

from choicepower.data import SetAndModel
from choicepower.screening import Discriminating
from choicepower.settings import Modelling


class ReportSettings(SetAndModel, Modelling, Discriminating):
    """Write one HTML page on a set, to attach to a preregistration.

    Args:
        keep: The length of the shorter set that is suggested; by default the fewest problems with
            90% of the precision.
        people: How many people each recovery study has; by default 1,000, and fewer for a long set.
    """

    keep: int | None = None
    people: int | None = None
