#include "app/cli/commands.h"

#include "app/cli/command_line.h"

namespace shardscope::cli {

std::vector<Command> textCommands() {
    return {
        // Looking
        inspectCommand(), memoryCommand(),

        // Judging

        // Trying

        // Converting
    };
}

}  // namespace shardscope::cli
