#pragma once

#include <exception>
#include <functional>
#include <span>

#include <polykos/device/ranks.hpp>

// Keeps ranks on one path, whatever each of them meets. All ranks make these calls together.
namespace pk::io::detail {

/// Runs `work`, which sends no message. If it throws on any rank, it throws on all, with the kind
/// and message of the lowest one's error.
void together(const Ranks& ranks, const std::function<void()>& work);
/// The same for work that only rank 0 does.
void on_first_rank(const Ranks& ranks, const std::function<void()>& work);

bool on_any_rank(const Ranks& ranks, bool own);
inline bool on_every_rank(const Ranks& ranks, bool own) { return !on_any_rank(ranks, !own); }

/// Rank 0's.
template <class T>
T of_first_rank(const Ranks& ranks, T value) {
  ranks.broadcast(std::as_writable_bytes(std::span(&value, 1)));
  return value;
}

/// What some work threw, in a form that can be sent. Making one is not collective.
class Failure {
 public:
  /// Runs `work`. Only the news that another rank has ended passes through.
  explicit Failure(const std::function<void()>& work);

  /// Empty if nothing was thrown.
  const Ranks::Bytes& bytes() const { return bytes_; }
  void throw_if_any() const;
  /// Does so for the `bytes` that were made on `rank`, and names that rank unless it is 0.
  static void throw_if_any(std::span<const std::byte> bytes, int rank);

 private:
  std::exception_ptr thrown_;
  Ranks::Bytes bytes_;
};

}  // namespace pk::io::detail
