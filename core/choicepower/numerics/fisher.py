"""The Fisher information at draws from the prior, and the confounding that it reveals."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np

from choicepower.arrays import Arrays, Flags, Floats, Indices
from choicepower.modelling.experiment import Experiment
from choicepower.modelling.population import Population
from choicepower.numerics.playing import along
from choicepower.numerics.predictor import Predictor, problem_chunks
from choicepower.parallel.workers import Workers
from choicepower.randomness import stream
from choicepower.responses.base import Response

DRAWS = 256
"""Draws from the prior at which the information is computed. Only means and quantiles over them are
used, and the work grows in proportion."""
PRIOR_DRAWS = 8192
"""For the prior's deviations and correlations. They need no predictions, and so can be many: a
correlation's standard error is at most about 0.01."""
EXPERIENCES = 1000
"""Experienced problems, over the whole set, that stand for the average over samples. It trades
simulation error against time."""
STEP = 1e-6
"""Of a forward difference, in the prior's deviations. Its truncation error is of the order of STEP,
and its rounding error of 1e-16 / STEP."""
ROUNDING = 1e-13
"""A relative change this small, some hundreds of units in the last place, is rounding error."""
EXACT = 1e-7
"""Confounding is exact if less than this share of an effect is unexplained, and a smaller
eigenvalue adds nothing to the rank. It lies well above RIDGE, and above the STEP**2 or so that
finite differences leave of a true 0."""
NEAR = 0.02
"""Confounding is near if less than this share of a parameter's effect is unexplained by the others
at the median draw. It is a convention, equal to a variance inflation factor of 50."""
LINKED = 0.05
"""Confounded parameters are reported together if their median absolute partial correlation is above
this. It is a convention, and decides only how they are grouped."""
RIDGE = 1e-11
"""Makes a singular correlation matrix invertible. It must stay far below EXACT, since it adds to
every unexplained share."""
STRONG = 0.5
"""Errors that correlate this much make a trade-off. It is Cohen's convention for a large one."""
FAVOURABLE = 0.9
"""Rank is read at this quantile of the draws: where predictions saturate it only seems lower."""


@dataclass(frozen=True, eq=False)
class FisherInformation:
    """Matrices of shape (draws, parameters, parameters), in units of the prior's deviations on
    each parameter's scale of analysis. `stretch` is that unit in deviations of the plain values."""

    names: list[str]
    fisher: Floats
    directions: Floats
    """Like `fisher` and of equal rank, but a near-certain choice counts as much as any other, so
    that the rank can be read off at any outcome scale."""
    prior_correlation: Floats
    stretch: Floats

    def posterior_covariances(self) -> Floats:
        """The normal approximation, per draw."""
        # (prior^-1 + fisher)^-1, written so that a singular prior needs no inverse.
        eigenvalues, eigenvectors = np.linalg.eigh(self.prior_correlation)
        root = eigenvectors * np.sqrt(np.maximum(eigenvalues, 0))
        gains, axes = np.linalg.eigh(root.T @ self.fisher @ root)
        factor = root @ axes / np.sqrt(1 + np.maximum(gains, 0))[:, None]
        return np.asarray(factor @ factor.mT)

    def trade_offs(self) -> list[TradeOff]:
        correlations = correlations_of(self.posterior_covariances().mean(axis=0))
        return [
            TradeOff((self.names[j], self.names[k]), float(correlations[j, k]))
            for j, k in combinations(range(len(self.names)), 2)
            if abs(correlations[j, k]) >= STRONG
        ]


@dataclass(frozen=True)
class TradeOff:
    """Two parameters whose errors go together, with the correlation of those errors."""

    parameters: tuple[str, str]
    correlation: float


def fisher_information(
    experiment: Experiment, population: Population, workers: Workers
) -> FisherInformation:
    model, seed, names = experiment.setup.model, experiment.setup.seed, population.varying
    sample = population.sample(PRIOR_DRAWS, stream(seed, "fisher"))
    draws = {name: values[:DRAWS] for name, values in sample.items()}
    scales = experiment.setup.scales
    centred = scales.of(sample) - scales.of(sample).mean(axis=1, keepdims=True)
    deviations = centred.std(axis=1, keepdims=True)
    scores = centred / np.where(deviations > 0, deviations, 1)
    # Stepping towards the prior's mean cannot leave the domain.
    signs = np.where(centred[:, :DRAWS] < 0, 1.0, -1.0)
    units = deviations * scales.derivatives(draws)
    steps = dict(zip(names, STEP * signs * units, strict=True))
    stretch = units.T / np.array([sample[name].std() or 1 for name in names], float)
    problems, _, weights = experiment.expected(EXPERIENCES, stream(seed, "fisher samples"))
    rng = stream(seed, "fisher trials")
    tasks = [
        partial(
            _on_chunk,
            along(Predictor.of(model, problems, rows), draws, rng),
            weights[rows],
            draws,
            steps,
        )
        for rows in problem_chunks(len(problems), DRAWS * len(names), model)
    ]
    fisher, directions = sum(workers.run("Fisher information", tasks), np.zeros((2, 1, 1, 1)))
    return FisherInformation(names, fisher, directions, scores @ scores.T / PRIOR_DRAWS, stretch)


