#pragma once

#include "app/cli/command.h"

namespace shardscope::cli {

/// What runs when no subcommand is named.
Command windowCommand();

}  // namespace shardscope::cli
