"""The bootstrap filter in CuPy: fused kernels, and no wait for the GPU inside the loop.

CuPy's own generator and `cumsum` take their results from its memory pool, which a warm run has
already filled.
"""

import cupy
import numpy

from filter_problem import Filter, FilterProblem

# The generator that the C++ filters use too; cuRAND's default, XORWOW, runs on few threads.
CURAND_PHILOX4_32_10 = 161

move_and_weigh = cupy.ElementwiseKernel(
    "float64 parent, float64 noise, float64 mu, float64 rho, float64 deviation, float64 observed",
    "float64 state, float64 log_weight",
    """
    const double x = mu + rho * (parent - mu) + deviation * noise;
    state = x;
    log_weight = -0.5 * (1.8378770664093453 + x + observed * observed * exp(-x));
    """,
    "move_and_weigh",
)

exponentiate = cupy.ElementwiseKernel(
    "float64 log_weight, float64 peak",
    "float64 weight",
    "weight = exp(log_weight - peak);",
    "exponentiate",
)

# A ReductionKernel would run this on one block, and four calls to `sum` would make four passes.
MOMENTS_BLOCK = 256
MOMENTS_BLOCKS_PER_SM = 8
add_moments = cupy.RawKernel(
    """
    extern "C" __global__ void add_moments(const double* states, const double* weights,
                                           const double* peak, double* totals, int step,
                                           int count) {
      __shared__ double block_sums[4];
      if (threadIdx.x < 4) block_sums[threadIdx.x] = 0;
      __syncthreads();

      double sums[4] = {0, 0, 0, 0};
      const int first = blockIdx.x * blockDim.x + threadIdx.x;
      for (int i = first; i < count; i += gridDim.x * blockDim.x) {
        const double x = states[i], w = weights[i];
        sums[0] += w;
        sums[1] += w * w;
        sums[2] += w * x;
        sums[3] += w * x * x;
      }
      for (int k = 0; k < 4; ++k) {
        for (int gap = 16; gap > 0; gap /= 2) sums[k] += __shfl_down_sync(~0u, sums[k], gap);
        if (threadIdx.x % 32 == 0) atomicAdd(&block_sums[k], sums[k]);
      }
      __syncthreads();

      if (threadIdx.x < 4) atomicAdd(&totals[5 * step + threadIdx.x], block_sums[threadIdx.x]);
      if (first == 0) totals[5 * step + 4] = *peak;
    }
    """,
    "add_moments",
)

# Unlike `searchsorted`, this needs no array of teeth and writes 32-bit indices.
find_ancestors = cupy.ElementwiseKernel(
    "raw float64 cumulative, float64 shift, float64 spacing, int32 last",
    "int32 ancestor",
    """
    const double tooth = (i + shift) * spacing * cumulative[last];
    int low = 0, high = last;
    while (low < high) {
      const int middle = low + (high - low) / 2;
      if (cumulative[middle] > tooth) high = middle; else low = middle + 1;
    }
    ancestor = low;
    """,
    "find_ancestors",
)

gather = cupy.ElementwiseKernel(
    "raw float64 states, int32 ancestor", "float64 parent", "parent = states[ancestor];", "gather"
)


class CupyFilter:
    def __init__(self, problem: FilterProblem) -> None:
        self.problem = problem
        steps = len(problem.series)
        self.parents = cupy.zeros(problem.particles)
        self.states = cupy.empty(problem.particles)
        self.weights = cupy.empty(problem.particles)
        self.ancestors = cupy.empty(problem.particles, dtype=cupy.int32)
        self.totals = cupy.empty((steps, 5))  # Sums of w, w^2, w x and w x^2, then the peak.
        self.results = cupy.empty((4, steps))  # Increment, mean, variance, ESS.
        self.shifts = numpy.random.default_rng(problem.seed).random(steps).tolist()
        # Seeded once: seeding cuRAND is start-up work that the other sides do not have.
        self.generator = cupy.random.RandomState(problem.seed, method=CURAND_PHILOX4_32_10)
        resident = MOMENTS_BLOCKS_PER_SM * cupy.cuda.Device().attributes["MultiProcessorCount"]
        self.moments_grid = (min(resident, -(-problem.particles // MOMENTS_BLOCK)),)

    def run(self) -> None:
        self.totals.fill(0)
        for step in range(len(self.problem.series)):
            self.move(step)
            self.normalise(step)
            self.resample(step)
        self.summarise()
        cupy.cuda.Device().synchronize()

    def log_likelihood(self) -> float:
        return float(self.results[0].sum())

    def move(self, step: int) -> None:
        problem = self.problem
        rho = problem.rho if step else 0.0
        deviation = problem.sigma if step else problem.stationary_deviation
        noise = self.generator.standard_normal(problem.particles)
        observed = problem.series[step]
        move_and_weigh(
            self.parents, noise, problem.mu, rho, deviation, observed, self.states, self.weights
        )

    def normalise(self, step: int) -> None:
        peak = self.weights.max()
        exponentiate(self.weights, peak, self.weights)
        arrays = (self.states, self.weights, peak, self.totals)
        scalars = (numpy.int32(step), numpy.int32(self.problem.particles))
        add_moments(self.moments_grid, (MOMENTS_BLOCK,), arrays + scalars)

    def resample(self, step: int) -> None:
        count = self.problem.particles
        cumulative = self.weights.cumsum()
        last = numpy.int32(count - 1)
        find_ancestors(cumulative, self.shifts[step], 1.0 / count, last, self.ancestors)
        gather(self.states, self.ancestors, self.parents)

    def summarise(self) -> None:
        weight, weight_squared, first, second, peak = (self.totals[:, k] for k in range(5))
        mean = first / weight
        self.results[0] = peak + cupy.log(weight / self.problem.particles)
        self.results[1] = mean
        self.results[2] = second / weight - mean * mean
        self.results[3] = weight * weight / weight_squared


def make_filters(problem: FilterProblem) -> dict[str, Filter]:
    rival = CupyFilter(problem)
    return {"cupy": Filter(rival.run, rival.log_likelihood)}
