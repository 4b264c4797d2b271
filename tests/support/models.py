"""Models as a stranger would write them: plain rows in, plain table out."""

import numpy as np
from scipy.special import log_softmax

import choicepower as cp


class PowerUtility(cp.Model):
    name = "power"
    kind = "gambles"
    parameters = (cp.Parameter("rho", (0.2, 1), (0, 2)), cp.Parameter("beta", (0, 2), (0, np.inf)))

    def utilities(self, problems, theta):
        assert theta["rho"].shape == theta["beta"].shape == (len(theta["rho"]), 1)
        powers = problems["outcomes"] ** theta["rho"][..., None, None]
        return theta["beta"][..., None] * (problems["probabilities"] * powers).sum(axis=-1)

    def predict(self, problems, theta):
        utilities = self.utilities(problems, theta)
        return utilities[..., 0] - utilities[..., 1]


class Unfloored(cp.Response):
    def at_floor(self, predictions, floor):
        return np.zeros(self.natural(predictions, floor).shape[:-1], bool)


class OneOfTwo(Unfloored):
    """A choice among K, with K = 2."""

    prediction_shape = (2,)

    def natural(self, predictions, floor):
        return np.array(predictions)

    def mean(self, natural, exact=False):
        return np.exp(natural)

    def log_normaliser(self, natural, exact=False):
        return np.zeros(natural.shape[:-1])

    def information(self, mean, weight=1):
        return lambda x: weight * mean * (x - (mean * x).sum(axis=-1, keepdims=True))

    def simulate(self, natural, rng):
        return np.eye(2)[(natural + rng.gumbel(size=natural.shape)).argmax(axis=-1)]


class PowerUtilityOfK(PowerUtility):
    response = OneOfTwo()

    def predict(self, problems, theta):
        return log_softmax(self.utilities(problems, theta), axis=-1)


class UnitNormal(Unfloored):
    prediction_shape = ()

    def natural(self, predictions, floor):
        return np.array(predictions)[..., None]

    def mean(self, natural, exact=False):
        return natural

    def log_normaliser(self, natural, exact=False):
        return natural[..., 0] ** 2 / 2

    def information(self, mean, weight=1):
        return lambda slopes: weight * slopes

    def simulate(self, natural, rng):
        return rng.normal(natural)


class Line(cp.Model):
    """A continuous response whose mean is slope times A's first outcome, plus an intercept."""

    name = "line"
    kind = "gambles"
    response = UnitNormal()
    parameters = (cp.Parameter("slope", "norm(0, 1)"), cp.Parameter("intercept", "norm(0, 1)"))

    def predict(self, problems, theta):
        return theta["slope"] * problems["outcomes"][:, 0, 0] + theta["intercept"]
