#pragma once

#include <gtest/gtest.h>

/// For a test that measures or limits the memory of a process.
#ifdef __SANITIZE_ADDRESS__
#define SKIP_IF_MEMORY_IS_SANITIZED() \
  GTEST_SKIP() << "AddressSanitizer maps shadow memory, and holds on to freed memory"
#else
#define SKIP_IF_MEMORY_IS_SANITIZED() static_cast<void>(0)
#endif
