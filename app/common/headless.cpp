#include "app/common/headless.h"

#include <QApplication>

#include "model/core/system.h"
#include "widgets/theme/fonts.h"

#ifdef SHARDSCOPE_SANITIZED
// Fontconfig links what it keeps by offsets, in which LeakSanitizer sees no pointers.
extern "C" const char* __lsan_default_suppressions() {
    return "leak:libfontconfig";
}

extern "C" const char* __lsan_default_options() {
    return "print_suppressions=0";
}
#endif

namespace shardscope {

void startHeadless() {
    if (qApp) return;
    for (const char* name : {"QT_SCALE_FACTOR", "QT_SCREEN_SCALE_FACTORS", "QT_FONT_DPI", "QT_QPA_PLATFORMTHEME",
                             "QT_STYLE_OVERRIDE", "QT_IM_MODULE", "SESSION_MANAGER"}) {
        qunsetenv(name);
    }
    qputenv("QT_QPA_PLATFORM", "offscreen");
    QApplication::setDesktopSettingsAware(false);
    static int argc = 1;
    // Qt looks for qt.conf and plugins beside argv[0], which for a bare name can be the current folder.
    static std::string name = programPath();
    static std::array<char*, 2> argv{name.data(), nullptr};
    // Qt's remarks on the missing desktop, such as an unset XDG_RUNTIME_DIR, are no concern of the user's.
    qInstallMessageHandler([](QtMsgType type, const QMessageLogContext&, const QString& message) {
        if (type == QtFatalMsg || type == QtCriticalMsg) std::fputs(qPrintable(message + "\n"), stderr);
    });
    // It lasts as long as the process: taking it down only costs time.
    new QApplication(argc, argv.data());

    // Finding the fonts is slow too, and callers read their files meanwhile.
    textWidth("0", FontRole::Body);
}

}  // namespace shardscope
