"""Adaptive Metropolis proposals for several chains at once."""

import numpy as np

import choicepower as cp


class Walker:
    """Random-walk proposals shaped like the path so far. The learning dies down, so the chains
    keep their target (Haario, Saksman & Tamminen, 2001)."""

    def __init__(self, dimensions: int, rng: np.random.Generator) -> None:
        self._rng, self._steps, self._size = rng, 0, 0.5
        self._centre, self._covariance = np.zeros(dimensions), 0.01 * np.eye(dimensions)

    def propose(self, states: cp.Floats) -> cp.Floats:
        self._steps += 1
        if self._steps == 1:
            self._centre = states.mean(axis=0)
        # Weights that grow with time let the start be forgotten.
        offsets, weight = states - self._centre, 3 / (self._steps + 30)
        self._centre = self._centre + weight * offsets.mean(axis=0)
        self._covariance += weight * (offsets.T @ offsets / len(states) - self._covariance)
        shape = np.linalg.cholesky(self._covariance + 1e-12 * np.eye(len(self._centre)))
        return np.asarray(states + self._size * self._rng.standard_normal(states.shape) @ shape.T)

    def learn(self, moves: cp.Flags) -> None:
        self._size *= np.exp((moves.mean() - 0.25) / np.sqrt(self._steps + 10))
