"""A model with two parameters replaced by their ratio, so that the ratio can be profiled."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from choicepower.inputs.population import Population
from choicepower.inputs.search import Search
from choicepower.interfaces.arrays import Arrays, Floats
from choicepower.interfaces.box import Box, Range
from choicepower.interfaces.model import Model, Parameter
from choicepower.interfaces.response import Response

RATIO, PLACE = "the ratio", "the place along it"


@dataclass(frozen=True)
class RatioForm(Model):
    """At each ratio, `PLACE` runs over exactly those pairs that lie within the original bounds."""

    name = "ratio form"
    broadcasts = False

    original: Search
    top: str
    bottom: str

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return ()

    @property
    def response(self) -> Response:
        return self.original.model.response

    def search(self) -> Search:
        ranges = dict(self.original.box.ranges)
        top, bottom = ranges.pop(self.top), ranges.pop(self.bottom)
        ratio = Range(top.low / bottom.high, top.high / bottom.low, logarithmic=True)
        ranges = {RATIO: ratio, PLACE: Range(0, 1), **ranges}
        return Search(self, Box(ranges), self.original.fixed, Population(ranges))

    def prepare(self, problems: Arrays) -> Any:
        return self.original.model.prepare(problems)

    def predict(self, prepared: Any, parameters: Arrays) -> Floats:
        others = dict(parameters)
        ratio, place = np.maximum(others.pop(RATIO), 1e-300), others.pop(PLACE)
        top, bottom = (self.original.box.ranges[name] for name in (self.top, self.bottom))
        least, most = (np.clip(end / ratio, bottom.low, bottom.high) for end in top.support)
        value = least * (most / least) ** place
        pair = {self.top: np.clip(ratio * value, *top.support), self.bottom: value}
        table = self.original.model.predict(prepared, others | pair)
        return np.broadcast_to(
            table, (len(ratio), *table.shape[-1 - len(self.response.prediction_shape) :])
        )


def has_ratio(search: Search, top: str, bottom: str) -> bool:
    ranges = search.box.ranges
    return {top, bottom} <= ranges.keys() and ranges[top].low >= 0 and ranges[bottom].low > 0
