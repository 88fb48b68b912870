#include "app/cli/command_line.h"
#include "app/cli/inputs.h"

int main(int argc, char** argv) {
    using namespace shardscope::cli;
    setProgramReader(shardscope::startReading(argc, argv));
    return runCommandLine(argc, argv, textCommands(), std::nullopt);
}
