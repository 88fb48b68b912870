#include "app/gui/menus.h"

#include <QActionGroup>
#include <QApplication>
#include <QClipboard>
#include <QMenuBar>
#include <QMessageBox>

#include "app/gui/examples.h"
#include "app/gui/main_window.h"
#include "widgets/controls/spelling_menu.h"
#include "widgets/session/navigation.h"
#include "widgets/views/arrays/arrays_panel.h"
#include "widgets/views/layout/scratch_panel.h"

namespace shardscope {

namespace {

class MenuBuilder {
public:
    explicit MenuBuilder(MainWindow& window)
        : window_(window), session_(window.session()), workspace_(window.workspace()) {}

    void build() {
        addFileMenu();
        addEditMenu();
        addViewMenu();
        addGoMenu();
        addHelpMenu();
    }

private:
    void begin(const QString& title) { menu_ = window_.menuBar()->addMenu(title); }

    QAction* add(const QString& text, const QKeySequence& keys, const std::function<void()>& act) {
        QAction* action = menu_->addAction(text, keys, &window_, act);
        action->setShortcutContext(Qt::ApplicationShortcut);  // a floating dock is a window of its own
        return action;
    }

    /// Adds an action that is enabled only while a run is open.
    QAction* addForRun(const QString& text, const QKeySequence& keys, const std::function<void()>& act) {
        QAction* action = add(text, keys, act);
        QObject::connect(&session_, &Session::changed, action,
                         [action, &session = session_] { action->setEnabled(session.isOpen()); });
        return action;
    }

    void addRequest(const QString& text, const QKeySequence& keys, Panel::Request request) {
        add(text, keys,
            [&window = window_, request] { window.saver().handle(window.workspace().activePanel(), request); });
    }

    void addFileMenu() {
        MainWindow& window = window_;
        begin("&File");
        add("&Open files…", QKeySequence::Open, [&window] { window.opener().open(window.askFiles()); });
        add("Open &folder…", {"Ctrl+Shift+O"}, [&window] { window.opener().open(window.askFolder()); });
        QMenu* recent = menu_->addMenu("Open &recent");
        QObject::connect(menu_, &QMenu::aboutToShow, recent, [&window, recent] {
            recent->clear();
            for (const QStringList& paths : window.opener().recent()) {
                recent->addAction(recentTitle(paths), [&window, paths] { window.opener().open(localPaths(paths)); });
            }
            recent->setEnabled(!recent->isEmpty());
        });
        QMenu* builtIn = menu_->addMenu("Open an e&xample");
        for (const Example& example : examples)
            builtIn->addAction(example.title, [&window, &example] { window.opener().openExample(example.file); });
        addForRun("Re&load", QKeySequence::Refresh, [&window] { window.opener().reload(); });
        menu_->addSeparator();
        addRequest("&Export figure…", {"Ctrl+E"}, Panel::Request::Export);
        addRequest("Export &table as CSV…", {}, Panel::Request::Csv);
        addForRun("Export re&port…", {"Ctrl+P"}, [&window] { window.saver().saveReport("pdf"); });
        addForRun("Export report as a &web page…", {}, [&window] { window.saver().saveReport("html"); });
        addForRun("Export &matching arrays…", {}, [&window] { window.saver().saveMatchingArrays(); });
        addForRun("&Save as one snapshot…", {"Ctrl+Shift+S"}, [&window] { window.saver().savePack(); });
        addForRun("Save exported f&unctions…", {}, [&window] { window.saver().saveFunctions(); });
        menu_->addSeparator();
        add("&Close", {"Ctrl+W"}, [&window] { window.session().close(); });
        add("&Quit", {"Ctrl+Q"}, [&window] { window.close(); });
    }

    void addEditMenu() {
        MainWindow& window = window_;
        begin("&Edit");
        addRequest("&Copy figure", QKeySequence::Copy, Panel::Request::Copy);
        menu_->addMenu(spellingMenu(menu_, [&window] { return window.session().currentArray(); }));
        add("&Paste a sharding or files", QKeySequence::Paste, [&window] {
            if (const QMimeData* payload = QApplication::clipboard()->mimeData()) window.take(*payload);
        });
        menu_->addSeparator();
        addForRun("&Filter arrays", QKeySequence::Find, [&workspace = workspace_] {
            workspace.reveal(workspace.panel<ArraysPanel>());
            workspace.panel<ArraysPanel>().focusFilter();
        });
        add("Cancel work, or &deselect", QKeySequence::Cancel, [&session = session_] {
            if (session.tasks().current()) return session.tasks().cancelAll();
            session.edit([](Selection& next) {
                next.device.reset();
                next.moment.reset();
            });
        })->setShortcutContext(Qt::WindowShortcut);
    }

