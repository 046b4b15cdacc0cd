#pragma once

#include <future>
#include <string>
#include <string_view>
#include <system_error>
#include <thread>
#include <utility>

#include <polykos/support/error.hpp>

namespace pk {
namespace detail {

template <class Start>
auto naming_thread_failure(std::string_view purpose, const Start& start) {
  try {
    return start();
  } catch (const std::system_error& error) {
    throw Error("cannot start a thread for " + std::string(purpose) + " (" +
                error.code().message() +
                "); use fewer devices or threads, or raise the limit on memory (ulimit -v) or on "
                "processes (ulimit -u)");
  }
}

/// Like `start_thread`, for a body with a result.
template <class Body>
auto start_async(std::string_view purpose, Body body) {
  return naming_thread_failure(purpose,
                               [&] { return std::async(std::launch::async, std::move(body)); });
}

}  // namespace detail

/// Runs `body` on a new thread. If the system refuses one, throws an Error that names `purpose`,
/// such as "reading tasks", and the limits that may be the cause.
template <class Body>
std::jthread start_thread(std::string_view purpose, Body body) {
  return detail::naming_thread_failure(purpose, [&] { return std::jthread(std::move(body)); });
}

}  // namespace pk
