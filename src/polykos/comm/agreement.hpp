#pragma once

#include <exception>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include <polykos/comm/ranks.hpp>

// Keeps ranks on one path. In a process on its own, none of these sends anything.
namespace pk {

/// Rank 0's value. All ranks call it together.
template <class T>
T from_first_rank(const Ranks& ranks, T value) {
  static_assert(std::is_trivially_copyable_v<T>);
  ranks.broadcast(std::as_writable_bytes(std::span(&value, 1)));
  return value;
}

/// Throws InputError on all ranks unless they give the same `value`. The message has rank 0's
/// `what`, such as "the seed", and two values that differ. All ranks call it together.
void require_same(const Ranks& ranks, std::string_view what, std::string_view value);

/// How a process should end after an error.
struct FailureReport {
  /// To return from `main`.
  int status = 0;
  /// To print. It names this rank unless all had it, and is empty if another rank prints it.
  std::string message;
};

/// For a `main` that is about to return `status`, which is not 0, because of `error`. If Polykos
/// started MPI, this tells the other ranks and waits up to ten seconds for their news, so that each
/// distinct message is printed once. A rank that only follows another's failure gets that one's
/// status. No message between ranks may follow.
FailureReport report_failure(const std::exception_ptr& error, int status);

}  // namespace pk
