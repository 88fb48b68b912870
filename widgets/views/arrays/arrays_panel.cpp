#include "widgets/views/arrays/arrays_panel.h"

#include <fmt/format.h>

#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QScopedValueRollback>

#include "model/core/wording.h"
#include "widgets/controls/spelling_menu.h"

namespace shardscope {

ArraysPanel::ArraysPanel(Session& session, const ViewSpecs& views) : ViewPanel(session, views, false) {
    filter_->setClearButtonEnabled(true);
    addControl(filter_, 1);

    addList(tree_);

    menu_->addSeparator();
    menu_->addAction("Copy path", this, [this] {
        QGuiApplication::clipboard()->setText(QString::fromStdString(session_.selection().array));
    });
    menu_->addMenu(spellingMenu(this, [this] { return session_.currentArray(); }));

    connect(filter_, &QLineEdit::textChanged, this, [this] {
        tree_->scrollToTop();
        showOutline(model_.outline());
        setOptions({{arrayFilterOption.flag, {searchWords(*filter_)}}});
    });
    connect(&session, &Session::changed, this, [this](Aspects aspects) {
        if (aspects & Aspect::Run) {
            showOutline(nullptr);
            filter_->clear();
        }
        if (aspects & Aspect::Array) revealSelected();
    });
    connect(filter_, &QLineEdit::returnPressed, this, [this] { tree_->setCurrentIndex(model_.index(0, 0)); });
    connect(tree_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            [this](const QItemSelection& selected) {
                if (!selected.isEmpty() && !isRevealing_) chooseNode(TreeModel::nodeAt(selected.front().topLeft()));
            });
}

void ArraysPanel::contentChanged() {
    const auto* made = std::any_cast<OutlinePtr>(&content().result);
    const OutlinePtr outline = made ? *made : nullptr;
    if (outline != model_.outline()) showOutline(outline);
    if (!outline) return setRemark(remark(), "No arrays were captured. Call recorder.capture(state) in the job.");
    const std::string all = countText(std::ssize(outline->measured().arrays()), "array");
    setRemark(remark(), model_.isFlat() ? fmt::format("{} of {}", countText(model_.rowCount()), all) : "");
}

void ArraysPanel::showOutline(OutlinePtr outline) {
    const QScopedValueRollback revealing(isRevealing_, true);
    model_.show(std::move(outline), searchWords(*filter_));
    tree_->setRootIsDecorated(!model_.isFlat());
    if (!model_.isFlat()) expandWhatFits(*tree_);
    revealSelected();
    tree_->fitColumns();
}

void ArraysPanel::revealSelected() {
    const OutlinePtr& outline = model_.outline();
    const auto array = outline ? outline->measured().find(session_.selection().array) : std::nullopt;
    if (!array) return;
    const QScopedValueRollback revealing(isRevealing_, true);
    const QModelIndex current = tree_->currentIndex();
    if (current.isValid() && std::cmp_equal((*outline)[TreeModel::nodeAt(current)].array, size_t{*array})) return;
    TreeModel::Node node = outline->nodeOf(*array);
    const TreeModel::Node parent = (*outline)[node].parent;
    // The first of the folded layers is shown by the fold's own row.
    if (!model_.isFlat() && std::cmp_equal((*outline)[parent].array, size_t{*array})) node = parent;
    tree_->setCurrentIndex(model_.indexOf(node));
    tree_->scrollTo(tree_->currentIndex());
}

void ArraysPanel::chooseNode(TreeModel::Node node) {
    const ArrayOutline& outline = *model_.outline();
    if (outline[node].array < 0) return;
    session_.edit([&](Selection& next) {
        next.array = outline.measured().arrays()[outline[node].array].path;
        next.isArrayChosen = true;
    });
}

}  // namespace shardscope
