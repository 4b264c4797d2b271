"""Broomell & Bhatia's equations, written directly and sharing nothing with the package."""

from collections import Counter
from fractions import Fraction
from itertools import combinations, product

import numpy as np
from scipy.special import expit, xlogy


def prelec(p, theta, loss):
    return np.exp(-((-np.log(p)) ** theta["gamma"]))


def value(gamble, theta, weigh=prelec):
    """Equations 13-17, with ties merged and cumulative probabilities in exact fractions."""
    merged = Counter()
    for outcome, chance in gamble:
        merged[outcome] += Fraction(str(chance))

    def weight(p, loss):
        return float(p) if p in (0, 1) else weigh(float(p), theta, loss)

    total = 0.0
    for outcome, chance in merged.items():
        loss = outcome < 0
        beyond = sum(p for x, p in merged.items() if (x < outcome if loss else x > outcome))
        alpha = theta.get("alpha_loss", theta["alpha"]) if loss else theta["alpha"]
        utility = abs(outcome) ** alpha * (-theta["lambda"] if loss else outcome > 0)
        total = total + utility * (weight(beyond + chance, loss) - weight(beyond, loss))
    return total


def log_odds(problems, theta, weigh=prelec):
    differences = [value(a, theta, weigh) - value(b, theta, weigh) for a, b in problems]
    return np.stack(np.broadcast_arrays(*(theta["epsilon"] * x for x in differences)), axis=-1)


def chance_of_a(problems, theta, floor=0.001):
    return np.clip(expit(log_odds(problems, theta)), floor, 1 - floor)


def kl_bits(p, q):
    return (xlogy(p, p / q) + xlogy(1 - p, (1 - p) / (1 - q))) / np.log(2)


def gauss_grid(ranges, nodes):
    """Parameter vectors and their weights. A range whose ends are equal is one node."""
    x, w = np.polynomial.legendre.leggauss(nodes)
    axes = [
        list(zip(low + (high - low) * (x + 1) / 2, w / 2, strict=True))
        if low < high
        else [(low, 1)]
        for low, high in ranges.values()
    ]
    points = np.array(list(product(*axes)))
    return dict(zip(ranges, points[..., 0].T, strict=True)), points[..., 1].prod(axis=1)


class DoubleSum:
    """Every true person against every alternative one, for every subset."""

    def __init__(self, problems, true, alternative, free):
        self.problems, self.free, self._known = problems, free, {}
        self.true = {name: values[:, None] for name, values in true[0].items()}
        self.alternative = {name: values[None, :] for name, values in alternative[0].items()}
        self.weights = np.outer(true[1], alternative[1])[..., None]
        self.p = chance_of_a(problems, self.true)

    def expected(self, subset, moved=(), symmetrised=False):
        if moved:
            return self._summed(subset, moved, symmetrised)
        if (key := (frozenset(subset), symmetrised)) not in self._known:
            self._known[key] = self._summed(subset, moved, symmetrised)
        return self._known[key]

    def _summed(self, subset, moved, symmetrised):
        other = {**self.true, **{name: self.alternative[name] for name in subset}, **dict(moved)}
        q = chance_of_a(self.problems, other)
        bits = (kl_bits(self.p, q) + kl_bits(q, self.p)) / 2 if symmetrised else kl_bits(self.p, q)
        return (self.weights * bits).sum(axis=(0, 1))

    def without(self, name):
        others = [other for other in self.free if other != name]
        return [c for size in range(len(self.free)) for c in combinations(others, size)]

    def upd(self, name):
        gains = [self.expected((*s, name)) - self.expected(s) for s in self.without(name)]
        return np.mean(gains, axis=0)

    def effect(self, name, delta):
        moved = {name: self.true[name] + delta}
        gains = [
            self.expected(s, moved, symmetrised=True) - self.expected(s, symmetrised=True)
            for s in self.without(name)
        ]
        return np.mean(gains, axis=0)
