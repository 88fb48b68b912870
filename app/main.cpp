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

/// The libraries in the wheel and the tarball look for their data in the folder where they were built. Without this,
/// every letter is drawn as a box and dead keys do nothing.
void redirectBundledLibraries() {
    const auto bundle = shardscope::programPath().parent_path().parent_path();
    const auto fonts = bundle / "share/shardscope/fonts/fonts.conf";
    if (!fonts.is_absolute() || !shardscope::isPresent(fonts)) return;
    setenv("FONTCONFIG_FILE", fonts.c_str(), 1);
    setenv("XLOCALEDIR", "/usr/share/X11/locale", 0);
    setenv("HDF5_PLUGIN_PATH", (bundle / "plugins/hdf5").c_str(), 0);
    // These name the plugins of another Qt, which must not be loaded into this one.
    unsetenv("QT_PLUGIN_PATH");
    unsetenv("QT_QPA_PLATFORM_PLUGIN_PATH");
}

}  // namespace
#endif

int main(int argc, char** argv) {
    using namespace shardscope::cli;
#ifdef SHARDSCOPE_GUI
    redirectBundledLibraries();
#endif
    setProgramReader(shardscope::startReading(argc, argv));
    shardscope::protectOutputsFromSignals();
#ifdef SHARDSCOPE_GUI
    std::vector<Command> commands = textCommands(layoutFigureOutput());
    commands.insert(commands.end(), {exportCommand(), reportCommand()});
    return runCommandLine(argc, argv, commands, windowCommand());
#else
    return runCommandLine(argc, argv, textCommands(), std::nullopt);
#endif
}
