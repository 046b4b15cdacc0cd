// Prints the tracer that a user's program would load. It needs no GPU.
#include <cstdio>
#include <filesystem>
#include <optional>

namespace pk::detail {
// From device/trace.hpp, which is not installed.
std::optional<std::filesystem::path> find_tracer();
}  // namespace pk::detail

int main() { std::puts(pk::detail::find_tracer().value_or("none").c_str()); }
