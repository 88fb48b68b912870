#include "app/cli/command_line.h"

int main(int argc, char** argv) {
    using namespace shardscope::cli;
    return runCommandLine(argc, argv, textCommands(), std::nullopt);
}
