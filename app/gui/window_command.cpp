#include "app/gui/window_command.h"

#include <QApplication>

#include "app/gui/examples.h"
#include "app/gui/main_window.h"
#include "model/core/error.h"
#include "model/core/system.h"

namespace shardscope::cli {

namespace {

struct WindowOptions {
    std::vector<std::string> paths;
    bool example = false;
};

void requireDisplay() {
#if defined(Q_OS_UNIX) && !defined(Q_OS_DARWIN)
    // Without a display, Qt would abort.
    if (std::ranges::all_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}, qEnvironmentVariableIsEmpty)) {
        fail("there is no display for the window; export, report and the other commands need none (see --help)");
    }
#endif
}

int runWindow(const WindowOptions& options) {
    requireDisplay();
    int argc = 1;
    // Qt looks for qt.conf and plugins beside argv[0], which for a bare name can be the current folder.
    std::string name = programPath();
    std::array<char*, 2> argv{name.data(), nullptr};
    const QApplication application(argc, argv.data());
    QApplication::setApplicationVersion(SHARDSCOPE_VERSION);
    QApplication::setDesktopFileName("shardscope");
    QSettings settings("shardscope", "shardscope");
    MainWindow window(settings);
    if (!options.paths.empty()) {
        window.opener().open(options.paths);
    } else if (options.example) {
        window.opener().openExample(smallExample);
    }
    window.show();
    return QApplication::exec();
}

}  // namespace

Command windowCommand() {
    const auto options = std::make_shared<WindowOptions>();
    return {"",
            "",
            {"runs/a", "--example", "check runs/a", "export runs/a --view devices -o devices.png", "export --help"},
            {{"PATH", "Files or folders of one run, to open in the window", &options->paths},
             {"--example", "Open the window on the small built-in example", &options->example}},
            [options] { return runWindow(*options); }};
}

}  // namespace shardscope::cli
