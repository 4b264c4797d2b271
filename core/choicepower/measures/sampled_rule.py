"""Integration on scrambled Sobol points, for many parameters and for joint or discrete priors.

Each point is a true person, an alternative person and a random subset of the parameters. A random
subset takes the place of the average over all of them, so the cost is linear in their number.
"""

from collections.abc import Collection

import numpy as np

from choicepower.execution.chunks import stream
from choicepower.inputs.setup import Setup
from choicepower.interfaces.arrays import Arrays, Floats
from choicepower.measures.integrals import Integrals, Request, shifted
from choicepower.measures.predictor import Predictor

REPLICATES = 8
POINTS = 1024
"""Points in one table. Fewer rows leave room for more problems, which can share work."""
BLOCKS = 2
"""Tables a replicate at resolution 1."""
COST_OF_A_ROW = 4
"""A row of unrelated values costs about as much as four on a grid."""


class SampledRule:
    replicates = REPLICATES
    rows = POINTS

    def __init__(self, setup: Setup, request: Request, resolution: int) -> None:
        self._setup, self._request, self._resolution = setup, request, resolution
        self._blocks = BLOCKS * 4 ** (resolution - 1)
        points = REPLICATES * POINTS * self._blocks
        tables = 2 + len(request.subsets) + len(request.targets) + len(request.deltas)
        self.cost = float(COST_OF_A_ROW * points * tables)
        self.description = f"{points:,} Sobol pairs"

    def integrate(self, predictor: Predictor, replicate: int) -> Integrals:
        from scipy.stats import qmc  # Slow to import, and grids do without it.

        setup = self._setup
        sizes = [setup.true.dimensions, setup.alternative.dimensions, len(setup.free)]
        sobol = qmc.Sobol(sum(sizes), rng=stream(setup.seed, "sobol", self._resolution, replicate))
        blocks = []
        for _ in range(self._blocks):
            true, alternative, coins = np.split(sobol.random(POINTS), np.cumsum(sizes)[:2], axis=1)
            redrawn = dict(zip(setup.free, coins.T < 0.5, strict=True))
            people = setup.true.draw(true), setup.alternative.draw(alternative)
            blocks.append(self._on_points(predictor, *people, redrawn))
        return Integrals.mean_of(blocks)

    def _on_points(
        self, predictor: Predictor, true: Arrays, alternative: Arrays, redrawn: Arrays
    ) -> Integrals:
        setup, request, response = self._setup, self._request, predictor.response
        predictions = predictor.predict(true)
        own = response.natural(predictions, setup.floor)
        own_mean, divergence = response.mean(own), response.divergence_from(own)
        mixed = {**true}
        mixed.update({k: np.where(coin, alternative[k], true[k]) for k, coin in redrawn.items()})

        def natural(values: Arrays) -> Floats:
            return predictor.natural(values, setup.floor)

        def symmetrised(other: Floats) -> Floats:
            nats: Floats = ((own_mean - response.mean(other)) * (own - other)).sum(axis=-1)
            return nats / 2

        def mpd(subset: Collection[str]) -> Floats:
            other = natural({**true, **{name: alternative[name] for name in subset}})
            nats: Floats = divergence(other).mean(axis=0)
            return np.maximum(nats, 0)

        upd, effect = [], []
        if request.targets:
            at_mixed = natural(mixed)
            mixed_nats = divergence(at_mixed)
        for name in request.targets:
            # One of the two tables that Equation 7 compares is the mixed one; flip for the other.
            coin = redrawn[name]
            flipped = natural({**mixed, name: np.where(coin, true[name], alternative[name])})
            upd.append(np.where(coin, -1.0, 1.0) @ (divergence(flipped) - mixed_nats) / POINTS)
            if name in request.deltas:
                moved = shifted(true[name], request.deltas[name], setup.parameters[name])
                unmoved = np.where(coin[:, None, None], flipped, at_mixed)
                change = symmetrised(natural({**mixed, name: moved})) - symmetrised(unmoved)
                effect.append(change.mean(axis=0))
        floored = response.at_floor(predictions, setup.floor).mean(axis=0)
        return Integrals([mpd(subset) for subset in request.subsets], upd, effect, floored)
