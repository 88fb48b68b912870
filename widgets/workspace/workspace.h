#pragma once

#include <QDockWidget>
#include <QMainWindow>
#include <QTabWidget>

#include "widgets/controls/view_panel.h"

namespace shardscope {

/// All the panels: those that need room as tabs in the middle, and the rest in docks around them.
class Workspace : public QMainWindow {
public:
    explicit Workspace(Session& session);

    const std::vector<Panel*>& panels() const { return panels_; }
    template <typename Kind>
    Kind& panel() const {
        for (Panel* one : panels_) {
            if (auto* found = dynamic_cast<Kind*>(one)) return *found;
        }
        throw std::logic_error("the workspace has no such panel");
    }
    /// The panel that has the focus, or else the one in the middle.
    Panel& activePanel() const;
    Panel& centralPanel() const { return *static_cast<Panel*>(tabs_->currentWidget()); }
    /// Brings a panel into view, wherever it is.
    void reveal(Panel& panel);
    void resetDocks();
    /// Hides all but the scratch pad, which alone has anything to show while nothing is open.
    void setScratchOnly(bool isScratchOnly);
    /// The docks as the user left them; empty while they have no sizes yet.
    QByteArray dockState();
    void restoreDocks(const QByteArray& state);

protected:
    void showEvent(QShowEvent* event) override;

private:
    struct Dock {
        QDockWidget* widget;
        ViewSpec::Place place;   ///< Where it is until the user moves it.
        bool isPutAway = false;  ///< Hidden because the run has nothing for it, and not by the user.
    };

    void addTab(Panel* panel);
    void addDock(Panel* panel, ViewSpec::Place place);
    /// The dock that holds a panel; null for a panel in a tab.
    static QDockWidget* dockOf(const Panel& panel);
    QList<QDockWidget*> docksAt(ViewSpec::Place place) const;
    int readingOrder(const Panel& panel) const;
    void takeChange(Aspects aspects);
    /// Shows only the tabs that the run has something for.
    void offerTabs();
    /// A run with an error, such as a step that did not fit, opens on it, unless the user has gone elsewhere meanwhile.
    void showFailureFirst();
    /// Gives the docks their first sizes, and hides those that the run has nothing for.
    void sizeDocks();
    void giveUsualSizes();
    static void setPutAway(Dock& dock, bool isPutAway);
    void showView(const std::vector<std::string>& ids, const OptionValues& options);

    Session& session_;
    std::vector<Panel*> panels_;  ///< In reading order.
    std::vector<Dock> docks_;
    bool awaitsFindings_ = false;
    QTabWidget* tabs_ = new QTabWidget;
    bool isScratchOnly_ = false;
    bool lacksSizes_ = true;
    QByteArray savedState_;  ///< From the settings, until the docks are first seen.
    std::vector<QDockWidget*> hiddenDocks_;
};

}  // namespace shardscope
