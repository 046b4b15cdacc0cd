"""Times one package's filters on the problem that standard input holds as JSON.

Prints a JSON object: the package's version, and each filter's median seconds per step.
"""

import argparse
import importlib
import json
import os
import statistics
import sys
import time

from filter_problem import Filter, FilterProblem


def seconds_of(rival: Filter) -> float:
    start = time.perf_counter()
    rival.run()
    return time.perf_counter() - start


def measure(
    filters: dict[str, Filter], problem: FilterProblem, warm_up_runs: int, timed_runs: int
) -> dict[str, float]:
    samples: dict[str, list[float]] = {name: [] for name in filters}
    for _ in range(warm_up_runs + timed_runs):
        for name, rival in filters.items():
            samples[name].append(seconds_of(rival) / len(problem.series))
    return {name: statistics.median(times[warm_up_runs:]) for name, times in samples.items()}


def check(filters: dict[str, Filter], problem: FilterProblem) -> None:
    for name, rival in filters.items():
        estimate = rival.log_likelihood()
        if not abs(estimate - problem.exact_log_likelihood) <= problem.tolerance:
            sys.exit(
                f"the log-likelihood from {name} is {estimate}, "
                f"not {problem.exact_log_likelihood} within {problem.tolerance:.3g}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", choices=["cupy", "jax"])
    parser.add_argument("--warm-up-runs", type=int, required=True)
    parser.add_argument("--timed-runs", type=int, required=True)
    options = parser.parse_args()

    # JAX would otherwise claim most of the GPU's memory, which may not be free.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    problem = FilterProblem(**json.load(sys.stdin))
    filters = importlib.import_module(f"filter_{options.package}").make_filters(problem)
    seconds = measure(filters, problem, options.warm_up_runs, options.timed_runs)
    check(filters, problem)
    print(json.dumps({"version": sys.modules[options.package].__version__, "seconds": seconds}))


if __name__ == "__main__":
    main()