def finite_difference_jacobian(
    predictor: Predictor, draws: Arrays, steps: Arrays
) -> tuple[Floats, Floats]:
    """Natural parameters, and their derivatives (draws, parameters, problems, channels).

    Each step is STEP times the unit in which its derivative is wanted. Rounding error counts as 0.
    """
    natural, jacobian = predictor.natural(draws, 0), []
    # Log-odds near 0 are differences of larger values. A number's terms have a unit of their own.
    rounding = ROUNDING * (predictor.response.is_choice + np.abs(natural))
    for name, step in steps.items():
        change = predictor.natural({**draws, name: draws[name] + step}, 0) - natural
        change[np.abs(change) <= rounding] = 0
        jacobian.append(change * (np.sign(step) / STEP)[:, None, None])
    return natural, np.stack(jacobian, axis=1)


def normalised_jacobian(response: Response, natural: Floats, jacobian: Floats) -> Floats:
    """The same directions, with no problem outweighing the others."""
    jacobian = response.directions(natural[:, None], jacobian)
    return np.asarray(jacobian / np.sqrt(1 + np.square(jacobian).sum(axis=(1, 3), keepdims=True)))


def _on_chunk(predictor: Predictor, weights: Floats, draws: Arrays, steps: Arrays) -> Floats:
    natural, jacobian = finite_difference_jacobian(predictor, draws, steps)
    response = predictor.response
    normalised = normalised_jacobian(response, natural, jacobian)
    mean, weights = response.mean(natural[:, None], exact=True), weights[:, None]
    informed = response.information(mean, weights)(jacobian)
    return np.stack([_summed(jacobian, informed), _summed(normalised, weights * normalised)])


def _summed(left: Floats, right: Floats) -> Floats:
    shape = (*left.shape[:2], -1)
    return np.asarray(left.reshape(shape) @ right.reshape(shape).mT)


@dataclass(frozen=True)
class Confounding:
    parameters: tuple[str, ...]
    exact: bool
    """Whether no number of answers to these problems could separate them."""


def information_rank(directions: Floats) -> Indices:
    """The rank of the Fisher information, given the `directions` of one or more sets."""
    ranks = (np.linalg.eigvalsh(correlations_of(directions)) > EXACT).sum(axis=-1)
    return np.asarray(np.quantile(ranks, FAVOURABLE, axis=-1, method="higher"))


def exactly_confounded(directions: Floats) -> Flags:
    return _collinear(directions, FAVOURABLE, EXACT)


def find_confounding(
    information: FisherInformation, imprecise: Collection[str]
) -> list[Confounding]:
    """Near confounding is harmless given enough problems, so only `imprecise` ones count for it."""
    names, directions = information.names, information.directions
    linked = np.median(np.abs(correlations_of(_precision(directions))), axis=0) > LINKED
    exact = exactly_confounded(directions)
    near = ~exact & _collinear(directions, 0.5, NEAR) & np.isin(names, list(imprecise))
    return [
        Confounding(tuple(names[k] for k in group), exact=members is exact)
        for members in (exact, near)
        for group in _connected(linked & np.outer(members, members))
    ]


def _collinear(directions: Floats, quantile: float, share: float) -> Flags:
    """Whether regression on the others leaves less than `share` of a parameter's effect
    unexplained (the inverse of its variance inflation factor), at this quantile of the draws."""
    unexplained = 1 / np.linalg.diagonal(_precision(directions))
    seen = np.linalg.diagonal(directions).any(axis=-2)
    return np.asarray(seen & (np.quantile(unexplained, quantile, axis=-2) < share))


def _precision(directions: Floats) -> Floats:
    return np.linalg.inv(correlations_of(directions) + RIDGE * np.eye(directions.shape[-1]))


def correlations_of(matrices: Floats) -> Floats:
    scale = np.sqrt(np.abs(np.linalg.diagonal(matrices)))
    scale = np.where(scale > 0, scale, np.inf)
    correlation: Floats = matrices / scale[..., :, None] / scale[..., None, :]
    return correlation


def _connected(linked: Flags) -> list[tuple[int, ...]]:
    reachable = np.linalg.matrix_power(linked, len(linked))
    groups = dict.fromkeys(tuple(np.flatnonzero(row).tolist()) for row in reachable)
    return [group for group in groups if len(group) > 1]
