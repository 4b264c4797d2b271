"""Making sets equally informative: blocks of one set, or one set cut down to another's level."""

import numpy as np

from choicepower.execution.chunks import stream
from choicepower.interfaces.arrays import Floats, Indices
from choicepower.interfaces.problems import Problems
from choicepower.selection.evidence import PriorEvidence
from choicepower.selection.selector import Selector

EVENNESS = 4
"""How much a difference between blocks counts against their common precision."""
MOST_TRIED = 100
PASSES = 3


def balanced_blocks(evidence: PriorEvidence, problems: Problems, count: int) -> Indices:
    """Each problem's block. From a random deal, pairs trade places while that evens the blocks'
    spreads in every parameter."""
    precision, rng = evidence.precision, stream(evidence.setup.seed, "blocks")
    factors = evidence.information(problems)
    block = rng.permutation(len(problems)) % count

    def own(rows: Indices | list[int]) -> Floats:
        # Taking a problem away needs the digits.
        return factors.take(rows, -1).astype(float)

    def unevenness(variances: Floats) -> Floats:
        """From shape (blocks, parameters, candidates)."""
        logs = np.log(variances) / 2
        return np.asarray(
            evidence.weights @ logs.mean(axis=0)
            + EVENNESS * np.sqrt(evidence.weights @ logs.var(axis=0))
        )

    totals = [precision.total(own(np.flatnonzero(block == k))) for k in range(count)]
    variances = np.array([precision.variances(total) for total in totals])[..., None]
    tried = np.concatenate([rng.permutation(len(problems))[:MOST_TRIED] for _ in range(PASSES)])
    for step in evidence.workers.track("Balancing", len(tried)):
        row, here = tried[step], block[tried[step]]
        there = (here + rng.integers(1, count)) % count
        rivals = rng.permutation(np.flatnonzero(block == there))[:MOST_TRIED]
        moving, others = precision.total(own([row])), own(rivals)
        traded = np.repeat(variances, len(rivals), axis=-1)
        traded[here] = precision.variances_with(totals[here] - moving, others)
        traded[there] = precision.variances_with(totals[there] + moving, others, sign=-1)
        best = unevenness(traded).argmin()
        if unevenness(traded[..., [best]]) < unevenness(variances):
            change = precision.total(own([rivals[best]])) - moving
            totals[here], totals[there] = totals[here] + change, totals[there] - change
            block[row], block[rivals[best]], variances = there, here, traded[..., [best]]
    return block


def cut_down_to(selector: Selector, loss: float, rng: np.random.Generator) -> Indices:
    """A random part of the problems, which keeps their mix, then exchanged to match the loss."""
    for row in rng.permutation(len(selector.problems)).tolist():
        selector.add([row])
        if selector.loss <= loss:
            break
    rows = np.arange(len(selector.problems))
    for member in selector.chosen[::-1][:MOST_TRIED]:
        selector.replace(member, rows, selector.features, aim=loss)
    return np.sort(selector.chosen)
