#pragma once

#include "app/cli/command.h"

namespace shardscope::cli {

struct FigureOutput;

Command inspectCommand();
Command memoryCommand();
Command checkCommand();
Command optimizerCommand();
Command lookupCommand();
Command layoutCommand(const FigureOutput& figure);
Command planCommand();
Command diffCommand();
Command packCommand();
Command functionsCommand();

}  // namespace shardscope::cli
