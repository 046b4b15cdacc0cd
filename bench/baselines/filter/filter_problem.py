"""What the Python filters are given and what they return."""

from dataclasses import dataclass
from typing import Callable


@dataclass(frozen=True)
class FilterProblem:
    """The output of `polykos_bench --print_input=NAME`: a series, its model and its answer."""

    series: list[float]
    particles: int
    seed: int
    exact_log_likelihood: float
    tolerance: float
    mu: float
    rho: float
    sigma: float
    stationary_deviation: float


@dataclass(frozen=True)
class Filter:
    """`run` filters the whole series from scratch and returns once the GPU has finished."""

    run: Callable[[], None]
    log_likelihood: Callable[[], float]
