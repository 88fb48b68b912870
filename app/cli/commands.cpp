#include "app/cli/commands.h"

#include "app/cli/command_line.h"

namespace shardscope::cli {

std::vector<Command> textCommands(const FigureOutput& figure) {
    return {
        // Looking
        inspectCommand(),
        memoryCommand(),

        // Judging
        checkCommand(),
        optimizerCommand(),
        lookupCommand(),

        // Trying
        layoutCommand(figure),
        planCommand(),
        diffCommand(),

        // Converting
        packCommand(),
        functionsCommand(),
    };
}

}  // namespace shardscope::cli
