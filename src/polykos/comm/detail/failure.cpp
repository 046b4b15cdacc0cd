#include <fmt/format.h>

#include <string>
#include <string_view>

#include <polykos/backend/mpi/world.hpp>
#include <polykos/comm/detail/collectives.hpp>
#include <polykos/comm/detail/failure.hpp>
#include <polykos/support/detail/error_kind.hpp>

namespace pk::detail {
namespace {

Ranks::Bytes encoded(const std::exception_ptr& thrown) {
  const std::string text = static_cast<char>(kind_of(thrown)) + message_of(thrown);
  const auto bytes = std::as_bytes(std::span(text));
  return {bytes.begin(), bytes.end()};
}

}  // namespace

Failure::Failure(const std::function<void()>& work) {
  try {
    work();
  } catch (const RankEnded&) {
    throw;
  } catch (const std::exception&) {
    thrown_ = std::current_exception();
    bytes_ = encoded(thrown_);
  }
}

void Failure::throw_if_any() const {
  if (thrown_) std::rethrow_exception(thrown_);
}

void Failure::throw_if_any(std::span<const std::byte> bytes, int rank) {
  if (bytes.empty()) return;
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()) + 1, bytes.size() - 1);
  const std::string message =
      rank == 0 ? std::string(text) : fmt::format("rank {}: {}", rank, text);
  std::rethrow_exception(error_of(static_cast<ErrorKind>(bytes.front()), message));
}

void together(const Ranks& ranks, const std::function<void()>& work) {
  const Failure own(work);
  const std::optional<Said> first = first_said(ranks, own.bytes());
  if (ranks.rank() == 0) own.throw_if_any();
  if (first) Failure::throw_if_any(first->bytes, first->rank);
}

}  // namespace pk::detail
