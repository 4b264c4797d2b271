"""The order in which the options are sampled."""

import numpy as np

import choicepower as cp


def search_orders(
    sizes: cp.Indices, first: cp.Indices, options: int, rate: float, rng: np.random.Generator
) -> cp.Indices:
    """The option of each sample, of shape (sequences, trials); -1 after the last.

    Each option's draws are cut at random into runs, and the options take turns. The number of runs
    makes the switch ratio `rate` on average, or the least that still visits every option.
    """
    count, longest = len(sizes), int(sizes.max())
    switches = np.floor(rate * (options * sizes - 1) + rng.random(count)).astype(np.intp)
    turn = (np.arange(options) - first[:, None]) % options
    cuts = (np.maximum(switches, options - 1)[:, None] - turn) // options
    used = (np.arange(longest) < sizes[:, None])[:, None]
    # A cut comes before a draw, so never before the first.
    lots = np.where(used & (np.arange(longest) > 0), rng.random((count, options, longest)), 2)
    ranked = np.concatenate([np.zeros((count, options, 1)), np.sort(lots)], axis=-1)
    run = np.cumsum(lots <= np.take_along_axis(ranked, cuts[..., None], -1), axis=-1)
    end = options * longest
    places = np.sort(np.where(used, run * options + turn[..., None], end).reshape(count, -1))
    return np.asarray(np.where(places < end, (places + first[:, None]) % options, -1))
