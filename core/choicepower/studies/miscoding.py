"""A fit that suggests that the choices were read the wrong way round."""

import math
from collections.abc import Iterator
from dataclasses import replace

from choicepower.execution.workers import Workers
from choicepower.fitting.fits import FitJob, Goodness
from choicepower.inputs.choices import Choices
from choicepower.reading.roles import codes_flag

BEYOND_DOUBT = 0.8
"""No swapped data are predicted this well, so the second fit is spared."""
VERY_STRONG, DEVIATIONS = 10, 3
"""The swapped reading must win by this deviance, and by this many of the standard deviations that
the difference has for coin tosses: about twice the root of the number of parameters."""


def on_accuracy(data: Choices, accuracy: float) -> Iterator[str]:
    if data.numbers is None and accuracy < (chance := 1 / data.chosen.shape[1]):
        yield (
            f"The fit predicts {accuracy:.1%} of the choices, fewer than the {chance:.0%} that "
            f"guessing would. {_remedy(data)}"
        )


def on_fit(data: Choices, job: FitJob, goodness: Goodness, workers: Workers) -> Iterator[str]:
    """A flexible model can make some sense of swapped choices, so the other reading is tried."""
    accuracy = float(goodness.correct.sum() / job.counts.sum())
    yield from (found := list(on_accuracy(data, accuracy)))
    if found or accuracy > BEYOND_DOUBT or data.chosen.shape[1] != 2:
        return
    totals = replace(data, chosen=data.chosen[:, ::-1]).totals(job.search.model.response)
    own, other = goodness.deviance.sum(), replace(job, totals=totals).quick_deviance(workers)
    if own - other > VERY_STRONG + DEVIATIONS * 2 * math.sqrt(goodness.parameters.sum()):
        yield (
            f"The model fits far better with every choice swapped: the deviance falls from "
            f"{own:,.0f} to {other:,.0f}. {_remedy(data)}"
        )


def _remedy(data: Choices) -> str:
    if data.chosen.shape[1] > 2 or data.log or "choice" not in data.table.cells:
        return "Check which option each of the file's codes and columns stands for."
    codes, swap = data.table.codes or {"A": "A", "B": "B"}, str.maketrans("AB", "BA")
    swapped = ",".join(f"{code}={letter.translate(swap)}" for code, letter in codes.items())
    return f"If the file's codes mean the other way round, use {codes_flag(swapped)}."
