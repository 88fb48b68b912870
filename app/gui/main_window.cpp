#include "app/gui/main_window.h"

#include <fmt/format.h>

#include <QApplication>
#include <QDropEvent>
#include <QFileDialog>
#include <QMessageBox>
#include <QMimeData>
#include <QStatusBar>

#include "app/gui/examples.h"
#include "app/gui/menus.h"
#include "model/core/error.h"
#include "model/core/wording.h"
#include "model/io/run/open.h"
#include "model/notation/sizes.h"
#include "widgets/controls/progress_display.h"
#include "widgets/views/compare/compare_view.h"
#include "widgets/views/layout/scratch_panel.h"
#include "widgets/views/lookup/lookup_view.h"
#include "widgets/views/plan/planner_panel.h"

namespace shardscope {

namespace {

std::vector<std::string> filesIn(const QMimeData& payload) {
    QStringList paths;
    for (const QUrl& url : payload.urls()) paths << url.toLocalFile();
    return localPaths(paths);
}

/// Whether `part` lies in `whole`, also through a floating dock, where isAncestorOf() stops.
bool isWithin(const QObject* part, const QObject* whole) {
    while (part && part != whole && !qobject_cast<const QDialog*>(part)) part = part->parent();
    return part == whole;
}

}  // namespace

MainWindow::MainWindow(QSettings& settings)
    : settings_(settings), theme_(settings), opener_(session_, settings), saver_(session_, settings, *this) {
    setWindowIcon(QIcon(":/shardscope.svg"));
    setAcceptDrops(true);
    resize(QSize(1500, 920).boundedTo(screen()->availableSize()));
    restoreGeometry(settings.value("geometry").toByteArray());

    addToolBar(runBar_ = new RunBar(session_));
    pages_->addWidget(welcome_ = new Welcome(windowIcon(), formatTitles(), examples));
    pages_->addWidget(workspace_ = new Workspace(session_));
    auto* column = new QVBoxLayout(new QWidget);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(banner_);
    column->addWidget(pages_, 1);
    setCentralWidget(column->parentWidget());
    workspace_->restoreDocks(settings.value("docks").toByteArray());

    warningsButton_ = toolButton({}, "What could not be read", [this] { showWarnings(); });
    statusBar()->addPermanentWidget(new ProgressDisplay(session_.tasks()));
    statusBar()->addPermanentWidget(warningsButton_);
    buildMenus(*this);
    connectPanels();
    qApp->installEventFilter(this);
    emit session_.changed(~Aspects());
}

MainWindow::~MainWindow() {
    // The base class would delete the widgets only after the session to which they refer.
    qApp->removeEventFilter(this);
    session_.disconnect();
    while (const QWidget* child = findChild<QWidget*>({}, Qt::FindDirectChildrenOnly)) delete child;
}

void MainWindow::connectPanels() {
    for (Panel* panel : workspace_->panels()) {
        connect(panel, &Panel::requested, this,
                [this, panel](Panel::Request request) { saver_.handle(*panel, request); });
    }
    auto* compare = &workspace_->panel<ComparePanel>();
    connect(compare, &ComparePanel::otherFilesWanted, this, [this] { opener_.openOther(askFiles()); });
    connect(compare, &ComparePanel::otherFolderWanted, this, [this] { opener_.openOther(askFolder()); });
    auto* planner = &workspace_->panel<PlannerPanel>();
    connect(planner, &PlannerPanel::saveWanted, &saver_, &Saver::savePlan);
    auto* lookups = &workspace_->panel<LookupsPanel>();
    connect(lookups, &LookupsPanel::onnxWanted, &saver_, &Saver::saveOnnx);

    connect(welcome_, &Welcome::filesWanted, this, [this] { opener_.open(askFiles()); });
    connect(welcome_, &Welcome::folderWanted, this, [this] { opener_.open(askFolder()); });
    connect(welcome_, &Welcome::exampleWanted, &opener_, &Opener::openExample);
    connect(welcome_, &Welcome::scratchPadWanted, this, &MainWindow::showScratchPad);
    connect(welcome_, &Welcome::recentChosen, this,
            [this](const QStringList& paths) { opener_.open(localPaths(paths)); });
    connect(runBar_, &RunBar::bindingsTyped, this, [this](const QString& text) {
        try {
            session_.bind(within("Sizes of the symbols", [&] { return parseBindings({text.toStdString()}); }));
            banner_->hide();
        } catch (const Error& error) {
            banner_->complain(error.what());
        }
    });

    connect(&saver_, &Saver::done, this,
            [this](const std::string& message) { statusBar()->showMessage(displayText(message), 15'000); });
    connect(&saver_, &Saver::failed, banner_, &Banner::complain);
    connect(&session_, &Session::failed, banner_, &Banner::complain);
    connect(&session_, &Session::changed, this, [this](Aspects aspects) {
        if (aspects & Aspect::Run) showRun();
        if (aspects == Aspect::Following) showFollowingProblem();
        if (!(aspects & (Aspect::MeasuredCapture | Aspect::Timeline))) return;
        warnings_ = session_.isOpen() ? session_.context().warnings() : std::vector<std::string>();
        warningsButton_->setText(displayText("⚠ " + countText(std::ssize(warnings_), "warning")));
        warningsButton_->setHidden(warnings_.empty());
        if ((aspects & Aspect::Run) && !warnings_.empty() && banner_->isHidden()) {
            banner_->inform(warnings_.front(), "Show all",
                            warnings_.size() > 1 ? [this] { showWarnings(); } : std::function<void()>());
        }
    });
}

void MainWindow::showRun() {
    const bool isOpen = session_.isOpen();
    setWindowTitle(isOpen ? displayText(session_.context().runInfo().title) + " – shardscope" : "shardscope");
    runBar_->setVisible(isOpen);
    workspace_->setScratchOnly(!isOpen);
    welcome_->setRecent(opener_.recent());
    pages_->setCurrentWidget(isOpen ? static_cast<QWidget*>(workspace_) : welcome_);
    banner_->hide();
    // In a text field, the keys for copying and pasting would not reach the figures.
    if (isOpen) workspace_->centralPanel().setFocus();
    if (!isOpen || !session_.hasReplacedOther()) return;
    banner_->inform(fmt::format("This took the place of {}.", session_.other()->runInfo().title), "Compare the two",
                    [this] { workspace_->reveal(workspace_->panel<ComparePanel>()); });
}

void MainWindow::showFollowingProblem() {
    const std::string& problem = session_.followingProblem();
    if (std::exchange(toldOfFollowing_, !problem.empty()) && problem.empty()) banner_->hide();
    if (!problem.empty()) banner_->complain("What is shown is no longer up to date: " + problem);
}

void MainWindow::showWarnings() {
    constexpr size_t mostShown = 8;
    QStringList lines;
    for (const std::string& warning : warnings_) lines << displayText(warning);
    QMessageBox box(QMessageBox::Warning, "Warnings", {}, QMessageBox::Close, this);
    box.setTextFormat(Qt::PlainText);
    box.setText(lines.mid(0, mostShown).join("\n\n"));
    if (warnings_.size() > mostShown) box.setDetailedText(lines.join('\n'));
    box.exec();
}

void MainWindow::showScratchPad() {
    auto& pad = workspace_->panel<ScratchPanel>();
    pages_->setCurrentWidget(workspace_);
    workspace_->reveal(pad);
    pad.setFocus();
}

std::vector<std::string> MainWindow::askFiles() {
    const QString near = QFileInfo(opener_.recent().value(0).value(0)).path();
    return localPaths(QFileDialog::getOpenFileNames(this, "Open files", near));
}

std::vector<std::string> MainWindow::askFolder() {
    const QString near = QFileInfo(opener_.recent().value(0).value(0)).path();
    return localPaths({QFileDialog::getExistingDirectory(this, "Open a folder", near)});
}

void MainWindow::take(const QMimeData& payload, const QWidget* target) {
    if (const auto files = filesIn(payload); !files.empty()) {
        isWithin(target, &workspace_->panel<ComparePanel>()) ? opener_.openOther(files) : opener_.open(files);
    } else if (payload.hasUrls()) {
        banner_->complain("Only files on this machine can be opened. Copy or mount " +
                          payload.urls().value(0).toString().toStdString() + " first.");
    } else if (payload.hasText()) {
        showScratchPad();
        workspace_->panel<ScratchPanel>().setText(payload.text());
    }
}

bool MainWindow::eventFilter(QObject* watched, QEvent* event) {
    const auto type = event->type();
    if (type != QEvent::DragEnter && type != QEvent::DragMove && type != QEvent::Drop) return false;
    auto* drop = static_cast<QDropEvent*>(event);
    auto* target = qobject_cast<QWidget*>(watched);
    // A figure on its way out is not for us. Text fields keep dropped text, but not a dropped file's name.
    if (!isWithin(target, this) || drop->source() == this) return false;
    const bool isField = qobject_cast<QLineEdit*>(target) || qobject_cast<QPlainTextEdit*>(target->parent());
    if (!drop->mimeData()->hasUrls() && (isField || !drop->mimeData()->hasText())) return false;
    drop->setDropAction(Qt::CopyAction);
    drop->accept();
    if (type != QEvent::Drop) return true;
    // Without activation, the next keys would go to the file manager.
    target->activateWindow();
    take(*drop->mimeData(), target);
    return true;
}

void MainWindow::closeEvent(QCloseEvent* event) {
    const auto confirms = [this] {
        return QMessageBox::question(this, "Quit", "A file is still being written. Quit without it?",
                                     QMessageBox::Yes | QMessageBox::No, QMessageBox::No) == QMessageBox::Yes;
    };
    if (saver_.isWriting() && !confirms()) return event->ignore();
    settings_.setValue("geometry", saveGeometry());
    settings_.setValue("docks", workspace_->dockState());
}

}  // namespace shardscope
