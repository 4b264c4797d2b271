"""Adaptive choices from an exported table, computed directly and without the package."""

import base64
import json

import numpy as np


def read_script(path):
    return json.loads(path.read_text("utf-8").partition(" = ")[2].rstrip(";\n"))


class Chooser:
    def __init__(self, table):
        self.values = np.array(
            [np.frombuffer(base64.b64decode(x), "<f4") for x in table["values"]], float
        )
        codes = np.frombuffer(base64.b64decode(table["codes"]), np.uint8)
        first = np.array(table["levels"])[codes].reshape(
            -1, table["answers"] - 1, self.values.shape[1]
        )
        self.chances = np.concatenate([first, 1 - first.sum(axis=1, keepdims=True)], axis=1)
        self.table = table

    def posterior(self, answers):
        weights = np.ones(self.values.shape[1])
        for problem, answer in answers:
            if answer is not None:
                weights *= np.maximum(self.chances[problem, answer], self.table["floor"])
        return weights / weights.sum()

    def next(self, answers):
        """By the law of total variance: the answer removes the variance of the posterior mean."""
        weights = self.posterior(answers)
        centred = self.values - (self.values @ weights)[:, None]
        sums = self.chances.reshape(-1, len(weights)) @ np.vstack([weights, centred * weights]).T
        sums = sums.reshape(*self.chances.shape[:2], -1)
        removed = (sums[..., 1:] ** 2 / np.maximum(sums[..., :1], 1e-4)).sum(axis=1)
        variances = centred**2 @ weights
        gains = (np.sqrt(variances) - np.sqrt(np.maximum(variances - removed, 0))) @ self.table[
            "weights"
        ]
        gains[[problem for problem, _ in answers]] = -1
        return int(gains.argmax())
