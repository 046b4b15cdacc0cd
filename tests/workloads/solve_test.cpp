#include <fmt/format.h>
#include <sys/stat.h>

#include <cmath>
#include <csignal>
#include <fstream>
#include <future>
#include <numeric>
#include <random>

#include <polykos/io/sparse.hpp>

#include "support/sanitizer.hpp"
#include "workloads/program.hpp"

namespace pk::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

/// Five points on a square grid, with uneven coefficients. A wind makes it unsymmetric.
io::CsrMatrix grid(int side, double wind = 0, double scale = 1) {
  io::CsrMatrix matrix{side * side, side * side, {0}, {}, {}};
  for (int row = 0; row < side * side; ++row) {
    const auto add = [&](bool exists, int column, double value) {
      if (!exists) return;
      matrix.indices.push_back(column);
      matrix.data.push_back(value * scale);
    };
    add(row >= side, row - side, -0.7);
    add(row % side > 0, row - 1, -1.1 - wind);
    add(true, row, 3.6 + 0.03 * (row % 7));
    add(row % side < side - 1, row + 1, -1.1 + wind);
    add(row < side * (side - 1), row + side, -0.7);
    matrix.indptr.push_back(std::ssize(matrix.data));
  }
  return matrix;
}

template <class Real = double>
std::vector<Real> times(const io::CsrMatrix& a, const std::vector<double>& x) {
  std::vector<Real> product(a.rows);
  for (Index row = 0; row < a.rows; ++row) {
    for (Index k = a.indptr[row]; k < a.indptr[row + 1]; ++k) {
      product[row] += Real{a.data[k]} * x.at(a.indices[k]);
    }
  }
  return product;
}

template <class Real = double>
double residual(const io::CsrMatrix& a, const std::vector<double>& x, std::vector<double> b = {}) {
  if (b.empty()) b = times(a, std::vector(x.size(), 1.0));
  const std::vector<Real> product = times<Real>(a, x);
  double error = 0;
  double norm = 0;
  for (Index row = 0; row < a.rows; ++row) {
    error = std::hypot(error, static_cast<double>(b[row] - product[row]));
    norm = std::hypot(norm, b[row]);
  }
  return error / norm;
}

class Solve : public Command {
 protected:
  /// Writes the groups s00000, s00001, ...
  std::string systems(const std::vector<io::CsrMatrix>& matrices) const {
    io::Writer writer(path("in.h5"), io::Writer::Mode::replace);
    for (std::size_t k = 0; k < matrices.size(); ++k) {
      io::write_csr(writer, fmt::format("s{:05}", k), matrices[k]);
    }
    writer.commit();
    return path("in.h5");
  }

  std::string market(const std::string& name, const std::string& body) const {
    return text_file(name, "%%MatrixMarket matrix array real general\n" + body);
  }

  /// The tasks of a run, which must give one line and the exit status 1 if any has not converged.
  json tasks_of(const Words& arguments) const {
    // By default, several GPUs would add a note to a large system.
    const Outcome outcome = run_program(
        "polykos", Words{"solve"} + arguments + Words{"--json", "--output", path("out.h5")},
        {"POLYKOS_DEVICES=1"});
    json tasks = json::parse(outcome.out)["tasks"];
    const auto failed = std::count_if(
        tasks.begin(), tasks.end(), [](const json& task) { return task["status"] != "converged"; });
    EXPECT_EQ(outcome.status, failed > 0 ? 1 : 0);
    EXPECT_EQ(std::ranges::count(outcome.err, '\n'), failed) << outcome.err;
    return tasks;
  }

  /// Solves `input` and then a matrix from a pipe, and calls `action` while that one is awaited.
  Outcome paused_at_the_end(const std::string& input, const std::function<void(pid_t)>& action) {
    const std::string pipe = path("last.mtx");
    mkfifo(pipe.c_str(), 0600);
    const Words noting_its_id{"sh", "-c", "echo $$ >" + path("pid") + R"(; exec "$0" "$@")"};
    auto outcome =
        std::async(std::launch::async, run_program, "polykos",
                   Words{"solve", input, pipe, "--output", path("out.h5")}, noting_its_id);
    std::ofstream matrix(pipe);
    pid_t process = 0;
    if (std::ifstream(path("pid")) >> process) action(process);
    matrix << "%%MatrixMarket matrix array real general\n1 1\n2\n";
    matrix.close();
    return outcome.get();
  }