    void addViewMenu() {
        MainWindow& window = window_;
        Workspace& workspace = workspace_;
        begin("&View");
        int tab = 0;
        for (Panel* panel : workspace.panels()) {
            const bool isTab = !qobject_cast<QDockWidget*>(panel->parentWidget());
            const QKeySequence keys = isTab && tab < 9 ? QKeySequence(QString("Ctrl+%1").arg(++tab)) : QKeySequence();
            if (dynamic_cast<ScratchPanel*>(panel)) {
                add("Scratch pad", keys, [&window] { window.showScratchPad(); });
                continue;
            }
            addForRun(panel->windowTitle(), keys, [&workspace, panel] {
                workspace.reveal(*panel);
                panel->setFocus(Qt::ShortcutFocusReason);
            });
        }
        addForRun("&Reset docks", {}, [&workspace] { workspace.resetDocks(); });
        menu_->addSeparator();
        add("Zoom &in", QKeySequence::ZoomIn, [&workspace] { workspace.activePanel().view().zoomBy(1.5); });
        add("Zoom &out", QKeySequence::ZoomOut, [&workspace] { workspace.activePanel().view().zoomBy(1 / 1.5); });
        add("Zoom to &fit", {"Ctrl+0"}, [&workspace] { workspace.activePanel().view().resetZoom(); });
        menu_->addSeparator();
        QAction* follow = menu_->addAction("Follow a &live run");
        follow->setCheckable(true);
        follow->setChecked(true);
        QObject::connect(follow, &QAction::toggled, &window.opener(), &Opener::setFollowing);
        addThemeMenu();
    }

    void addThemeMenu() {
        using Mode = ThemeSwitch::Mode;
        ThemeSwitch& theme = window_.themeSwitch();
        QMenu* themes = menu_->addMenu("&Theme");
        auto* group = new QActionGroup(themes);
        for (const auto& entry :
             {std::pair{"Follow the &system", Mode::System}, {"&Light", Mode::Light}, {"&Dark", Mode::Dark}}) {
            QAction* action = group->addAction(
                themes->addAction(entry.first, [&theme, mode = entry.second] { theme.setMode(mode); }));
            action->setCheckable(true);
            action->setChecked(theme.mode() == entry.second);
        }
    }

    void addGoMenu() {
        MainWindow& window = window_;
        begin("&Go");
        menu_->addActions({window.runBar().back(), window.runBar().forward()});
        addForRun("&Jump to an array or a device", {"Ctrl+K"}, [&window] { window.runBar().focusJumpBox(); });
        addForRun("&Worst peak", {"Ctrl+G"}, [&window] {
            if (!goToWorstPeak(window.session()))
                window.banner().inform("This run has no memory samples, so no peak is known.");
        });
        addForRun("&Previous capture", {"Ctrl+["}, [&window] { window.runBar().stepCapture(-1); });
        addForRun("&Next capture", {"Ctrl+]"}, [&window] { window.runBar().stepCapture(1); });
    }

    void addHelpMenu() {
        MainWindow& window = window_;
        begin("&Help");
        add("&Using the figures", QKeySequence::HelpContents, [&window] {
            QMessageBox::information(
                &window, "Using the figures",
                "Point at anything for its exact figures; click to select it in every view.\n"
                "The wheel, + and − zoom. A drag or the arrow keys pan. A double click or 0 fits.\n"
                "In the timeline, drag across a stretch to zoom to it; Shift and a drag pan.\n"
                "Drag a figure by its title into another program to copy it there.\n"
                "Drop a second run on Compare to set it beside this one.");
        });
        add("&About shardscope", {}, [&window] {
            QMessageBox::about(
                &window, "About shardscope",
                QString("shardscope %1\n\nFree software under the GNU General Public License, version 3 or later, "
                        "with no warranty.\nBuilt with Qt, QCustomPlot and HDF5.")
                    .arg(QApplication::applicationVersion()));
        });
    }

    MainWindow& window_;
    Session& session_;
    Workspace& workspace_;
    QMenu* menu_ = nullptr;
};

}  // namespace

void buildMenus(MainWindow& window) {
    MenuBuilder(window).build();
}

}  // namespace shardscope
