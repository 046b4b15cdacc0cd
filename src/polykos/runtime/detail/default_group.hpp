#pragma once

#include <memory>

#include <polykos/runtime/runtime.hpp>

namespace pk::detail {

/// Makes this runtime's group the default for as long as the result lives. The group is made when
/// it is first needed.
std::shared_ptr<DefaultGroup> offer_default_group(const Runtime& runtime);

}  // namespace pk::detail
