"""The hierarchical sampler against posteriors that can be found in another way."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from choicepower.interfaces.box import Range
from choicepower.interfaces.hierarchy import Hierarchy, Level, LinkScale
from choicepower.numerics.hierarchical.chains import Chains
from choicepower.numerics.hierarchical.mixed_model import Approximation, Bend, MixedModel, Quadratic

PERSON = np.array([0, 0, 1, 1, 1, 2, 3, 3])


def hierarchy(count, person, spread=1.0):
    scales = dict.fromkeys("abc"[:count], LinkScale("identity", Range(-99, 99)))
    people, spreads = person[-1] + 1, np.full(count, spread)
    levels = [Level(np.ones((people, 1)), np.ones((1, count)), spreads)]
    if people < len(person):
        levels.append(Level(np.linspace(-1, 1, len(person))[:, None], np.ones((1, count)), spreads))
    return Hierarchy(scales, np.zeros(count), np.ones(count), tuple(levels), person)


def random_model(rng, chains=1):
    roots = rng.normal(size=(len(PERSON), 3, 3))
    likelihood = Quadratic((roots @ roots.mT).T[:, :, None], rng.normal(size=(3, 1, len(PERSON))))
    matrix = np.zeros((3, 3, 1, len(PERSON)))
    matrix[1:, 1:] = rng.normal(size=matrix[1:, 1:].shape)
    direction = np.eye(3)[0, :, None, None] + 0 * likelihood.slope
    bend = Bend(likelihood.slope, direction, matrix, np.ones((1, len(PERSON))))
    found = Approximation(likelihood, bend, np.full((2, 3), 0.6), np.empty(0), np.empty(0))
    vectors = rng.normal(0.5, 0.3, (chains, 18))
    return found, vectors


def test_the_mixed_model_has_the_moments_and_gradient_of_one_large_normal():
    found, (vector,) = random_model(np.random.default_rng(0))
    found, both = found._replace(bend=None), hierarchy(3, PERSON)
    curvature = np.einsum("iju,uv->uivj", found.likelihood.curvature[:, :, 0], np.eye(8)).reshape(
        24, 24
    )
    slope = found.likelihood.slope[:, 0].T.ravel()

    def dense(vector):
        people, conditions = MixedModel.at(vector[None], found, both).states
        mean = (people.means[:, 0, PERSON] + conditions.means[:, 0]).T.ravel()
        prior = np.kron(PERSON[:, None] == PERSON, people.covariance[0])
        prior += np.kron(np.eye(8), conditions.covariance[0])
        centre = np.linalg.solve(curvature, slope)
        evidence = stats.multivariate_normal(mean, prior + np.linalg.inv(curvature)).logpdf(centre)
        # With no deviations, this is the hyperprior but for the members' normalising constants.
        for state in (people, conditions):
            members = len(state.level.design)
            evidence += state.log_density(np.zeros((3, 1, members)))[0]
            evidence += members / 2 * np.linalg.slogdet(state.covariance[0]).logabsdet
        covariance = np.linalg.inv(np.linalg.inv(prior) + curvature)
        return evidence, covariance @ (np.linalg.solve(prior, mean) + slope), covariance

    model, (_, mean, covariance) = MixedModel.at(vector[None], found, both), dense(vector)
    assert model.marginals()[0].ravel() == pytest.approx(mean)
    assert model.marginals()[1] == pytest.approx(
        np.einsum("uiuj->uij", covariance.reshape(8, 3, 8, 3))
    )
    differences = [(dense(vector + x)[0] - dense(vector - x)[0]) / 2e-5 for x in 1e-5 * np.eye(18)]
    assert model.gradient()[0] == pytest.approx(differences, abs=1e-4)


def test_the_bend_is_undone_exactly_and_keeps_volumes():
    rng = np.random.default_rng(1)
    found, vectors = random_model(rng)
    model, z = MixedModel.at(vectors, found, hierarchy(3, PERSON)), rng.normal(size=(3, 1, 12))

    def moved(scores, bent=True):
        return np.dstack(model.deviations(np.dsplit(scores, [4]), bent))

    assert np.dstack(model.z_scores(np.dsplit(moved(z), [4]))) == pytest.approx(z)
    steps = 1e-5 * np.eye(36).reshape(36, *z.shape)
    bent, plain = (
        np.linalg.slogdet([(moved(z + x, how) - moved(z - x, how)).ravel() / 2e-5 for x in steps])
        for how in (True, False)
    )
    assert bent == pytest.approx(plain, abs=1e-5) and not np.allclose(moved(z), moved(z, False))


@pytest.mark.parametrize("person", [np.arange(6), np.arange(6) // 2], ids=["people", "conditions"])
def test_chains_reach_the_exact_posterior_from_a_poor_approximation(person):
    """Of binomial counts, by importance sampling from the prior."""
    rng, hits = np.random.default_rng(2), np.array([0, 1, 3, 2, 4, 4])

    class Counts:
        def at(self, scores):
            return hits * scores[..., 0] - 4 * np.logaddexp(0, scores[..., 0])

    target = Counts()
    target.hierarchy = own = hierarchy(1, person)
    count, size, total, truths = len(own.levels), 1_000_000, 0, []
    for level, members in zip(own.levels, (person, np.arange(6)), strict=False):
        coefficient, spread = rng.normal(size=(size, 1)), np.abs(rng.standard_t(6, (size, 1)))
        values = coefficient * level.design.T + spread * rng.normal(size=(size, len(level.design)))
        total, truths = total + values[:, members], [*truths, coefficient[:, 0], spread[:, 0]]
    logs = target.at(total[..., None]).sum(axis=1)
    exact = np.array([*truths, total[:, 0]]) @ np.exp(logs - logsumexp(logs))

    wrong = Quadratic(np.full((1, 1, 1, 6), 0.5), np.full((1, 1, 6), 0.3))
    found = Approximation(
        wrong, None, np.ones((count, 1)), np.full(2 * count, 0.5), 4 * np.eye(2 * count)
    )
    chains, draws = Chains(target, found, 1000, rng), []
    for _ in range(200):
        chains.advance()
        levels = [
            x for s in chains.model.states for x in (s.coefficients[:, 0, 0], s.deviations[:, 0])
        ]
        draws.append([*levels, chains.scores[:, 0, 0]])
    assert np.mean(draws[60:], axis=(0, 2)) == pytest.approx(exact, abs=0.04)
