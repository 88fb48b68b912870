#pragma once

#include <optional>

#include "app/cli/command.h"

namespace shardscope::cli {

/// The commands that need no Qt.
std::vector<Command> textCommands();

/// Runs the command that the arguments name, or else `window`, and gives the exit status.
int runCommandLine(int argc, char** argv, const std::vector<Command>& commands, const std::optional<Command>& window);

}  // namespace shardscope::cli
