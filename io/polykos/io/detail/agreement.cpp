#include <polykos/io/detail/agreement.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <new>
#include <string>
#include <string_view>

#include <polykos/backend/mpi/world.hpp>

namespace pk::io::detail {
namespace {

enum class Kind : char { usage, input, device, memory, write, other };

Ranks::Bytes encoded(const std::exception_ptr& thrown) {
  const auto as = [](Kind kind, const char* message) {
    const std::string text = static_cast<char>(kind) + std::string(message);
    const auto bytes = std::as_bytes(std::span(text));
    return Ranks::Bytes(bytes.begin(), bytes.end());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const UsageError& error) {
    return as(Kind::usage, error.what());
  } catch (const InputError& error) {
    return as(Kind::input, error.what());
  } catch (const DeviceError& error) {
    return as(Kind::device, error.what());
  } catch (const MemoryError& error) {
    return as(Kind::memory, error.what());
  } catch (const WriteError& error) {
    return as(Kind::write, error.what());
  } catch (const std::bad_alloc&) {
    return as(Kind::memory, "the host is out of memory; use a smaller size");
  } catch (const std::exception& error) {
    return as(Kind::other, error.what());
  }
}

}  // namespace

Failure::Failure(const std::function<void()>& work) {
  try {
    work();
  } catch (const pk::detail::RankEnded&) {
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
  switch (static_cast<Kind>(bytes.front())) {
    case Kind::usage:
      throw UsageError(message);
    case Kind::input:
      throw InputError(message);
    case Kind::device:
      throw DeviceError(message);
    case Kind::memory:
      throw MemoryError(message);
    case Kind::write:
      throw WriteError(message);
    default:
      throw Error(message);
  }
}

void together(const Ranks& ranks, const std::function<void()>& work) {
  const Failure own(work);
  const auto all = ranks.all_to_all(std::vector(ranks.size(), std::span(own.bytes())));
  if (ranks.rank() == 0) own.throw_if_any();
  for (int rank = 0; rank < ranks.size(); ++rank) Failure::throw_if_any(all[rank], rank);
}

void on_first_rank(const Ranks& ranks, const std::function<void()>& work) {
  together(ranks, [&] {
    if (ranks.rank() == 0) work();
  });
}

bool on_any_rank(const Ranks& ranks, bool own) {
  const std::vector<int> all = ranks.each(own ? 1 : 0);
  return std::ranges::count(all, 1) > 0;
}

}  // namespace pk::io::detail
