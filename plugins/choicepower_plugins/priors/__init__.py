"""The built-in priors."""

import choicepower as cp
from choicepower_plugins.priors.draws import Draws
from choicepower_plugins.priors.normal import LogNormal, Normal
from choicepower_plugins.priors.ranges import Fixed, LogUniform, Uniform
from choicepower_plugins.priors.scipy_stats import ScipyDistribution


@cp.hookimpl
def choicepower_priors() -> list[type[cp.Prior]]:
    return [Uniform, LogUniform, Fixed, Normal, LogNormal, ScipyDistribution, Draws]
