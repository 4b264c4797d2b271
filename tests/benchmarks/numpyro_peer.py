"""Samples the hierarchical model with NumPyro's NUTS, in an environment of its own.

It reads the arrays that `benchmarks.hierarchical` saved, and saves its draws beside them.
"""

import sys
import time

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from numpyro.infer import MCMC, NUTS, init_to_median

given = dict(np.load(sys.argv[1]))
NAMES, FREEDOM = given["names"].tolist(), 6
COUNT, PEOPLE = len(NAMES), len(given["columns"])


def by_person(table):
    """With (people, trials) last and padded, which is far quicker in JAX than picking rows."""
    trial = np.zeros(len(table), int)
    for person in range(PEOPLE):
        own = given["person"] == person
        trial[own] = np.arange(own.sum())
    dense = np.zeros((*table.shape[1:], PEOPLE, trial.max() + 1), np.float32)
    dense[..., given["person"], trial] = np.moveaxis(table, 0, -1)
    return dense


X, P, SIGNS = map(by_person, (given["outcomes"], given["probabilities"], 2 * given["chose_a"] - 1))


def value(theta, x, p):
    """Prospect theory for two outcomes, the more extreme first, with amounts in stakes."""
    values, weights = [], []
    for amount, chance in zip(x, p, strict=True):
        size, inside = np.log(np.where(amount == 0, 1, abs(amount))), (chance > 0) & (chance < 1)
        power = jnp.exp(theta["alpha"] * size) if "alpha" in theta else np.exp(size)
        values.append(power * (1.0 * (amount > 0) - theta["lambda"] * (amount < 0)))
        if "gamma" in theta:
            surprise = np.log(-np.log(np.where(inside, chance, 0.5)))
            chance = jnp.where(inside, jnp.exp(-jnp.exp(theta["gamma"] * surprise)), chance)
        weights.append(chance)
    second = jnp.where(x[0] * x[1] < 0, weights[1], 1 - weights[0])
    return values[0] * weights[0] + values[1] * second


def model():
    coefficients = numpyro.sample("coefficients", dist.Normal(given["centres"], given["widths"]))
    sd = numpyro.sample("sd", dist.HalfNormal(given["spreads"]))
    root = numpyro.sample("root", dist.LKJCholesky(COUNT))
    # These two only set the coordinates; this factor makes the prior that of Huang & Wand.
    factor = sd[:, None] * root
    inverse = jax.scipy.linalg.solve_triangular(factor, jnp.eye(COUNT), lower=True)
    rates = FREEDOM * (inverse**2).sum(axis=0) + given["spreads"] ** -2
    prior = -(FREEDOM + 2 * COUNT) * jnp.log(factor.diagonal()) - (FREEDOM + COUNT) / 2 * jnp.log(
        rates
    )
    numpyro.factor("prior", (prior + COUNT * jnp.log(sd) + (sd / given["spreads"]) ** 2 / 2).sum())
    means = given["columns"] @ coefficients
    if sys.argv[3] == "centred":
        logs = numpyro.sample("logs", dist.MultivariateNormal(means, scale_tril=factor))
    else:
        logs = means + numpyro.sample("scores", dist.Normal().expand([PEOPLE, COUNT])) @ factor.T
    values = jnp.exp(logs).clip(*given["bounds"].T)
    theta = dict(zip(NAMES, values.T[..., None], strict=True))
    log_odds = theta["consistency"] * (value(theta, X[0], P[0]) - value(theta, X[1], P[1]))
    numpyro.factor("choices", -jax.nn.softplus(-SIGNS * log_odds).sum())


start = time.perf_counter(), time.process_time()
kernel = NUTS(model, init_strategy=init_to_median)
sampler = MCMC(
    kernel,
    num_warmup=500,
    num_samples=500,
    num_chains=4,
    chain_method="sequential",
    progress_bar=False,
)
sampler.run(jax.random.key(0))
draws = {k: np.asarray(x) for k, x in sampler.get_samples(group_by_chain=True).items()}
seconds = time.perf_counter() - start[0], time.process_time() - start[1]
np.savez(sys.argv[2], seconds=seconds, **draws)
