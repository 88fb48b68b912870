#pragma once

#include <optional>

#include "app/cli/command.h"
#include "app/cli/figure_output.h"

namespace shardscope::cli {

/// The commands that need no Qt, apart from what `layout` does with `figure`.
std::vector<Command> textCommands(const FigureOutput& figure = {});

/// Runs the command that the arguments name, or else `window`, and gives the exit status.
int runCommandLine(int argc, char** argv, const std::vector<Command>& commands, const std::optional<Command>& window);

}  // namespace shardscope::cli
