#include "widgets/panels/workspace.h"

#include <QApplication>
#include <QTabBar>

#include "widgets/panels/arrays_panel.h"
#include "widgets/panels/compare_panel.h"
#include "widgets/panels/devices_panel.h"
#include "widgets/panels/explain_panel.h"
#include "widgets/panels/findings_panel.h"
#include "widgets/panels/holdings_panel.h"
#include "widgets/panels/layout_panel.h"
#include "widgets/panels/lookups_panel.h"
#include "widgets/panels/memory_panel.h"
#include "widgets/panels/optimizer_panel.h"
#include "widgets/panels/planner_panel.h"
#include "widgets/panels/scratch_panel.h"
#include "widgets/panels/values_panel.h"

namespace shardscope {

Workspace::Workspace(Session& session) {
    setWindowFlags(Qt::Widget);
    setDockOptions(AnimatedDocks | AllowNestedDocks | AllowTabbedDocks);
    setTabPosition(Qt::AllDockWidgetAreas, QTabWidget::North);
    setCorner(Qt::BottomLeftCorner, Qt::LeftDockWidgetArea);
    addDock(new ArraysPanel(session));
    addDock(new FindingsPanel(session));

    tabs_->setDocumentMode(true);
    tabs_->tabBar()->setAccessibleName("Views");
    setCentralWidget(tabs_);
    for (Panel* panel : std::initializer_list<Panel*>{new LayoutPanel(session), new ValuesPanel(session),
                                                      new ExplainPanel(session), new OptimizerPanel(session),
                                                      new LookupsPanel(session), new ComparePanel(session),
                                                      new PlannerPanel(session), new ScratchPanel(session)}) {
        panel->setAcceptDrops(true);  // so that the window can tell which of them a drop fell on
        tabs_->addTab(panels_.emplace_back(panel), panel->windowTitle());
    }
    addDock(new DevicesPanel(session));
    addDock(new HoldingsPanel(session));
    addDock(new MemoryPanel(session));
    resetDocks();

    connect(&session, &Session::sentTo, this, &Workspace::go);
    connect(&session, &Session::changed, this, [this, &session](Aspects aspects) {
        if (!(aspects & Aspect::Findings)) return;
        const size_t count = session.findings() ? session.findings()->ranked.size() : 0;
        dock("Findings")->setWindowTitle(count > 0 ? QString("Findings (%1)").arg(count) : "Findings");
    });
}

void Workspace::addDock(Panel* panel) {
    auto* holder = new QDockWidget(panel->windowTitle(), this);
    holder->setObjectName(panel->objectName() + " dock");
    holder->setAcceptDrops(true);
    holder->setWidget(panels_.emplace_back(panel));
}

QDockWidget* Workspace::dock(const QString& name) const {
    return findChild<QDockWidget*>(name + " dock", Qt::FindDirectChildrenOnly);
}

void Workspace::resetDocks() {
    for (QDockWidget* one : findChildren<QDockWidget*>()) {
        one->setFloating(false);
        removeDockWidget(one);
    }
    addDockWidget(Qt::LeftDockWidgetArea, dock("Arrays"));
    addDockWidget(Qt::LeftDockWidgetArea, dock("Findings"));
    addDockWidget(Qt::RightDockWidgetArea, dock("Devices"));
    addDockWidget(Qt::RightDockWidgetArea, dock("Holdings"));
    addDockWidget(Qt::BottomDockWidgetArea, dock("Memory"));
    for (QDockWidget* one : findChildren<QDockWidget*>()) one->setVisible(!isScratchOnly_);
    const QSize room = window()->size();
    resizeDocks({dock("Arrays"), dock("Devices")}, {room.width() * 31 / 100, room.width() * 24 / 100}, Qt::Horizontal);
    resizeDocks({dock("Arrays"), dock("Findings")}, {room.height() * 55 / 100, room.height() * 35 / 100}, Qt::Vertical);
    resizeDocks({dock("Devices"), dock("Holdings")}, {room.height() * 34 / 100, room.height() * 26 / 100},
                Qt::Vertical);
    resizeDocks({dock("Memory")}, {room.height() * 30 / 100}, Qt::Vertical);
}

void Workspace::setScratchOnly(bool isScratchOnly) {
    if (std::exchange(isScratchOnly_, isScratchOnly) == isScratchOnly) return;
    tabs_->tabBar()->setHidden(isScratchOnly);
    if (isScratchOnly) {
        hiddenDocks_ = saveState();
        for (QDockWidget* one : findChildren<QDockWidget*>()) one->hide();
        reveal(panel<ScratchPanel>());
    } else {
        restoreState(hiddenDocks_);
        reveal(panel<LayoutPanel>());
    }
}

Panel& Workspace::activePanel() const {
    for (QWidget* widget = QApplication::focusWidget(); widget; widget = widget->parentWidget()) {
        if (auto* panel = qobject_cast<Panel*>(widget); panel && !panel->view().isHidden()) return *panel;
    }
    return *static_cast<Panel*>(tabs_->currentWidget());
}

void Workspace::reveal(Panel& panel) {
    if (QDockWidget* holder = dock(panel.objectName())) {
        holder->show();
        holder->raise();
    } else {
        tabs_->setCurrentWidget(&panel);
    }
}

void Workspace::go(Destination destination) {
    switch (destination) {
        case Destination::Layout:
            return reveal(panel<LayoutPanel>());
        case Destination::Values:
        case Destination::Replicas:
            return reveal(panel<ValuesPanel>());
        case Destination::Optimizer:
            return reveal(panel<OptimizerPanel>());
        case Destination::Explanation:
        case Destination::Outlier:
        case Destination::Growth:
            return reveal(panel<ExplainPanel>());
    }
}

}  // namespace shardscope
