#pragma once

#include <exception>
#include <string>

// An exception reaches another rank as its kind and its message.
namespace pk::detail {

enum class ErrorKind : char { usage, input, device, memory, write, other };

ErrorKind kind_of(const std::exception_ptr& error);
std::string message_of(const std::exception_ptr& error);

/// The library's error of this kind.
std::exception_ptr error_of(ErrorKind kind, const std::string& message);

}  // namespace pk::detail
