"""Learning tasks, and the models that learn from their outcomes."""

import choicepower as cp
from choicepower_plugins.learning.delta import DeltaRule, PVLDelta
from choicepower_plugins.learning.instances import IBLFeedback
from choicepower_plugins.learning.kalman import KalmanFilter
from choicepower_plugins.learning.kind import Tasks
from choicepower_plugins.learning.tasks import Bandit, DriftingBandit, Iowa, Repeated
from choicepower_plugins.learning.win_stay import WinStayLoseShift


@cp.hookimpl
def choicepower_models() -> list[type[cp.Model]]:
    return [DeltaRule, KalmanFilter, WinStayLoseShift, PVLDelta, IBLFeedback]


@cp.hookimpl
def choicepower_problem_kinds() -> list[type[cp.ProblemKind]]:
    return [Tasks]


@cp.hookimpl
def choicepower_decision_sets() -> list[type[cp.DecisionSet]]:
    return [Bandit, DriftingBandit, Iowa, Repeated]
