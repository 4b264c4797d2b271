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

numpyro.set_host_device_count(4)
given = dict(np.load(sys.argv[1]))
NAMES, FREEDOM = given["names"].tolist(), 6
COUNT, PEOPLE = len(NAMES), len(given["columns"])


def log_odds(theta):
    """Prospect theory for two outcomes, the more extreme first, with amounts in stakes."""
    x, p = given["outcomes"], given["probabilities"]
    own = {name: values[given["person"], None, None] for name, values in theta.items()}
    size = np.log(np.where(x == 0, 1, np.abs(x)))
    value = jnp.exp(own.get("alpha", 1) * size) * jnp.where(x < 0, -own["lambda"], x > 0)
    weight, inside = p, (p > 0) & (p < 1)
    if "gamma" in own:
        surprise = np.log(-np.log(np.where(inside, p, 0.5)))
        weight = jnp.where(inside, jnp.exp(-jnp.exp(own["gamma"] * surprise)), p)
    second = jnp.where(x[..., 0] * x[..., 1] < 0, weight[..., 1], 1 - weight[..., 0])
    values = value[..., 0] * weight[..., 0] + value[..., 1] * second
    return own["consistency"][:, 0, 0] * (values[:, 0] - values[:, 1])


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
    scores = numpyro.sample("scores", dist.Normal().expand([PEOPLE, COUNT]))
    values = jnp.exp(given["columns"] @ coefficients + scores @ factor.T).clip(*given["bounds"].T)
    chances = dist.Bernoulli(logits=log_odds(dict(zip(NAMES, values.T, strict=True))))
    numpyro.sample("choices", chances, obs=given["chose_a"])


start = time.perf_counter(), time.process_time()
kernel = NUTS(model, init_strategy=init_to_median)
sampler = MCMC(kernel, num_warmup=500, num_samples=500, num_chains=4, progress_bar=False)
sampler.run(jax.random.key(0))
draws = {k: np.asarray(x) for k, x in sampler.get_samples(group_by_chain=True).items()}
seconds = time.perf_counter() - start[0], time.process_time() - start[1]
np.savez(sys.argv[2], seconds=seconds, **draws)
