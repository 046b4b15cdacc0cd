#pragma once

#include <cupti.h>

#include <string>

#include <polykos/support/error.hpp>

namespace pk::detail::cupti {

inline void check(CUptiResult status) {
  if (status == CUPTI_SUCCESS) return;
  const char* name = "an unknown error";
  cuptiGetResultString(status, &name);
  throw DeviceError(std::string("CUPTI cannot trace this process (") + name +
                    "); it needs a driver at least as new as itself, and no other profiler");
}

}  // namespace pk::detail::cupti
