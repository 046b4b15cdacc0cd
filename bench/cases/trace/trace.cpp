// Tracing affects a whole process, so each side is a copy of this program that works on request.

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <utility>

#include <polykos/heat/relaxation.hpp>
#include <polykos/polykos.hpp>

#include "baselines/heat/heat.hpp"
#include "harness/comparison.hpp"
#include "harness/expect.hpp"
#include "harness/measure.hpp"

namespace pk::bench {
namespace {

constexpr Index heat_size = 8192;
constexpr Index heat_steps = 200;
constexpr Index tiny_steps = 4000;

/// Does `work` for each byte on standard input, and answers with the group's launches so far.
/// Returns how many times.
Index serve(const Group& group, const std::function<void()>& work) {
  Index runs = 0;
  for (char byte = 0; read(STDIN_FILENO, &byte, 1) == 1; ++runs) {
    work();
    const Index launches = group.counters().launches;
    if (write(STDIN_FILENO, &launches, sizeof launches) != sizeof launches) break;
  }
  return runs;
}

void serve_heat(const Group& group) {
  const Array<double, 2> field(group, "u", {heat_size, heat_size}, Halo{1});
  const auto start = field.write();
  parallel_for(
      "fill", field.range(),
      KOKKOS_LAMBDA(Index i, Index j) { start(i, j) = exact_heat(heat_size, 0, i, j); });
  heat::detail::Relaxation<2> relaxation(field);
  const Index steps = heat_steps * serve(group, [&] { relaxation.run({heat_steps}); });
  const auto u = relaxation.field().read();
  const auto error = parallel_reduce(
      "check", field.range(),
      KOKKOS_LAMBDA(Index i, Index j, double& largest) {
        largest = pk::max(largest, fabs(u(i, j) - exact_heat(heat_size, steps, i, j)));
      },
      Max<double>{});
  expect_near("the largest error", error.value(), 0, 1e-9);
}

enum class Tiny { launched, awaited, replayed };

void count_once(const Array<Index>& cells) {
  const auto cell = cells.read_write();
  parallel_for(
      "count", cells.range(), KOKKOS_LAMBDA(Index i) { ++cell(i); });
}

template <Tiny how>
void serve_tiny_kernels(const Group& group) {
  const Array<Index> cells(group, "cells", 1);
  const Index runs = serve(group, [&] {
    if (how == Tiny::replayed) repeat(group, tiny_steps, [&] { count_once(cells); });
    for (Index done = 0; how != Tiny::replayed && done < tiny_steps; ++done) {
      count_once(cells);
      if (how == Tiny::awaited) group.fence();
    }
    group.fence();
  });
  expect_equal("the count", to_vector(cells).front(), runs * tiny_steps);
}

class Server {
 public:
  /// With an empty `trace`, it is not traced.
  Server(const std::string& name, std::string trace) : trace_(std::move(trace)) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail();
    socket_ = ends[0];
    std::array<std::string, 4> words{"env", "POLYKOS_TRACE=" + trace_,
                                     std::filesystem::read_symlink("/proc/self/exe"),
                                     "--print_input=" + name};
    std::array<char*, 5> argv{words[0].data(), words[1].data(), words[2].data(), words[3].data()};
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) {
      posix_spawn_file_actions_adddup2(&files, ends[1], stream);
    }
    const int error = posix_spawnp(&process_, "env", &files, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&files);
    close(ends[1]);
    if (error != 0) fail();
  }
  ~Server() {
    finish();
    close(socket_);
    unlink(trace_.c_str());
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  void run() {
    const char byte = 0;
    if (send(socket_, &byte, 1, MSG_NOSIGNAL) != 1) fail();
    if (recv(socket_, &launches_, sizeof launches_, MSG_WAITALL) != sizeof launches_) fail();
  }

  Index launches() const { return launches_; }

  /// Returns whether it found its own results right.
  bool finish() {
    int status = 1;
    shutdown(socket_, SHUT_WR);
    if (process_ != 0) waitpid(std::exchange(process_, 0), &status, 0);
    return status == 0;
  }

  Index lines_with(const std::string& text) const {
    std::ifstream file(trace_);
    Index count = 0;
    for (std::string line; std::getline(file, line);) count += line.find(text) != line.npos;
    return count;
  }

 private:
  [[noreturn]] static void fail() { throw std::runtime_error("its process does not answer"); }

  std::string trace_;
  int socket_ = -1;
  pid_t process_ = 0;
  Index launches_ = 0;
};

Comparison compare(const std::string& name, Index steps) {
  const auto trace = std::filesystem::temp_directory_path() /
                     ("polykos-" + name + "-" + std::to_string(getpid()) + ".json");
  const auto traced = std::make_shared<Server>(name, trace);
  const auto untraced = std::make_shared<Server>(name, "");
  const auto check = [=] {
    expect_equal("sides with right results", traced->finish() + untraced->finish(), 2);
    expect_equal("whole traces", traced->lines_with(R"("complete":true,"dropped_events":0})"), 1);
    if (traced->lines_with(R"("cat":"kernel")") < std::max<Index>(traced->launches(), 1)) {
      throw std::runtime_error("the trace lacks kernels");
    }
  };
  return {{"traced", [=] { traced->run(); }},
          {{"untraced", [=] { untraced->run(); }}},
          check,
          static_cast<double>(steps)};
}

bool register_both(const std::string& name, Index steps, void (*server)(const Group&)) {
  const auto run_server = [server] {
    server(Runtime({.devices = 1, .gpus = {"0"}}).devices());
    return std::string();
  };
  return register_input(name, run_server) &&
         register_comparison(name, [=] { return compare(name, steps); });
}

[[maybe_unused]] const bool registered =
    register_both("trace_overhead", heat_steps, serve_heat) &&
    register_both("trace_tiny_launched", tiny_steps, serve_tiny_kernels<Tiny::launched>) &&
    register_both("trace_tiny_awaited", tiny_steps, serve_tiny_kernels<Tiny::awaited>) &&
    register_both("trace_tiny_replayed", tiny_steps, serve_tiny_kernels<Tiny::replayed>);

}  // namespace
}  // namespace pk::bench