  std::vector<double> x_of(const json& task) const {
    return stored("out.h5:/" + task["name"].get<std::string>() + "/x");
  }

  void expect_solved(const json& task, const io::CsrMatrix& a, double rtol = 1e-8) const {
    ASSERT_EQ(task["status"], "converged") << task;
    const double truth = residual(a, x_of(task));
    EXPECT_LE(truth, rtol) << task;
    EXPECT_NEAR(task["residual"].get<double>(), truth, 1e-3 * rtol) << task;
  }
};

TEST_F(Solve, MatchesTheReferenceMatrices) {
  REQUIRE_DATA(folder, "matrices");
  const auto file = [&](const std::string& name) { return folder + "/" + name + ".mtx"; };
  const std::vector<std::pair<std::string, int>> expected{
      {"gr_30_30", 41},  {"lund_a", 90}, {"bcsstk03", 129}, {"ani4", 340},
      {"1138_bus", 936}, {"pores_1", 0}, {"orsirr_1", 0},   {"jpwh_991", 0}};
  Words files;
  for (const auto& [name, iterations] : expected) files.push_back(file(name));
  const json tasks = tasks_of(files + Words{"--devices", "3"});
  ASSERT_EQ(tasks.size(), expected.size());
  for (std::size_t k = 0; k < tasks.size(); ++k) {
    const auto& [name, iterations] = expected[k];
    EXPECT_EQ(tasks[k]["name"], name);
    EXPECT_EQ(tasks[k]["method"], iterations > 0 ? "cg" : "bicgstab");
    if (iterations > 0) {
      EXPECT_NEAR(tasks[k]["iterations"].get<int>(), iterations, 6) << name;
    }
    expect_solved(tasks[k], io::read_matrix_market(file(name)));
  }

  const json hard = tasks_of({file("nos7"), file("west0067"), file("young1c"),
                              file("jpwh_991_no_banner"), file("full"), file("can___24")});
  const io::CsrMatrix nos7 = io::read_matrix_market(file("nos7"));
  const bool is_met =
      std::max(residual(nos7, x_of(hard[0])), residual<long double>(nos7, x_of(hard[0]))) <= 1e-8;
  EXPECT_EQ(hard[0]["status"], is_met ? "converged" : "stagnation");
  expect_solved(hard[1], io::read_matrix_market(file("west0067")));
  EXPECT_THAT(hard[2].value("message", ""), HasSubstr("complex"));
  EXPECT_THAT(hard[3].value("message", ""), HasSubstr("banner"));
  expect_solved(hard[4], io::read_matrix_market(file("full")));
  expect_solved(hard[5], io::read_matrix_market(file("can___24")));

  const json jacobi = tasks_of({file("west0067"), file("Ragusa16"), "--method", "bicgstab"});
  EXPECT_THAT(jacobi[0].value("message", ""), HasSubstr("65 of 67"));
  EXPECT_EQ(jacobi[1]["status"], "zero_diagonal");
}

TEST_F(Solve, DoesNotCallASolutionThatUnderflowsConverged) {
  const std::vector matrices{grid(2, 0, 1e100), grid(2, 0, 1e118), grid(2, 0, -1e200)};
  const std::vector b(4, 1e-200);
  const json tasks = tasks_of({systems(matrices), "--rhs", dataset("b.h5", b)});
  EXPECT_EQ(tasks[0]["status"], "converged");
  EXPECT_LE(residual(matrices[0], stored("out.h5:/s00000/x"), b), 1e-8);
  for (const int task : {1, 2}) {
    EXPECT_EQ(tasks[task]["status"], "breakdown");
    EXPECT_THAT(tasks[task]["message"].get<std::string>(), HasSubstr("too small for float64"));
  }
}

