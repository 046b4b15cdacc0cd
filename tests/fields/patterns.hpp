#pragma once

#include <map>
#include <string>
#include <vector>

/// Small Kokkos programs by name. Each takes a size of at least 8, and gives all that it computed.
/// Their values are whole numbers, so that no order of additions changes them.
using Patterns = std::map<std::string, std::vector<double> (*)(int)>;

namespace on_kokkos {
Patterns patterns();
}
namespace on_polykos {
Patterns patterns();
}
