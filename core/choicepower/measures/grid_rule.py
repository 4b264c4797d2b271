"""Integration on randomly shifted tensor grids, for a few parameters with independent priors."""

import math

import numpy as np

from choicepower.execution.chunks import stream
from choicepower.inputs.setup import Setup
from choicepower.interfaces.arrays import Floats
from choicepower.interfaces.prior import MarginalPrior
from choicepower.measures.grid_divergence import Axis, GridDivergence
from choicepower.measures.integrals import Integrals, Request, shifted
from choicepower.measures.predictor import Predictor

NODES = {1: 256, 2: 48, 3: 16, 4: 9, 5: 7}
"""Nodes a parameter at resolution 1, by the number of free parameters."""
REPLICATES = 4
GRIDS_PER_REPLICATE = 2
LARGEST_GRID = 120_000


class GridRule:
    replicates = REPLICATES

    def __init__(self, setup: Setup, request: Request, resolution: int) -> None:
        self._setup, self._request = setup, request
        # Scale parameters tend to come last. Putting them outermost keeps numpy's loops long.
        self._names = setup.free[::-1]
        count = len(self._names)
        self._nodes = round(NODES[count] * 4 ** ((resolution - 1) / count))
        self._grids = [
            [self._axis(name, offset) for name, offset in zip(self._names, offsets, strict=True)]
            for offsets in _stratified_offsets(count, stream(setup.seed, "grid", resolution))
        ]
        self.rows = math.prod(len(axis.nodes) for axis in self._grids[0])
        self.cost = float(self.rows * len(self._grids) * (1 + len(request.deltas)))
        self.description = f"{len(self._grids)} shifted grids of {self._nodes} nodes a parameter"

    @classmethod
    def suits(cls, setup: Setup, request: Request) -> bool:
        priors = [
            each.priors[name] for each in (setup.true, setup.alternative) for name in setup.free
        ]
        return (
            len(setup.free) in NODES
            and all(isinstance(prior, MarginalPrior) and prior.continuous for prior in priors)
            and cls(setup, request, 1).rows <= LARGEST_GRID
        )

    def integrate(self, predictor: Predictor, replicate: int) -> Integrals:
        first = replicate * GRIDS_PER_REPLICATE
        grids = self._grids[first : first + GRIDS_PER_REPLICATE]
        return Integrals.mean_of(self._on_grid(predictor, axes) for axes in grids)

    def _axis(self, name: str, offset: float) -> Axis:
        true, alternative = self._setup.true.priors[name], self._setup.alternative.priors[name]
        nodes, weights = _nodes(true, self._nodes, offset)
        if alternative is true:
            return Axis(nodes, weights, weights)
        other_nodes, other_weights = _nodes(alternative, self._nodes, offset)
        return Axis(
            np.concatenate([nodes, other_nodes]),
            np.concatenate([weights, np.zeros_like(other_weights)]),
            np.concatenate([np.zeros_like(weights), other_weights]),
        )

    def _on_grid(self, predictor: Predictor, axes: list[Axis]) -> Integrals:
        setup, request = self._setup, self._request
        values = {name: np.asarray(setup.true.support(name)[0]) for name in setup.parameters}
        values.update(zip(self._names, np.ix_(*(axis.nodes for axis in axes)), strict=True))
        predictions = predictor.predict(values)
        # Where the model did not use a parameter (lambda on gains), one node stands for all.
        unused = [stride == 0 for stride in predictions.strides[: len(axes)]]
        kept = tuple(slice(1 if flat else None) for flat in unused)
        axes = [axis.collapsed() if flat else axis for axis, flat in zip(axes, unused, strict=True)]
        natural = predictor.response.natural
        tables = GridDivergence(predictor.response, axes, natural(predictions[kept], setup.floor))
        bit = {name: 1 << position for position, name in enumerate(self._names)}

        def others(name: str) -> list[int]:
            return [subset for subset in range(1 << len(axes)) if not subset & bit[name]]

        def effect(name: str, delta: float) -> Floats:
            moved = {**values, name: shifted(values[name], delta, setup.parameters[name])}
            return tables.effect(natural(predictor.predict(moved)[kept], setup.floor), others(name))

        return Integrals(
            mpd=[tables.mpd(sum(map(bit.__getitem__, subset))) for subset in request.subsets],
            upd=[tables.upd(bit[name], others(name)) for name in request.targets],
            effect=[effect(name, delta) for name, delta in request.deltas.items()],
            floored=tables.average(predictor.response.at_floor(predictions[kept], setup.floor)),
        )


def _stratified_offsets(parameters: int, rng: np.random.Generator) -> Floats:
    """Along each parameter the grids' nodes interleave evenly, and so do each replicate's own."""
    replicate = rng.permuted(np.tile(np.arange(REPLICATES), (parameters, 1)), axis=1)
    within = np.tile(np.arange(GRIDS_PER_REPLICATE), (parameters, REPLICATES, 1))
    slots = replicate[..., None] + REPLICATES * rng.permuted(within, axis=2)
    grids = REPLICATES * GRIDS_PER_REPLICATE
    offsets: Floats = (
        slots.reshape(parameters, grids).T + rng.uniform(0.001, 0.999, parameters)
    ) / grids
    return offsets


def _nodes(prior: object, count: int, offset: float) -> tuple[Floats, Floats]:
    """Equal steps in angle. Like Gauss's nodes they crowd the ends, but they can be shifted."""
    assert isinstance(prior, MarginalPrior)
    low, high = prior.support
    if low == high:
        return np.array([low], float), np.ones(1)
    angles = np.pi * (np.arange(count) + offset) / count
    unit = np.clip(np.sin(angles / 2) ** 2, 2.0**-53, 1 - 2.0**-53)
    return prior.quantile(unit), np.sin(angles) / np.sin(angles).sum()
