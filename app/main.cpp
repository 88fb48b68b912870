#include "app/cli/command_line.h"
#include "app/cli/inputs.h"
#include "model/core/output_file.h"

#ifdef SHARDSCOPE_GUI
#include <cstdlib>

#include "app/export/commands.h"
#include "app/gui/window_command.h"
#include "model/core/files.h"
#include "model/core/system.h"

namespace {

/// The libraries in the wheel look for their data in the folder where they were built. Without this, every letter is
/// drawn as a box and dead keys do nothing.
void redirectBundledLibraries() {
    const auto fonts = shardscope::programPath().parent_path().parent_path() / "share/shardscope/fonts/fonts.conf";
    if (!fonts.is_absolute() || !shardscope::isPresent(fonts)) return;
    setenv("FONTCONFIG_FILE", fonts.c_str(), 1);
    setenv("XLOCALEDIR", "/usr/share/X11/locale", 0);
}

}  // namespace
#endif

int main(int argc, char** argv) {
    using namespace shardscope::cli;
    setProgramReader(shardscope::startReading(argc, argv));
    shardscope::protectOutputsFromSignals();
#ifdef SHARDSCOPE_GUI
    redirectBundledLibraries();
    std::vector<Command> commands = textCommands(layoutFigureOutput());
    commands.insert(commands.end(), {exportCommand(), reportCommand()});
    return runCommandLine(argc, argv, commands, windowCommand());
#else
    return runCommandLine(argc, argv, textCommands(), std::nullopt);
#endif
}
