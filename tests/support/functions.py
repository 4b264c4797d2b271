"""Models as a user would write them in a notebook."""

import numpy as np

import choicepower as cp


@cp.model(alpha=(0, 1), gamma=(0, 1), lambda_=(1, 10), epsilon=(0, 1))
def plain_cpt(outcomes, probabilities, alpha, gamma, lambda_, epsilon):
    """For two outcomes an option."""
    order = np.argsort(-np.abs(outcomes), axis=1)
    x, p = np.take_along_axis(outcomes, order, 1), np.take_along_axis(probabilities, order, 1)
    v = np.abs(x) ** alpha * np.where(x < 0, -lambda_, x > 0)
    w = np.exp(-((-np.log(p)) ** gamma))
    rest = np.where(x[:, 0] * x[:, 1] < 0, w[:, 1], 1 - w[:, 0])
    a, b = v[:, 0] * w[:, 0] + v[:, 1] * rest
    return epsilon * (a - b)


def power_utilities(outcomes, probabilities, rho, beta):
    return beta * (probabilities * np.sign(outcomes) * np.abs(outcomes) ** rho).sum(axis=1)


RANGES = {"rho": (0.2, 1), "beta": (0, 2)}
power = cp.model(power_utilities, returns="utilities", name="power", **RANGES)


def predictions(model, problems, **values):
    """One person's, by the path that every study takes."""
    from choicepower.modelling.setup import make_setup
    from choicepower.numerics.predictor import Predictor
    from choicepower.settings.declaration import Settings

    setup = make_setup(model, Settings(), named=values)
    problems = cp.resolve_problems(problems, setup.kind)
    predictor = Predictor.of(setup.suited_to(problems).model, problems, slice(None))
    return predictor.predict({name: np.asarray(x, float) for name, x in values.items()})
