#pragma once

// CMakeLists.txt reads the project's version from the next three definitions.

/// The first number of the version.
#define POLYKOS_VERSION_MAJOR 0
/// The second. `find_package(Polykos)` accepts a package only if the first two match.
#define POLYKOS_VERSION_MINOR 1
/// The third.
#define POLYKOS_VERSION_PATCH 0

/// One number to compare: version 1.2.3 is 10203.
#define POLYKOS_VERSION \
  (POLYKOS_VERSION_MAJOR * 10000 + POLYKOS_VERSION_MINOR * 100 + POLYKOS_VERSION_PATCH)
