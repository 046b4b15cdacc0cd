#pragma once

#include <gtest/gtest.h>

/// For a test that measures how much memory a process holds.
#ifdef __SANITIZE_ADDRESS__
#define SKIP_IF_MEMORY_IS_SANITIZED() GTEST_SKIP() << "AddressSanitizer holds on to freed memory"
#else
#define SKIP_IF_MEMORY_IS_SANITIZED() static_cast<void>(0)
#endif
