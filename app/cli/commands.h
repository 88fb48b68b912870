#pragma once

#include "app/cli/command.h"

namespace shardscope::cli {

Command inspectCommand();
Command memoryCommand();
Command checkCommand();
Command optimizerCommand();
Command lookupCommand();
Command layoutCommand();
Command planCommand();
Command diffCommand();
Command packCommand();
Command functionsCommand();

}  // namespace shardscope::cli
