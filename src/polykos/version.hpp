#pragma once

// CMakeLists.txt reads the project's version from these three lines.
#define POLYKOS_VERSION_MAJOR 0
#define POLYKOS_VERSION_MINOR 1
#define POLYKOS_VERSION_PATCH 0

/// One number to compare: version 1.2.3 is 10203.
#define POLYKOS_VERSION \
  (POLYKOS_VERSION_MAJOR * 10000 + POLYKOS_VERSION_MINOR * 100 + POLYKOS_VERSION_PATCH)
