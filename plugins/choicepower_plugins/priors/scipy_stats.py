"""Any frozen univariate scipy.stats distribution, as an object or written as a call."""

import ast
import math
import re
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

import choicepower as cp


@dataclass(frozen=True)
class ScipyDistribution(cp.MarginalPrior):
    name = "scipy"
    example = "beta(2, 2) from scipy.stats"

    frozen: Any

    def __post_init__(self) -> None:
        with np.errstate(all="ignore"):
            ends = np.asarray(self.frozen.support(), float)
        if ends.shape != (2,) or math.isnan(ends.sum(where=~np.isinf(ends))):
            raise cp.InputError(f"{self.describe()} has invalid arguments; see scipy.stats.")

    @classmethod
    def from_spec(cls, spec: object) -> Self | None:
        if isinstance(spec, str):
            return cls(_call(spec.strip())) if re.fullmatch(r"\s*\w+\(.*\)\s*", spec) else None
        return cls(spec) if hasattr(spec, "ppf") and hasattr(spec, "dist") else None

    @property
    def support(self) -> tuple[float, float]:
        low, high = self.frozen.support()
        # A truncated distribution's ends come back with rounding error: -1e-17 is meant as 0.
        return round(float(low), 14), round(float(high), 14)

    @property
    def continuous(self) -> bool:
        return hasattr(self.frozen.dist, "pdf")

    def quantile(self, unit: cp.Floats) -> cp.Floats:
        return np.asarray(self.frozen.ppf(unit), float).clip(*self.support)

    def to_spec(self) -> object:
        from scipy import stats  # Slow to import, and most priors do without it.

        family: Any = self.frozen.dist
        if type(family).__name__ != type(vars(stats).get(family.name)).__name__:
            return None
        names = [*(family.shapes or "").replace(",", " ").split(), "loc", "scale"]
        values = dict(zip(names, self.frozen.args, strict=False)) | self.frozen.kwds
        return f"{family.name}({', '.join(f'{k}={float(x)!r}' for k, x in values.items())})"

    def describe(self) -> str:
        arguments = [str(x) for x in self.frozen.args]
        arguments += [f"{k}={v}" for k, v in self.frozen.kwds.items()]
        return f"scipy.stats.{self.frozen.dist.name}({', '.join(arguments)})"


def _call(text: str) -> object:
    from scipy import stats  # Slow to import, and most priors do without it.

    name = text.partition("(")[0]
    family = getattr(stats, name, None)
    if not isinstance(family, stats.rv_continuous | stats.rv_discrete):
        raise cp.InputError(f"scipy.stats has no univariate distribution {name!r}.")
    try:
        call: Any = ast.parse(text, mode="eval").body
        arguments = [float(ast.unparse(value)) for value in call.args]
        keywords = {each.arg: float(ast.unparse(each.value)) for each in call.keywords}
        if name == "uniform" and arguments:
            raise cp.InputError(
                f"{text} is ambiguous, as scipy reads it as a start and a width. Write LOW:HIGH."
            )
        frozen = family(*arguments, **keywords)
        _require_named_shift(text, frozen)
        return frozen
    except cp.InputError:
        raise
    except SyntaxError, ValueError, TypeError, AttributeError:
        raise cp.InputError(
            f"cannot read {text}. {name} takes numbers for: {family.shapes or 'no shape'}, "
            "then loc and scale."
        ) from None


def _require_named_shift(text: str, frozen: Any) -> None:
    """After its shapes scipy takes a shift, where most other software takes a scale or a rate."""
    family = frozen.dist
    shapes, more = frozen.args[: family.numargs], frozen.args[family.numargs :]
    # The location of a normal is meant as one, and so are the last two of beta(a, b, loc, scale).
    unbounded = np.isinf(family.support(*shapes)).all() if len(shapes) == family.numargs else True
    if not more or more[0] == 0 or unbounded or len(frozen.args) > 3:
        return
    start = f"{family.name}({''.join(f'{x:g}, ' for x in shapes)}"
    raise cp.InputError(
        f"{text} is ambiguous, as scipy reads {more[0]:g} as a shift of the whole distribution. "
        f"Name it: {start}scale={more[0]:g}) for a scale (1 over a rate), or "
        f"{start}loc={more[0]:g}) for a shift."
    )