TEST_F(Solve, SolvesSmallAndLargeSystemsOfAnyScaleByEitherMethod) {
  const std::vector matrices{grid(1),        grid(17),           grid(101),         grid(17, 0.4),
                             grid(101, 0.4), grid(9, 0, 1e-200), grid(9, 0, -1e200)};
  const json tasks = tasks_of({systems(matrices), "--rtol", "1e-11"});
  for (int k = 0; k < 7; ++k) {
    expect_solved(tasks[k], matrices[k], 1e-11);
    EXPECT_EQ(tasks[k]["method"], k == 3 || k == 4 ? "bicgstab" : "cg");
  }
  const json forced = tasks_of({path("in.h5") + ":/s00001", "--method", "bicgstab"});
  EXPECT_EQ(forced[0]["method"], "bicgstab");
  expect_solved(forced[0], matrices[1]);
}

TEST_F(Solve, ReadsALargeMatrixWhole) {
  const io::CsrMatrix matrix = grid(240);
  const std::string file = systems({matrix});
  EXPECT_TRUE(io::CsrFile(file).read("s00000") == matrix);
  std::vector<double> tail(matrix.data.size() - 5);
  io::Reader(file + ":/s00000/data").read_rows<double>(5, tail);
  EXPECT_TRUE(std::equal(tail.begin(), tail.end(), matrix.data.begin() + 5));
}

TEST_F(Solve, BitsDoNotDependOnTheDevices) {
  std::vector matrices{grid(has_gpu() ? 700 : 91), grid(has_gpu() ? 300 : 91, 0.3)};
  for (int side = 2; side < 30; ++side) matrices.push_back(grid(side, side % 2 * 0.2));
  const Words job{"solve", systems(matrices)};
  expect_one_digest(job);
  if (!has_gpu()) return;
  const json whole = json_of(job)["digest"];
  for (const char* sms : {"16", "48", "16,48"}) {
    EXPECT_EQ(json_of(job + Words{"--slice-sms", sms})["digest"], whole) << sms;
  }
}

TEST_F(Solve, TakesARightHandSide) {
  std::vector<double> b(25);
  std::iota(b.begin(), b.end(), -3.5);
  const json tasks = tasks_of({systems({grid(5), grid(4)}), "--rhs", dataset("b.h5", b)});
  EXPECT_LE(residual(grid(5), x_of(tasks[0]), b), 1e-8);
  EXPECT_EQ(tasks[1]["status"], "wrong_shape");

  const std::string a = market("a.mtx", "2 2\n2\n0\n0\n4\n");
  EXPECT_EQ(x_of(tasks_of({a, "--rhs", market("b.mtx", "2 1\n0\n2\n")})[0]), (std::vector{0, 0.5}));
  const json zero = json_with_warning(
      {"solve", a, "--rhs", market("b.mtx", "2 1\n0\n0\n"), "--output", path("out.h5")},
      {"nothing to solve", "right-hand side is 0"})["tasks"][0];
  EXPECT_EQ(zero["status"], "converged");
  EXPECT_EQ(x_of(zero), std::vector(2, 0.0));
}

TEST_F(Solve, SaysWhenThereWasNothingToSolve) {
  const std::string laplacian = market("laplacian.mtx", "2 2\n1\n-1\n-1\n1\n");
  json_with_warning({"solve", laplacian}, {"nothing to solve", "laplacian", "give --rhs"});
  json_with_warning({"solve", systems({grid(2), grid(0)})}, {"1 of 2", "s00001", "empty"});
  json_with_warning({"solve", systems({grid(2)}), "--rtol", "1"}, {"--rtol"});
}

