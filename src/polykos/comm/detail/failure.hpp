#pragma once

#include <exception>
#include <functional>
#include <span>

#include <polykos/comm/ranks.hpp>

// Makes one rank's error every rank's, so that none goes on alone.
namespace pk::detail {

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

/// Runs `work`, which sends no message. If it throws on any rank, it throws on all, with the kind
/// and message of the lowest one's error.
void together(const Ranks& ranks, const std::function<void()>& work);

}  // namespace pk::detail
