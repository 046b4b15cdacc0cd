"""The bootstrap filter in JAX: the whole series as one compiled `lax.scan`."""

import math
from functools import partial

import jax
import jax.numpy as jnp

from filter_problem import Filter, FilterProblem

jax.config.update("jax_enable_x64", True)

# Which is fastest depends on the size and the GPU, so each is a rival. `compare_all` is quadratic.
SEARCH_METHODS = ("scan_unrolled", "scan", "sort")


def filter_series(
    problem: FilterProblem, method: str, series: jax.Array, key: jax.Array
) -> jax.Array:
    """Returns a row for each step: the log-likelihood's increment, mean, variance and ESS."""
    count = problem.particles
    steps = len(problem.series)

    def step(parents: jax.Array, given: tuple[jax.Array, ...]) -> tuple[jax.Array, jax.Array]:
        observed, deviation, shift, noise_key = given
        noise = jax.random.normal(noise_key, (count,), jnp.float64)
        states = problem.mu + problem.rho * (parents - problem.mu) + deviation * noise
        log_weights = -0.5 * (math.log(2 * math.pi) + states + observed**2 * jnp.exp(-states))
        peak = log_weights.max()
        weights = jnp.exp(log_weights - peak)

        total = weights.sum()
        mean = (weights * states).sum() / total
        variance = (weights * states**2).sum() / total - mean**2
        effective_size = total**2 / (weights**2).sum()
        results = jnp.stack([peak + jnp.log(total / count), mean, variance, effective_size])

        cumulative = jnp.cumsum(weights)
        teeth = (jnp.arange(count) + shift) * (total / count)
        ancestors = jnp.searchsorted(cumulative, teeth, side="right", method=method)
        return jnp.take(states, ancestors, mode="clip"), results

    # Parents at mu, moved by the stationary deviation, give the first step's distribution.
    parents = jnp.full(count, problem.mu, jnp.float64)
    deviations = jnp.full(steps, problem.sigma, jnp.float64).at[0].set(problem.stationary_deviation)
    shift_key, noise_key = jax.random.split(key)
    shifts = jax.random.uniform(shift_key, (steps,), jnp.float64)
    inputs = (series, deviations, shifts, jax.random.split(noise_key, steps))
    results: jax.Array = jax.lax.scan(step, parents, inputs)[1]
    return results


class JaxFilter:
    def __init__(self, problem: FilterProblem, method: str) -> None:
        self.compiled = jax.jit(partial(filter_series, problem, method))
        self.series = jnp.asarray(problem.series, jnp.float64)
        self.key = jax.random.key(problem.seed)
        self.results = jnp.full((1, 4), jnp.nan)

    def run(self) -> None:
        self.results = self.compiled(self.series, self.key).block_until_ready()

    def log_likelihood(self) -> float:
        return float(self.results[:, 0].sum())


def make_filters(problem: FilterProblem) -> dict[str, Filter]:
    if jax.default_backend() == "cpu":
        raise RuntimeError("JAX sees no GPU; install it with CUDA support")
    rivals = {f"jax_{method}": JaxFilter(problem, method) for method in SEARCH_METHODS}
    return {name: Filter(rival.run, rival.log_likelihood) for name, rival in rivals.items()}
