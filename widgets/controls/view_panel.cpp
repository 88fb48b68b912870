#include "widgets/controls/view_panel.h"

namespace shardscope {

ViewPanel::ViewPanel(Session& session, ViewSpecs views, bool withFigure)
    : Panel(session, displayText(views.front()->panel)),
      views_(std::move(views)),
      current_(views_.front()),
      list_(new RowsView(windowTitle() + " list")) {
    addControl(viewChoice_);
    addControl(bar_);
    addAbove(remark_);
    addList(list_);
    view().setHidden(!withFigure);
    for (QWidget* part : std::initializer_list<QWidget*>{viewChoice_, remark_, list_}) part->hide();
    if (withFigure) setFocusProxy(&view());

    zoomDelay_.setSingleShot(true);
    zoomDelay_.setInterval(120);
    zoomDelay_.callOnTimeout(this, &ViewPanel::refreshSoon);
    connect(viewChoice_, &QComboBox::activated, this, [this](int index) { showView(offeredViews().at(index)->id); });
    connect(bar_, &OptionBar::edited, this, &ViewPanel::setOptions);
    connect(list_, &RowsView::rowChosen, this, &ViewPanel::pickRow);
    connect(list_, &RowsView::edited, this, &ViewPanel::rowEdited);
    connect(&view(), &FigureView::viewportChanged, this, &ViewPanel::takeViewport);
    connect(&view(), &FigureView::branchOpened, this, [this](const std::string& branch) {
        for (const Control& control : usage_.controls) {
            if (std::holds_alternative<Control::Branch>(control.form)) setOptions({{control.option.flag, {branch}}});
        }
    });
    connect(&session, &Session::changed, this, &ViewPanel::takeChange);
}

bool ViewPanel::showView(std::string_view id, const OptionValues& options) {
    const ViewSpecs offered = offeredViews();
    const auto found = std::ranges::find(offered, id, &ViewSpec::id);
    if (found == offered.end()) return false;
    current_ = *found;
    isViewChosen_ = true;
    setOptions(options);
    return true;
}

void ViewPanel::setOptions(const OptionValues& options) {
    for (const auto& [flag, values] : options) options_[current_][flag] = values;
    refreshSoon();
}

std::string ViewPanel::topic() const {
    return usage_.topic.empty() ? current_->id : current_->id + " " + usage_.topic;
}

ViewSpecs ViewPanel::offeredViews() const {
    ViewSpecs offered = views_;
    std::erase_if(offered, [&](const ViewSpec* one) {
        return !session_.isOpen() || (one->isOffered && !one->isOffered(session_.context()));
    });
    return offered;
}

void ViewPanel::offerViews() {
    const ViewSpecs offered = offeredViews();
    if (!offered.empty() && (!isViewChosen_ || std::ranges::count(offered, current_) == 0)) current_ = offered.front();
    QStringList titles;
    for (const ViewSpec* one : offered) titles << displayText(one->title);
    viewChoice_->setOptions(titles, static_cast<int>(std::ranges::find(offered, current_) - offered.begin()));
    viewChoice_->setVisible(offered.size() > 1);
}

void ViewPanel::takeChange(Aspects changed) {
    const MeasuredCapturePtr& capture =
        usage_.usesRecordedCapture ? session_.recordedCapture() : session_.context().measured;
    const bool isSameCapture = std::exchange(memoCapture_, capture).lock() == capture;
    if (!isSameCapture || (changed & (Aspect::Run | Aspect::Other))) memo_ = std::make_shared<ViewMemo>();
    if (!(changed & Aspect::Run)) return;
    options_.clear();
    isViewChosen_ = false;
    usage_ = {};
    takeContent({});
}

bool ViewPanel::concerns(Aspects changed) const {
    // What the view that is being made will have asked for is not known yet.
    if (isWorking()) return changed != Aspect::Pointed;
    return changed.testAnyFlags(usage_.aspects | (views_.size() > 1 ? Aspect::Captures : Aspect::Run));
}

ViewInputs ViewPanel::inputs() {
    ViewInputs inputs{.context = session_.context(),
                      .selection = session_.selection(),
                      .options = options_[current_],
                      .recorded = session_.recordedCapture(),
                      .other = session_.other(),
                      .thresholds = session_.thresholds(),
                      .deviceGrouping = session_.deviceGrouping(),
                      .viewport = view().look().viewport,
                      .viewportTopic = usage_.topic,
                      .memo = memo_};
    if (const std::string status = session_.timelineStatus(); !status.empty())
        inputs.timeline = [status]() -> TimelinePtr { throw NothingToShow(status); };
    inputs.findings = [findings = session_.findings()] {
        if (!findings) throw NothingToShow("Looking for mistakes");
        return findings;
    };
    return inputs;
}

void ViewPanel::refresh(Aspects changed) {
    if (const auto& span = content().timeSpan; span && changed == Aspect::Times) {
        // The figure follows a zoom at once, and is read more finely when the user rests.
        view().setViewport(viewportOf(*span, session_.selection().times));
        return zoomDelay_.start();
    }
    offerViews();
    work([this, spec = current_, given = inputs()](const Job& job) -> std::function<void()> {
        ViewRequest request(given, job);
        const auto without = [&](std::function<void()> sayWhy) {
            return [this, usage = request.usage(), sayWhy = std::move(sayWhy)] {
                takeUsage(usage);
                sayWhy();
                contentChanged();
            };
        };
        try {
            ViewContent made = makeView(*spec, request);
            return [this, usage = request.usage(), made = std::move(made)] {
                takeUsage(usage);
                takeContent(made);
                contentChanged();
            };
        } catch (const NothingToShow& nothing) {
            return without([this, nothing] {
                takeContent({});
                say(nothing.heading, nothing.detail);
            });
        } catch (const Error& error) {
            return without([this, error] { showFailure(error.what()); });
        }
    });
}

void ViewPanel::takeUsage(ViewUsage usage) {
    if (usage.topic != usage_.topic || shownView_ != current_) view().setViewport({0, 0, 1, 1});
    shownView_ = current_;
    usage_ = std::move(usage);
    bar_->showControls(usage_.controls);
}

void ViewPanel::takeContent(ViewContent content) {
    // The user may have zoomed on while this was made.
    if (content.timeSpan || (content.viewport && !zoomDelay_.isActive()))
        view().setViewport(viewStateOf(content, session_.selection()).viewport);
    view().setDragZooms(content.timeSpan || content.dragZooms);

    std::vector<std::string> remarks = content.remarks;
    constexpr size_t mostWarnings = 3;
    for (size_t n = 0; n < std::min(content.warnings.size(), mostWarnings); ++n) remarks.push_back(content.warnings[n]);
    if (content.warnings.size() > mostWarnings) remarks.emplace_back("There are more warnings, which export prints");
    setRemark(*remark_, paragraphOf(remarks), content.isAlarming);

    if (content.list != this->content().list)
        list_->setRows(content.list ? content.list : std::make_shared<const Rows>());
    list_->setVisible(content.list != nullptr);
    if (content.list) {
        setFigureFirst(content.isListBelow);
        list_->showRow(content.currentRow, !view().isHidden());
    }

    const DeviceGroupingPtr grouping = isVisible() ? content.deviceGrouping : nullptr;
    setContent(std::move(content));
    if (std::exchange(isLighting_, grouping != nullptr) || grouping) session_.setDeviceGrouping(grouping);
}

void ViewPanel::showFailure(const std::string& message) {
    takeContent({});
    Panel::showFailure(message);
}

void ViewPanel::hideEvent(QHideEvent* /*event*/) {
    if (!std::exchange(isLighting_, false)) return;
    session_.setDeviceGrouping(nullptr);
    refreshSoon();
}

void ViewPanel::takeViewport() {
    if (usage_.usesViewport) zoomDelay_.start();
    const auto& span = content().timeSpan;
    if (!span) return;
    const QRectF viewport = view().look().viewport;
    const Times times = viewport.width() < 1 ? Times({span->at(viewport.left()), span->at(viewport.right())}) : Times();
    session_.edit([&](Selection& next) { next.times = times; });
}

void ViewPanel::pickRow(size_t row) {
    const RowsPtr rows = content().list;
    if (!rows || row >= rows->picks.size()) return;
    const Pick& pick = rows->picks[row];
    if (!pick.options.empty()) setOptions(pick.options);
    session_.edit([&](Selection& next) {
        if (pick.device) next.device = pick.device;
        if (!pick.array) return;
        next.isArrayChosen = !pick.array->empty();
        if (next.isArrayChosen) next.array = *pick.array;
    });
}

void ViewPanel::choose(const Hit& hit) {
    if (!hit.options.empty()) setOptions(hit.options);
    // In a view about the selected device, a click on nothing must not drop that very device.
    if (hit.lines.empty() && usage_.aspects.testFlag(Aspect::Device)) return;
    Panel::choose(hit);
}

}  // namespace shardscope