TEST_F(Solve, NamesOverflowAndARightHandSideOfRoundingErrors) {
  const json tasks =
      tasks_of({market("rounded.mtx", "3 3\n0.3\n-0.1\n-0.2\n-0.1\n0.3\n-0.2\n-0.2\n-0.2\n0.4\n"),
                market("huge.mtx", "2 2\n1e308\n0\n1e308\n1\n")});
  EXPECT_THAT(tasks[0].value("message", ""), HasSubstr("rounding error"));
  EXPECT_THAT(tasks[1].value("message", ""), HasSubstr("overflows"));
  const json vast =
      tasks_of({market("tiny.mtx", "1 1\n1e-200\n"), "--rhs", market("b.mtx", "1 1\n1e200\n")});
  EXPECT_THAT(vast[0].value("message", ""), HasSubstr("overflowed"));
}

// With b all ones, b . A b is 0, so the first step divides by zero after every plain restart.
TEST_F(Solve, BiCgStabGetsPastABreakdownAtItsFirstStep) {
  for (const int blocks : {1, 5000}) {
    io::CsrMatrix matrix{2 * blocks, 2 * blocks, {0}, {}, {}};
    for (int row = 0; row < 2 * blocks; ++row) {
      matrix.indices.insert(matrix.indices.end(), {row / 2 * 2, row / 2 * 2 + 1});
      matrix.data.insert(matrix.data.end(), {1.0, row % 2 == 0 ? -3.0 : 1.0});
      matrix.indptr.push_back(2 * row + 2);
    }
    const Words job{systems({matrix}), "--rhs", dataset("b.h5", std::vector(2 * blocks, 1.0))};
    const std::vector<double> x = x_of(tasks_of(job)[0]);
    for (int row = 0; row < 2 * blocks; ++row) ASSERT_NEAR(x[row], 1 - row % 2, 1e-7);
    if (blocks == 1) expect_one_digest(Words{"solve"} + job);
  }
}

// Small whole numbers make exact breakdowns of every kind common.
TEST_F(Solve, BiCgStabSolvesEveryRegularMatrixOfSmallWholeNumbers) {
  std::mt19937 random(16);
  std::vector<io::CsrMatrix> matrices;
  while (matrices.size() < 1000) {
    std::vector<double> a(9);
    for (double& entry : a) entry = static_cast<double>(random() % 5) - 2;
    const double determinant = a[0] * (a[4] * a[8] - a[5] * a[7]) -
                               a[1] * (a[3] * a[8] - a[5] * a[6]) +
                               a[2] * (a[3] * a[7] - a[4] * a[6]);
    if (determinant == 0 || a[0] * a[4] * a[8] == 0) continue;
    matrices.push_back({3, 3, {0, 3, 6, 9}, {0, 1, 2, 0, 1, 2, 0, 1, 2}, a});
  }
  const json tasks = tasks_of({systems(matrices), "--method", "bicgstab"});
  for (std::size_t k = 0; k < matrices.size(); ++k) expect_solved(tasks[k], matrices[k]);
}

TEST_F(Solve, EachFailureIsItsTasksStatusAndTheRestFinish) {
  const json tasks =
      tasks_of({market("singular.mtx", "2 2\n1\n1\n1\n1\n"), market("wide.mtx", "1 2\n1\n1\n"),
                market("hollow.mtx", "2 2\n0\n1\n1\n1\n"), path("absent.mtx"),
                dataset<double>("dense.h5", {1}), market("good.mtx", "2 2\n2\n0\n0\n4\n"), "--rhs",
                market("b.mtx", "2 1\n1\n-1\n"), "--precondition", "jacobi"});
  Words statuses;
  for (const json& task : tasks) statuses.push_back(task["status"]);
  EXPECT_EQ(statuses, (Words{"breakdown", "wrong_shape", "zero_diagonal", "unreadable",
                             "unreadable", "converged"}));
  EXPECT_EQ(x_of(tasks[0]), std::vector(2, 0.0));
  EXPECT_EQ(stored("out.h5:/singular/unconverged"), std::vector{1.0});
  EXPECT_EQ(x_of(tasks[5]), (std::vector{0.5, -0.25}));
}

