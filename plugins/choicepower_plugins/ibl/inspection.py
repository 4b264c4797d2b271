"""What IBL's memory holds: blended values at the choice, trial by trial, and by instance."""

import os
from collections.abc import Iterator
from string import ascii_uppercase
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

import choicepower as cp
from choicepower_plugins.experience.histories import samples_of
from choicepower_plugins.ibl import memory
from choicepower_plugins.ibl.model import checked_parameters

LogSource: TypeAlias = str | os.PathLike[str] | pd.DataFrame

TOGETHER = 2048
"""Sequences whose tables fit in the cache."""


def final_values(
    options: ArrayLike,
    outcomes: ArrayLike,
    d: ArrayLike,
    sigma: ArrayLike,
    *,
    seed: int | None = None,
    unsampled: float = 0.0,
) -> cp.Floats:
    """Blended values after the last sample, of shape (*batch, people, options).

    Args:
        options: Of shape (people, trials): 0 for A, 1 for B, ..., and -1 in unused cells.
        outcomes: Of the same shape.
        d, sigma: One value, one for each person, or arrays of shape (*batch, 1 or people).
        seed: Draws Equation 3's noise. Without a seed there is none.
    """
    sampled, seen = np.asarray(options), np.asarray(outcomes, float)
    if sampled.ndim != 2 or sampled.shape != seen.shape or sampled.dtype.kind not in "iu":
        raise cp.InputError(
            "options (whole numbers) and outcomes need one shape: (people, trials)."
        )
    if not (
        sampled.size and (sampled >= 0).any(axis=1).all() and np.isfinite(seen[sampled >= 0]).all()
    ):
        raise cp.InputError("Every person needs a sample, and every sample a finite outcome.")
    decay, spread = checked_parameters(d, sigma, len(sampled), batched=True)
    count, rng = max(int(sampled.max()) + 1, 2), np.random.default_rng(seed)
    values = np.empty((*decay.shape, count))
    for start in range(0, len(sampled), TOGETHER):
        people = slice(start, start + TOGETHER)
        samples = cp.Samples.of_rows(sampled[people], seen[people], count, unsampled)
        # With the instances first, sums over them run along whole rows.
        amounts = np.ascontiguousarray(samples.instances.outcomes.T)
        for row in np.ndindex(decay.shape[:-1]):
            strengths = np.ascontiguousarray(_strengths(samples, decay[row][people]).T)
            pull = memory.pulls(strengths, spread[row][people])
            if seed is not None:
                pull += memory.noise(rng.random(pull.shape))
            values[row][people] = memory.blended(pull, amounts, axis=0).T
    return values


def blended_values(
    log: LogSource, d: float, sigma: float, *, seed: int | None = None, unsampled: float = 0.0
) -> pd.DataFrame:
    """Each sample of a log, with every option's blended value just after it.

    `log` may also be one history, written as `"A:4, A:0, B:3"`. See `final_values` for the rest.
    """
    problems, tables = _read(log), []
    for outcomes, pull in _trial_by_trial(problems, d, sigma, seed):
        known = np.isfinite(pull.max(axis=-1))
        values = memory.blended(np.where(known[..., None], pull, 0), outcomes)
        tables.append(np.where(known, values, unsampled))
    columns = [f"value_{x.lower()}" for x in ascii_uppercase[: tables[0].shape[1]]]
    return problems.to_frame().join(pd.DataFrame(np.concatenate(tables), columns=columns))


def instances(log: LogSource, d: float, sigma: float, *, seed: int | None = None) -> pd.DataFrame:
    """Each instance at the final choice, with its count and its probability of retrieval."""
    problems = _read(log)
    samples = samples_of(problems.arrays)
    decay, spread = checked_parameters(d, sigma, len(samples))
    pull = memory.pulls(_strengths(samples, decay), spread[:, None, None])
    if seed is not None:
        pull += memory.noise(np.random.default_rng(seed).random(pull.shape))
    outcomes, counts, _ = samples.instances
    sequence, option, _ = where = np.nonzero((counts > 0) & (samples.sizes > 0)[..., None])
    return pd.DataFrame(
        {
            "problem": np.array(problems.ids)[sequence],
            "option": np.array(list(ascii_uppercase))[option],
            "outcome": outcomes[where],
            "count": counts[where],
            "retrieval": memory.retrieval(pull)[where],
        }
    )


def _strengths(samples: cp.Samples, d: cp.Floats) -> cp.Floats:
    outcomes, _, instance = samples.instances
    traces = memory.traces(samples.ages, d.repeat(samples.lengths), samples.lengths.max())
    strengths = np.bincount(instance, traces, outcomes.size).reshape(outcomes.shape)
    strengths[samples.sizes == 0, 0] = 1
    return np.asarray(strengths, float)


def _trial_by_trial(
    problems: cp.Problems, d: float, sigma: float, seed: int | None
) -> Iterator[tuple[cp.Floats, cp.Floats]]:
    """For each sequence, its instances' outcomes, and their pulls after each trial."""
    samples, rng = samples_of(problems.arrays), np.random.default_rng(seed)
    outcomes, counts, instance = samples.instances
    decays, spreads = checked_parameters(d, sigma, len(samples))
    for sequence, own in enumerate(np.split(instance, np.cumsum(samples.lengths)[:-1])):
        slots = (counts[sequence] > 0).sum(axis=-1).max()
        traces = memory.traces(np.arange(len(own)) + 1, decays[sequence], len(own))
        strengths = np.zeros((len(own), samples.option_count, slots))
        _, options, places = np.unravel_index(own, outcomes.shape)
        for trial, (option, place) in enumerate(zip(options, places, strict=True)):
            strengths[trial:, option, place] += traces[: len(own) - trial]
        pull = memory.pulls(strengths, spreads[sequence])
        if seed is not None:
            pull += memory.noise(rng.random(pull.shape))
        yield outcomes[sequence, :, :slots], pull


def _read(log: Any) -> cp.Problems:
    if isinstance(log, str) and log[1:2] == ":" and log[2:3] not in "\\/":
        pairs = [sample.strip().partition(":")[::2] for sample in log.split(",")]
        log = pd.DataFrame(pairs, columns=["option", "outcome"])
        log = log.assign(problem="1", trial=log.index + 1)
    return cp.read_problems(log, "histories")
