#include "app/cli/commands.h"

#include "app/cli/command_line.h"

namespace shardscope::cli {

std::vector<Command> textCommands() {
    return {
        // Looking

        // Judging

        // Trying

        // Converting
    };
}

}  // namespace shardscope::cli
