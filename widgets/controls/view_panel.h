#pragma once

#include <QTimer>

#include "widgets/controls/choice.h"
#include "widgets/controls/controls.h"
#include "widgets/controls/option_bar.h"
#include "widgets/controls/panel.h"
#include "widgets/controls/rows_view.h"
#include "widgets/viewspec/view_spec.h"

namespace shardscope {

using ViewSpecs = std::vector<const ViewSpec*>;

/// Shows one of a few views from its definition alone: its controls, remarks, list and figure.
class ViewPanel : public Panel {
public:
    /// Without `withFigure` only the list is seen, and the figure is for export.
    ViewPanel(Session& session, ViewSpecs views, bool withFigure = true);

    const ViewSpec& currentView() const { return *current_; }
    /// Turns to the view with this id and sets these of its options. False unless the panel has it and the run offers
    /// it.
    bool showView(std::string_view id, const OptionValues& options = {});
    virtual void setOptions(const OptionValues& options);
    bool isOffered() const override { return !offeredViews().empty(); }
    std::string topic() const override;
    bool isSettled() const override { return Panel::isSettled() && !zoomDelay_.isActive(); }

protected:
    bool concerns(Aspects changed) const override;
    void refresh(Aspects changed) override;
    void choose(const Hit& hit) override;
    void hideEvent(QHideEvent* event) override;
    /// Called once the view's content is in place, or the reason why there is none.
    virtual void contentChanged() {}
    /// Called when the user has typed into the list's editable column.
    virtual void rowEdited(size_t /*row*/, const std::string& /*text*/) {}
    /// Shows why the view cannot be made.
    void showFailure(const std::string& message) override;
    QLabel& remark() const { return *remark_; }

private:
    ViewSpecs offeredViews() const;
    void offerViews();
    ViewInputs inputs();
    void takeChange(Aspects changed);
    void takeUsage(ViewUsage usage);
    void takeContent(ViewContent content);
    void takeViewport();
    void pickRow(size_t row);

    ViewSpecs views_;
    const ViewSpec* current_;
    const ViewSpec* shownView_ = nullptr;  ///< The view whose content is in place.
    bool isViewChosen_ = false;
    std::map<const ViewSpec*, OptionValues> options_;
    std::shared_ptr<ViewMemo> memo_ = std::make_shared<ViewMemo>();
    std::weak_ptr<const MeasuredCapture> memoCapture_;
    ViewUsage usage_;

    bool isLighting_ = false;  ///< Whether the session's device grouping is this panel's.
    QTimer zoomDelay_;

    Choice* viewChoice_ = new Choice("What to show");
    OptionBar* bar_ = new OptionBar;
    QLabel* remark_ = plainLabel();
    RowsView* list_;
};

/// A ViewSpec's `makePanel` for a subclass of ViewPanel.
template <typename Subclass>
ViewPanel* panelOf(Session& session, const ViewSpecs& views) {
    return new Subclass(session, views);
}

}  // namespace shardscope
