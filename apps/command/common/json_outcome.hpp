#pragma once

#include <string>

#include "command/common/report.hpp"

// With --json, standard output gets exactly one object, however the command ends.
namespace pk::command {

/// Says that this process owes an object. From here on, a signal that ends it prints one first.
void promise_json();
/// Prints the object, and settles the promise.
void print_json(const Report& report);

/// These print an object only if one is still owed.
void report_error_as_json(int status, const std::string& message);
void report_stop_as_json(int status, const std::string& cause, const Report& saved);

}  // namespace pk::command
