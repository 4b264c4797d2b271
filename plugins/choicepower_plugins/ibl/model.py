"""Instance-based learning as a model of the final choice (Sharma & Dutt 2017, Equations 1-5)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

import choicepower as cp
from choicepower_plugins.experience.histories import samples_of
from choicepower_plugins.ibl import memory
from choicepower_plugins.ibl.natural_mean import SENSITIVITY, NaturalMean, ValuesOptions
from choicepower_plugins.ibl.pairs import PairTables
from choicepower_plugins.ibl.softmax import log_chances

if TYPE_CHECKING:
    from scipy.sparse import csr_array

D = cp.Parameter("d", (0, 20), (0, memory.LARGEST_D), meaning="memory decay", logarithmic=True)
SIGMA = cp.Parameter(
    "sigma", (0.01, 10), (1e-6, np.inf), meaning="activation noise", logarithmic=True
)


@dataclass(frozen=True, eq=False)
class Alike:
    """Histories with about as many instances. Arrays are (histories, options, instances).

    `occurrences` has a row for each instance that can matter, and a column for each age from 1.
    """

    problems: cp.Indices
    outcomes: cp.Floats
    occurrences: "csr_array"
    tables: PairTables | None
    signs: cp.Floats
    """With `tables`, an uncertain option comes first: -1 where that is B."""
    noise: cp.Floats | None

    def pulls(self, d: cp.Floats, sigma: cp.Floats) -> cp.Floats:
        """With `tables`, of the uncertain options alone."""
        oldest = self.occurrences.shape[1]
        traces = memory.traces(np.arange(1, oldest + 1)[:, None], d.ravel(), oldest)
        strengths = (self.occurrences @ traces).T
        strengths = strengths.reshape(
            *d.shape[:-1], len(self.problems), -1, self.outcomes.shape[-1]
        )
        return memory.pulls(strengths, sigma[..., None, None])


@dataclass(frozen=True)
class IBL(ValuesOptions):
    name = "ibl"
    citation = "Sharma & Dutt, 2017"

    sensitivity: bool = False
    """Whether a parameter multiplies the blended values. In the paper's form it is 1."""

    @property
    def parameters(self) -> tuple[cp.Parameter, ...]:
        return (D, SIGMA, SENSITIVITY) if self.sensitivity else (D, SIGMA)

    @property
    def comparisons(self) -> cp.Comparisons:
        return cp.Comparisons(
            published={} if self.sensitivity else {"LDG": {"d": 5, "sigma": 1.5}},
            ratios=[("d", "sigma")],
            baseline=NaturalMean(self.options),
            richer=None if self.sensitivity else replace(self, sensitivity=True),
        )

    @property
    def nested(self) -> list[cp.Nested]:
        return [cp.Nested(replace(self, sensitivity=False), {"sensitivity": 1})] * self.sensitivity

    def bounds(self, largest_outcome: float) -> dict[str, tuple[float, float]]:
        return {**super().bounds(largest_outcome), "d": (0, 20), "sigma": (0.01, 10)}

    def one_run(self, problems: cp.Arrays, rng: np.random.Generator) -> cp.Arrays:
        shape = samples_of(problems).instances.outcomes.shape
        return {**problems, "noise": memory.noise(rng.random(shape))}

    def prepare(self, problems: cp.Arrays) -> list[Alike]:
        return list(_grouped(samples_of(problems), problems.get("noise")))

    def predict(self, prepared: list[Alike], parameters: cp.Arrays) -> cp.Floats:
        d, sigma = parameters["d"], parameters["sigma"]
        sensitivity = parameters.get("sensitivity", np.ones(1))
        batch = np.broadcast_shapes(d.shape, sigma.shape, sensitivity.shape)[:-1]
        count, each = sum(len(alike.problems) for alike in prepared), self.response.prediction_shape
        table = np.empty((*batch, count, *each))
        by_problem = np.moveaxis(table, len(batch), 0)
        for alike in prepared:
            found = self._predicted(alike, d, sigma, sensitivity)
            found = np.broadcast_to(found, (*batch, len(alike.problems), *each))
            by_problem[alike.problems] = np.moveaxis(found, len(batch), 0)
        return table

    def _predicted(
        self, alike: Alike, d: cp.Floats, sigma: cp.Floats, sensitivity: cp.Floats
    ) -> cp.Floats:
        if alike.outcomes.shape[-1] == 1:
            return self.choose(alike.outcomes[..., 0], sensitivity)
        if alike.tables:
            pull = alike.pulls(d, np.ones(1))
            leads = [
                (pull[..., k, 1] - pull[..., k, 0]) / sigma for k in range(alike.tables.uncertain)
            ]
            return alike.signs * alike.tables.log_odds(leads, sensitivity)
        pull = alike.pulls(d, sigma)
        if alike.noise is not None:
            return self.choose(memory.blended(pull + alike.noise, alike.outcomes), sensitivity)
        return self.choose(log_chances(pull, alike.outcomes, sensitivity), np.ones(1))


