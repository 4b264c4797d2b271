"""The built-in estimators. Each works with any model."""

import choicepower as cp
from choicepower_plugins.estimators.bayes import Bayes
from choicepower_plugins.estimators.brier import Brier
from choicepower_plugins.estimators.genetic import Genetic
from choicepower_plugins.estimators.hierarchical import Hierarchical
from choicepower_plugins.estimators.maximum_likelihood import MaximumLikelihood
from choicepower_plugins.estimators.nelder_mead import GridNelderMead
from choicepower_plugins.estimators.percent_correct import PercentCorrect


@cp.hookimpl
def choicepower_estimators() -> list[type[cp.Estimator]]:
    return [MaximumLikelihood, GridNelderMead, Genetic, Bayes, Hierarchical, Brier, PercentCorrect]
