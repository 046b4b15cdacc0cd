#pragma once

#include <polykos/comm/ranks.hpp>

#include "command/common/command.hpp"

namespace pk::command {

/// Throws InputError on all ranks unless they run one command with the same options. They may
/// differ in their own devices, and in the paths of their files.
void require_same_options(const Ranks& ranks, const Command& command, const Arguments& arguments);

}  // namespace pk::command