def checked_parameters(
    d: ArrayLike, sigma: ArrayLike, people: int, batched: bool = False
) -> tuple[cp.Floats, cp.Floats]:
    """Both with the people on their last axis."""
    try:
        decay, spread, _ = np.broadcast_arrays(
            np.asarray(d, float), np.asarray(sigma, float), np.empty(people)
        )
        if decay.shape[-1] != people or (decay.ndim > 1 and not batched):
            raise ValueError
    except (TypeError, ValueError):
        raise cp.InputError(f"d and sigma must each be a number, or {people:,} numbers.") from None
    for parameter, values in ((D, decay), (SIGMA, spread)):
        low, high = parameter.domain
        if not (np.isfinite(values) & (low <= values) & (values <= high)).all():
            raise cp.InputError(f"{parameter.name} must be finite, from {low:g} to {high:g}.")
    return decay, spread


def _grouped(samples: cp.Samples, noise: cp.Floats | None) -> Iterator[Alike]:
    from scipy.sparse import csr_array  # Slow to import, and other models do without it.

    outcomes, counts, instance = samples.instances
    unsampled = np.flatnonzero(samples.sizes == 0) * outcomes.shape[-1]
    cells = np.append(instance, unsampled), np.append(samples.ages - 1, np.zeros_like(unsampled))
    occurrences = csr_array((np.ones(len(cells[0])), cells), (outcomes.size, samples.lengths.max()))
    # Instances from the lowest outcome, so that the order of first sight plays no part.
    places = np.lexsort((outcomes, counts == 0))
    places += np.arange(0, outcomes.size, outcomes.shape[-1]).reshape(len(samples), -1, 1)
    widths = (counts > 0).sum(axis=-1)
    widest = widths.max(axis=1)
    paired = (widest == 2) & (samples.option_count == 2) & (noise is None)
    swapped = paired & (widths[:, 0] == 1)
    places[swapped] = places[swapped, ::-1]
    group = np.where(paired, -(widths == 2).sum(axis=1), np.ceil(np.log2(widest)).astype(int))
    for number in np.unique(group).tolist():
        problems = np.flatnonzero(group == number)
        own = places[problems, :, : widest[problems].max()]
        amounts, tables = outcomes.flat[own], None
        if number < 0:
            ends = np.where(counts.flat[own] > 0, amounts, amounts[..., :1])
            tables = PairTables(ends.reshape(-1, 4), uncertain=-number)
            own = own[:, : tables.uncertain]
        yield Alike(
            problems=problems,
            outcomes=amounts,
            occurrences=csr_array(occurrences[own.ravel(), : int(samples.lengths[problems].max())]),
            tables=tables,
            signs=np.where(swapped[problems], -1.0, 1.0),
            noise=None if noise is None else noise[problems, :, : own.shape[-1]],
        )
