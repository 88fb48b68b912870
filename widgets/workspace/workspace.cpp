#include "widgets/workspace/workspace.h"

#include <QApplication>
#include <QSplitter>
#include <QTabBar>

#include "widgets/session/navigation.h"
#include "widgets/views/layout/scratch_panel.h"
#include "widgets/views/views.h"
#include "widgets/workspace/dock_state.h"

namespace shardscope {

namespace {

/// Puts whatever takes the focus in `widget` after `last` in the tab order, as it is laid out.
void chainFocus(QWidget* widget, QWidget*& last) {
    if (!widget) return;
    if ((widget->focusPolicy() & Qt::TabFocus) != 0) {
        if (last) QWidget::setTabOrder(last, widget);
        last = widget;
    } else if (const auto* splitter = qobject_cast<QSplitter*>(widget)) {
        for (int n = 0; n < splitter->count(); ++n) chainFocus(splitter->widget(n), last);
    } else if (const QLayout* layout = widget->layout()) {
        for (int n = 0; n < layout->count(); ++n) chainFocus(layout->itemAt(n)->widget(), last);
    }
}

/// The view to open on in place of the first, or nothing.
std::string openingView(const RunContext& context) {
    const Capture& capture = context.measured->capture();
    // Whoever recorded allocations or compiled a step wants to see its memory. The arrays are a detail of that.
    if (viewNamed("peak").isOffered(context)) return "peak";
    const bool hasValues =
        std::ranges::any_of(capture.arrays, [](const Array& array) { return !array.values.empty(); });
    const bool isBareModel = !context.measured->knowsDeviceBytes() && !hasValues && !capture.function;
    return isBareModel ? "plan" : "";
}

/// The views that share each panel, in the order of the panels.
std::vector<ViewSpecs> viewsByPanel() {
    std::vector<ViewSpecs> panels;
    for (const ViewSpec& view : allViews()) {
        const auto same =
            std::ranges::find(panels, view.panel, [](const ViewSpecs& one) { return one.front()->panel; });
        (same == panels.end() ? panels.emplace_back() : *same).push_back(&view);
    }
    return panels;
}

}  // namespace

Workspace::Workspace(Session& session) : session_(session) {
    setWindowFlags(Qt::Widget);
    setDockOptions(AnimatedDocks | AllowNestedDocks | AllowTabbedDocks);
    setTabPosition(Qt::AllDockWidgetAreas, QTabWidget::North);
    setCorner(Qt::BottomLeftCorner, Qt::LeftDockWidgetArea);
    tabs_->setDocumentMode(true);
    tabs_->tabBar()->setAccessibleName("Views");
    setCentralWidget(tabs_);
    for (const ViewSpecs& views : viewsByPanel()) {
        const ViewSpec& first = *views.front();
        ViewPanel* panel = first.makePanel ? first.makePanel(session, views) : new ViewPanel(session, views);
        first.place == ViewSpec::Place::Tab ? addTab(panel) : addDock(panel, first.place);
    }
    addTab(new ScratchPanel(session));
    std::ranges::stable_sort(panels_, {}, [this](Panel* panel) { return readingOrder(*panel); });
    resetDocks();
    QWidget* last = nullptr;
    for (Panel* panel : panels_) {
        const QDockWidget* holder = dockOf(*panel);
        if (holder) chainFocus(holder->titleBarWidget(), last);
        if (panel == tabs_->widget(0)) chainFocus(tabs_->tabBar(), last);
        chainFocus(panel, last);
    }

    connect(&session, &Session::viewWanted, this, &Workspace::showView);
    connect(&session, &Session::changed, this, &Workspace::takeChange);
    connect(tabs_->tabBar(), &QTabBar::tabBarClicked, this, [this] {
        awaitsFindings_ = false;
        // Qt would give the keys to the tab's first button, and not to its figure.
        QMetaObject::invokeMethod(
            this, [this] { centralPanel().setFocus(); }, Qt::QueuedConnection);
    });
}

void Workspace::takeChange(Aspects aspects) {
    if (!session_.isOpen()) return;
    if (aspects & (Aspect::MeasuredCapture | Aspect::Captures)) offerTabs();
    if (aspects & Aspect::Run) {
        setScratchOnly(false);
        for (int tab = tabs_->count() - 1; tab >= 0; --tab) {
            if (tabs_->isTabVisible(tab)) tabs_->setCurrentIndex(tab);
        }
        showView({openingView(session_.context())}, {});
        awaitsFindings_ = true;
    }
    if (aspects & (Aspect::MeasuredCapture | Aspect::Captures))
        QMetaObject::invokeMethod(this, &Workspace::sizeDocks, Qt::QueuedConnection);
    if (session_.findings() && std::exchange(awaitsFindings_, false)) showFailureFirst();
}

void Workspace::offerTabs() {
    const auto isOffered = [this](int tab) { return static_cast<Panel*>(tabs_->widget(tab))->isOffered(); };
    bool hasAnyView = false;
    for (int tab = 0; tab + 1 < tabs_->count(); ++tab) hasAnyView |= isOffered(tab);
    // With nothing to show, the first view says what the job should record.
    for (int tab = 0; tab < tabs_->count(); ++tab)
        tabs_->setTabVisible(tab, isOffered(tab) || (tab == 0 && !hasAnyView));
}

void Workspace::showFailureFirst() {
    const std::vector<Finding>& findings = session_.findings()->ranked;
    if (findings.empty() || session_.history().canGoBack()) return;
    Occurrence worst = findings.front().first();
    // The capture that opened is the one that was judged, and a moment would leave it for the nearest.
    worst.time.reset();
    if (findings.front().severity() == Severity::Error) goToFinding(session_, worst);
}

void Workspace::addTab(Panel* panel) {
    panel->setAcceptDrops(true);  // so that the window can tell which of them a drop fell on
    tabs_->addTab(panels_.emplace_back(panel), panel->windowTitle());
}

int Workspace::readingOrder(const Panel& panel) const {
    const auto found = std::ranges::find(docks_, dockOf(panel), &Dock::widget);
    const ViewSpec::Place place = found == docks_.end() ? ViewSpec::Place::Tab : found->place;
    using Place = ViewSpec::Place;
    constexpr std::array order{Place::Left, Place::Tab, Place::Right, Place::Bottom};
    return static_cast<int>(std::ranges::find(order, place) - order.begin());
}

void Workspace::addDock(Panel* panel, ViewSpec::Place place) {
    auto* holder = new QDockWidget(panel->windowTitle(), this);
    holder->setObjectName(panel->objectName() + " dock");
    holder->setAcceptDrops(true);
    holder->setWidget(panels_.emplace_back(panel));
    holder->setTitleBarWidget(panel->titleBar([holder] { holder->close(); }));
    docks_.push_back({holder, place});
}

QDockWidget* Workspace::dockOf(const Panel& panel) {
    return qobject_cast<QDockWidget*>(panel.parentWidget());
}

QList<QDockWidget*> Workspace::docksAt(ViewSpec::Place place) const {
    QList<QDockWidget*> found;
    for (const Dock& dock : docks_) {
        if (dock.place == place) found << dock.widget;
    }
    return found;
}

void Workspace::resetDocks() {
    for (QDockWidget* one : findChildren<QDockWidget*>()) {
        one->setFloating(false);
        removeDockWidget(one);
    }
    for (auto& [widget, place, isPutAway] : docks_) {
        isPutAway = false;
        addDockWidget(place == ViewSpec::Place::Left    ? Qt::LeftDockWidgetArea
                      : place == ViewSpec::Place::Right ? Qt::RightDockWidgetArea
                                                        : Qt::BottomDockWidgetArea,
                      widget);
        widget->show();
    }
    savedState_.clear();
    lacksSizes_ = true;
    sizeDocks();
}

void Workspace::sizeDocks() {
    if (!isVisible() || isScratchOnly_) return;
    layout()->activate();
    // Only now does the workspace have its size. Restored into a smaller one, the docks would stay squeezed.
    if (!savedState_.isEmpty()) lacksSizes_ = !restoreState(std::exchange(savedState_, {}));
    if (std::exchange(lacksSizes_, false)) giveUsualSizes();
    for (Dock& dock : docks_) {
        const bool isOffered = static_cast<Panel*>(dock.widget->widget())->isOffered();
        if (isOffered ? dock.isPutAway : !dock.widget->isHidden()) setPutAway(dock, !isOffered);
    }
}

void Workspace::giveUsualSizes() {
    const auto across = [this](int percent) { return width() * percent / 100; };
    const auto down = [this](int percent) { return height() * percent / 100; };
    const QList<QDockWidget*> left = docksAt(ViewSpec::Place::Left);
    const QList<QDockWidget*> right = docksAt(ViewSpec::Place::Right);
    resizeDocks({left.front(), right.front()}, {across(28), across(23)}, Qt::Horizontal);
    resizeDocks(docksAt(ViewSpec::Place::Bottom).first(1), {down(31)}, Qt::Vertical);
    resizeDocks(left.first(2), {down(54), down(46)}, Qt::Vertical);
    resizeDocks(right.first(2), {down(37), down(30)}, Qt::Vertical);
    layout()->activate();
}

void Workspace::setPutAway(Dock& dock, bool isPutAway) {
    dock.isPutAway = isPutAway;
    dock.widget->setHidden(isPutAway);
}

void Workspace::showEvent(QShowEvent* /*event*/) {
    QMetaObject::invokeMethod(this, &Workspace::sizeDocks, Qt::QueuedConnection);
}

QByteArray Workspace::dockState() {
    if (!savedState_.isEmpty()) return savedState_;
    setScratchOnly(false);
    for (Dock& dock : docks_) {
        if (dock.isPutAway) setPutAway(dock, false);
    }
    layout()->activate();
    return lacksSizes_ ? QByteArray() : saveState();
}

void Workspace::restoreDocks(const QByteArray& state) {
    if (isSoundDockState(state)) savedState_ = state;
    sizeDocks();
}

void Workspace::setScratchOnly(bool isScratchOnly) {
    if (std::exchange(isScratchOnly_, isScratchOnly) == isScratchOnly) return;
    tabs_->tabBar()->setHidden(isScratchOnly);
    for (QDockWidget* one : std::exchange(hiddenDocks_, {})) one->show();
    for (QDockWidget* one : findChildren<QDockWidget*>()) {
        if (isScratchOnly && !one->isHidden()) hiddenDocks_.emplace_back(one)->hide();
    }
    if (isScratchOnly) tabs_->setCurrentWidget(&panel<ScratchPanel>());
    sizeDocks();
}

Panel& Workspace::activePanel() const {
    for (QWidget* widget = QApplication::focusWidget(); widget; widget = widget->parentWidget()) {
        const auto* holder = qobject_cast<QDockWidget*>(widget);
        auto* panel = holder ? static_cast<Panel*>(holder->widget()) : nullptr;
        if (panel && !panel->view().isHidden()) return *panel;
    }
    return centralPanel();
}

void Workspace::reveal(Panel& panel) {
    if (QDockWidget* holder = dockOf(panel)) {
        holder->show();
        holder->raise();
    } else {
        awaitsFindings_ = false;
        tabs_->setTabVisible(tabs_->indexOf(&panel), true);
        const bool hadFocus = centralPanel().isAncestorOf(QApplication::focusWidget());
        tabs_->setCurrentWidget(&panel);
        if (hadFocus) panel.setFocus();
    }
}

void Workspace::showView(const std::vector<std::string>& ids, const OptionValues& options) {
    for (const std::string& id : ids) {
        for (Panel* panel : panels_) {
            auto* holder = dynamic_cast<ViewPanel*>(panel);
            if (holder && holder->showView(id, options)) return reveal(*panel);
        }
    }
}

}  // namespace shardscope
