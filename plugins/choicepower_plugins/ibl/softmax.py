"""Equation 4, averaged over draws of the noise, for any number of instances and options."""

from functools import cache

import numpy as np

import choicepower as cp
from choicepower_plugins.ibl.memory import noise, retrieval

POINTS = 512
CELLS = 100_000


def log_chances(pull: cp.Floats, outcomes: cp.Floats, sensitivity: cp.Floats) -> cp.Floats:
    """Shape (*batch, problems, options), from pulls of (*batch, problems, options, instances)."""
    batch = np.broadcast_shapes(pull.shape[:-2], sensitivity.shape)
    options, slots = pull.shape[-2:]
    weights, amounts = (
        np.broadcast_to(x, (*batch, options, slots)).reshape(-1, options, slots).swapaxes(0, 1)
        for x in (retrieval(pull), outcomes * sensitivity[..., None, None])
    )
    factors, table = _noise_factors(options, slots), np.empty(weights.shape[:2])
    for start in range(0, table.shape[1], CELLS // POINTS):
        rows = slice(start, start + CELLS // POINTS)
        # Noise multiplies each instance's weight, so blending under all draws is a matrix product.
        values = (weights[:, rows] * amounts[:, rows]) @ factors
        values /= weights[:, rows] @ factors
        values -= values.max(axis=0)
        shift = values.max(axis=-1, keepdims=True)
        values -= shift
        odds = np.exp(np.maximum(values, -700, out=values), out=values)
        odds /= np.einsum("orq,or->rq", odds, np.exp(shift[..., 0]))
        table[:, rows] = np.log(odds.mean(axis=-1)) + shift[..., 0]
    return table.T.reshape(*batch, options)


@cache
def _noise_factors(options: int, slots: int) -> cp.Floats:
    """Fixed Sobol points, so that the likelihood is the same whatever the seed."""
    from scipy.stats import qmc  # Slow to import, and two-outcome problems do without it.

    # Histories are grouped by powers of two, so none depends on which others come with it.
    padded = 1 << (slots - 1).bit_length()
    if options * padded > qmc.Sobol.MAXDIM:
        raise cp.InputError(f"{slots:,} distinct outcomes of one option are more than IBL takes.")
    uniform = qmc.Sobol(options * padded, rng=0).random(POINTS)[:, : options * slots]
    # Sobol's first dimensions are its best, and the first slots are the ones always in use.
    return np.ascontiguousarray(np.exp(noise(uniform.T)).reshape(slots, options, -1).swapaxes(0, 1))
