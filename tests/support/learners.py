"""Learning models from their published equations, one person and one trial at a time.

A block is a list of (choice, outcomes), where outcomes maps each option that was seen to what it
paid, and a missed choice is None. Each function yields the options' probabilities on every trial.
"""

import math

import numpy as np
from scipy.optimize import minimize


def softmax(utilities):
    weights = [math.exp(x - max(utilities)) for x in utilities]
    return [x / sum(weights) for x in weights]


def delta_rule(block, options, p, initial=0):
    values, last = [initial] * options, None
    for choice, outcomes in block:
        yield softmax(
            [
                p["epsilon"] * x + p.get("perseveration", 0) * (k == last)
                for k, x in enumerate(values)
            ]
        )
        for k in range(options):
            if k in outcomes:
                error = outcomes[k] - values[k]
                values[k] += error * p.get(
                    "learning_rate", p.get("gain_rate" if error > 0 else "loss_rate")
                )
            else:
                values[k] = initial + (1 - p.get("forgetting", 0)) * (values[k] - initial)
        last = choice


def kalman(block, options, p, noise=4.0):
    """With variances in the unit of the outcomes, for any variance of the noise."""
    means, variances = [0] * options, [p["uncertainty"] * noise] * options
    for _, outcomes in block:
        bonus = [p.get("exploration", 0) * math.sqrt(x / noise) for x in variances]
        yield softmax([p["epsilon"] * x + y for x, y in zip(means, bonus, strict=True)])
        for k, outcome in outcomes.items():
            gain = variances[k] / (variances[k] + noise)
            means[k], variances[k] = (
                means[k] + gain * (outcome - means[k]),
                (1 - gain) * variances[k],
            )
        variances = [x + p["drift"] * noise for x in variances]


def win_stay_lose_shift(block, options, p):
    chances = [1 / options] * options
    for choice, outcomes in block:
        yield chances
        chances = [1 / options] * options
        if choice in outcomes:
            stay = p["stay_after_win"] if outcomes[choice] > 0 else 1 - p["shift_after_loss"]
            chances = [stay if k == choice else (1 - stay) / (options - 1) for k in range(options)]


def pvl_delta(block, options, p):
    def utility(x):
        return x ** p["alpha"] if x >= 0 else -p["lambda"] * (-x) ** p["alpha"]

    return delta_rule(
        [(c, {k: utility(x) for k, x in seen.items()}) for c, seen in block], options, p
    )


def ibl_feedback(block, options, p):
    times = [{0: [0]} for _ in range(options)]
    for now, (_, outcomes) in enumerate(block, 1):
        values = []
        for memory in times:
            activations = [math.log(sum((now - t) ** -p["d"] for t in x)) for x in memory.values()]
            retrieved = softmax([x / (p["sigma"] * math.sqrt(2)) for x in activations])
            values.append(sum(x * y for x, y in zip(memory, retrieved, strict=True)))
        yield softmax([p["epsilon"] * x for x in values])
        for k, outcome in outcomes.items():
            times[k].setdefault(outcome, []).append(now)


def played(rate, sensitivity, chances, rng):
    """The choices and outcomes of delta-rule people, where `chances` is (trials, options)."""
    values, people = np.zeros((len(rate), chances.shape[1])), np.arange(len(rate))
    choices, outcomes = [], []
    for own in chances:
        choices.append(
            choice := (sensitivity[:, None] * values + rng.gumbel(size=values.shape)).argmax(axis=1)
        )
        outcomes.append(outcome := 1.0 * (rng.random(len(rate)) < own[choice]))
        values[people, choice] += rate * (outcome - values[people, choice])
    return np.transpose(choices), np.transpose(outcomes)


def log_likelihoods(choices, outcomes, options, rate, sensitivity):
    """Of each of one person's trials, at many values of the parameters: (trials, values)."""
    values, found = np.zeros((options, len(rate))), []
    for choice, outcome in zip(choices, outcomes, strict=True):
        utilities = sensitivity * values
        found.append(utilities[choice] - np.logaddexp.reduce(utilities, axis=0))
        values[choice] += rate * (outcome - values[choice])
    return np.array(found)


def loop_deviance(point, choices, outcomes):
    """As the tutorials of the field write it."""
    values, total = np.zeros(2), 0.0
    for choice, outcome in zip(choices, outcomes, strict=True):
        weights = np.exp(point[1] * (values - values.max()))
        total -= 2 * np.log(weights[choice] / weights.sum() + 1e-300)
        values[choice] += point[0] * (outcome - values[choice])
    return total


def scalar_deviance(point, choices, outcomes):
    """The same for two options in plain floats, which is as fast as such a loop gets."""
    (rate, sensitivity), values, total = point.tolist(), [0.0, 0.0], 0.0
    for choice, outcome in zip(choices, outcomes, strict=True):
        z = sensitivity * (values[1 - choice] - values[choice])
        total += z + math.log1p(math.exp(-z)) if z > 0 else math.log1p(math.exp(z))
        values[choice] += rate * (outcome - values[choice])
    return 2 * total


def least_deviance(deviance, choices, outcomes, starts):
    data, bounds = (list(map(int, choices)), list(map(float, outcomes))), [(0, 1), (0.01, 1e4)]
    return min(minimize(deviance, x, data, "L-BFGS-B", bounds=bounds).fun for x in starts)
