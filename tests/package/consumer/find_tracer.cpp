// Prints the tracer that a user's program would load. It needs no GPU.
#include <cstdio>

#include <polykos/trace/location.hpp>

int main() { std::puts(pk::find_tracer().value_or("none").c_str()); }
