#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <functional>
#include <optional>

#include "workloads/program.hpp"

namespace pk::test {

/// How the file system looks to a child. Clusters often lack what a local disk has.
struct Disk {
  rlim_t largest_file = RLIM_INFINITY;
  bool has_unnamed_files = true;
  bool has_hard_links = true;
  bool is_full = false;
};

/// The command, running beside the test. File permissions bind it even if the test runs as root.
class Child {
 public:
  explicit Child(const Words& arguments, const Disk& disk = {}, const Words& launcher = {});
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// False if the child ended before the condition held.
  bool runs_until(const std::function<bool()>& condition);
  void send(int signal) const;
  /// Waits. A death by a signal gives minus its number as the status.
  Outcome outcome();

 private:
  void reap(int options);

  Words arguments_;
  TemporaryFolder captured_;
  /// A launcher must get the chance to end its ranks.
  int last_signal_;
  pid_t process_;
  std::optional<int> status_;
};

}  // namespace pk::test
