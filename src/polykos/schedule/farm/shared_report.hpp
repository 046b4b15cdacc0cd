#pragma once

#include <algorithm>
#include <exception>
#include <new>
#include <string>
#include <vector>

#include <polykos/error.hpp>
#include <polykos/schedule/farm.hpp>

namespace pk::detail {

/// What is left of an exception's type on another rank.
enum class ErrorKind { usage, input, device, memory, write, other };

inline ErrorKind kind_of(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const UsageError&) {
    return ErrorKind::usage;
  } catch (const InputError&) {
    return ErrorKind::input;
  } catch (const DeviceError&) {
    return ErrorKind::device;
  } catch (const MemoryError&) {
    return ErrorKind::memory;
  } catch (const std::bad_alloc&) {
    return ErrorKind::memory;
  } catch (const WriteError&) {
    return ErrorKind::write;
  } catch (...) {
    return ErrorKind::other;
  }
}

inline std::exception_ptr error_of(ErrorKind kind, const std::string& message) {
  if (kind == ErrorKind::usage) return std::make_exception_ptr(UsageError(message));
  if (kind == ErrorKind::input) return std::make_exception_ptr(InputError(message));
  if (kind == ErrorKind::device) return std::make_exception_ptr(DeviceError(message));
  if (kind == ErrorKind::memory) return std::make_exception_ptr(MemoryError(message));
  if (kind == ErrorKind::write) return std::make_exception_ptr(WriteError(message));
  return std::make_exception_ptr(Error(message));
}

/// Adds what the other ranks report, and puts the failures in order.
inline void share_report(const Ranks& ranks, FarmReport& report) {
  struct Totals {
    Index stored;
    Index interrupted;
  };
  struct Record {
    Index task;
    Index length;
    int rank;
    ErrorKind kind;
  };
  const std::vector<Totals> totals = ranks.each(Totals{report.stored, report.interrupted ? 1 : 0});
  report.stored = totals.front().stored;
  report.interrupted = std::ranges::count(totals, 1, &Totals::interrupted) > 0;

  std::vector<Record> records;
  std::string own_text;
  for (const auto& [task, message, error] : report.failures) {
    records.push_back({task, std::ssize(message), ranks.rank(), kind_of(error)});
    own_text += message;
  }
  const std::vector<char> text = ranks.all_gather<char>(own_text);
  auto next = text.begin();
  for (const auto& [task, length, rank, kind] : ranks.all_gather<Record>(records)) {
    const std::string message(next, next + length);
    next += length;
    if (rank != ranks.rank()) report.failures.push_back({task, message, error_of(kind, message)});
  }
  // Stable, so that a rank throws its own fatal error rather than another's.
  std::ranges::stable_sort(report.failures, {}, &FarmReport::Failure::task);
}

}  // namespace pk::detail