TEST_F(Solve, StopsAtTheIterationLimitAndAtStagnation) {
  const std::vector matrices{grid(20), grid(91), grid(91, 0.4)};
  const json limited = tasks_of({systems(matrices), "--max-iterations", "13"});
  for (std::size_t k = 0; k < matrices.size(); ++k) {
    EXPECT_EQ(limited[k]["status"], "iteration_limit");
    EXPECT_EQ(limited[k]["iterations"], 13);
    EXPECT_NEAR(limited[k]["residual"].get<double>(), residual(matrices[k], x_of(limited[k])),
                1e-12);
  }
  std::vector<double> b(matrices[1].rows);
  std::iota(b.begin(), b.end(), 0.1);
  const json stuck =
      tasks_of({path("in.h5") + ":/s00001", "--rtol", "1e-18", "--rhs", dataset("b.h5", b)});
  EXPECT_EQ(stuck[0]["status"], "stagnation");
  EXPECT_LT(residual(matrices[1], x_of(stuck[0]), b), 1e-13);
}

TEST_F(Solve, CtrlCLeavesNoOutput) {
  std::signal(SIGINT, SIG_DFL);  // A shell's background job inherits it ignored.
  const Outcome outcome =
      paused_at_the_end(systems({grid(3), grid(4)}), [](pid_t process) { kill(process, SIGINT); });
  EXPECT_EQ(outcome.status, 130);
  EXPECT_THAT(outcome.err, HasSubstr("interrupted"));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(path("")), {}), 3);
}

TEST_F(Solve, MemoryStaysFlatWhenTheTasksGrowTenfold) {
  if (has_gpu()) GTEST_SKIP() << "on a GPU, how full the bounded queues get depends on timing";
  SKIP_IF_MEMORY_IS_SANITIZED();
  const auto peak_kibibytes = [&](int count) {
    long peak = 0;
    io::CsrMatrix quick = grid(70);
    for (double& value : quick.data) value = std::max(value, 0.0);
    const Outcome outcome =
        paused_at_the_end(systems(std::vector(count, quick)), [&](pid_t process) {
          std::ifstream status(fmt::format("/proc/{}/status", process));
          for (std::string word; status >> word;) {
            if (word == "VmHWM:") status >> peak;
          }
        });
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return peak;
  };
  // The extra systems have 300 MB of matrices and 35 MB of solutions.
  const long few = peak_kibibytes(100);
  EXPECT_GT(few, 0);
  EXPECT_LT(peak_kibibytes(1000), few + 20'000);
}

TEST_F(Solve, RefusesBadUsage) {
  const std::string a = market("a.mtx", "2 2\n2\n0\n0\n4\n");
  expect_refusal({"solve"}, 2, {"name a matrix"});
  expect_refusal({"solve", a, market("a.txt", "1 1\n1\n")}, 2, {"'a'", "rename"});
  expect_refusal({"solve", a, "--method", "multigrid"}, 2, {"multigrid", "bicgstab"});
  expect_refusal({"solve", a, "--precondition", "ilu"}, 2, {"'ilu'", "did you mean"});
  expect_refusal({"solve", a, "--block-size", "3"}, 2, {"needs --precondition block-jacobi"});
  expect_refusal({"solve", a, "--method", "cg", "--restart", "3"}, 2, {"needs --method gmres"});
  expect_refusal({"solve", a, "--rtol", "0"}, 2, {"--rtol"});
  expect_refusal({"solve", a, "--rhs", dataset("b.h5", std::vector(16, 1.0), {2, 2, 2, 2})}, 2,
                 {"4 dimensions"});
  const std::string guess = dataset<double>("x0.h5", {1, 1});
  expect_refusal({"solve", a, "--x0", guess, "--output", guess}, 2, {"same file"});
  expect_refusal({"solve", a, "--rhs", dataset<double>("b.h5", {1, NAN})}, 2,
                 {"index 1", "finite"});
  expect_refusal({"solve", a, "--output", a}, 2, {"same file"});
}

}  // namespace
}  // namespace pk::test
