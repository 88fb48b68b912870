#include "widgets/views/memory/memory_view.h"

#include "model/data/tables.h"
#include "widgets/controls/view_panel.h"
#include "widgets/session/navigation.h"
#include "widgets/views/memory/memory_figure.h"

namespace shardscope {
namespace {

const Option showPeakOption{"--show-peak", "Peak", "on or off: the allocator's own peak"};
const Option showReservedOption{"--show-reserved", "Reserved", "on or off: what the allocator has reserved"};
const Option showLimitOption{"--show-limit", "Limit", "on or off: the devices' limit"};

const Option timeAxisOption{"--over", "Axis", "time or steps"};
const Option heatOption{"--heat", "What the heat map shows", "difference (from the median device) or in-use"};

ViewContent makeMemory(ViewRequest& request) {
    const RunContext context = request.contextWithTimeline();
    if (context.timeline->devices().empty()) return {memoryFigure(context), [] { return memoryTable({}, {}); }};

    const TimelineOptions recorded = recordedOptions(context);
    TimelineOptions options{request.toggle(showPeakOption, true, recorded.peak),
                            request.toggle(showReservedOption, true, recorded.reserved),
                            request.toggle(showLimitOption, true, recorded.limit)};
    if (std::ranges::any_of(context.timeline->steps(), [](const StepMark& mark) { return mark.step >= 0; }))
        options.countsSteps = request.choose(timeAxisOption, {{"time", "over time"}, {"steps", "over steps"}}) == 1;
    else if (request.isStrict() && request.choose(timeAxisOption, {{"time"}, {"steps"}}) == 1)
        throw NothingToShow("No steps were recorded", "Call recorder.step() in the job.");
    if ((context.timeline->devices().size() > mostLines || request.isStrict()) &&
        request.choose(heatOption, {{"difference"}, {"in-use", "in use"}}) == 1)
        options.heat = MemoryHeat::Shows::InUse;
    if (const Times times = request.times()) {
        const ScanQuery query{times->first, times->second, affordableBuckets(context.timeline->devices().size())};
        options.detail = std::make_shared<const Timeline>(context.source->timeline(query, request.job()));
    }
    return {.figure = memoryFigure(context, options, request.job()),
            .table = [measured = context.measured,
                      shown = options.detail ? options.detail
                                             : context.timeline] { return memoryTable(measured->devices(), *shown); },
            .timeSpan = timeSpanOf(context, options.countsSteps)};
}

class MemoryPanel : public ViewPanel {
public:
    MemoryPanel(Session& session, const ViewSpecs& views) : ViewPanel(session, views) {
        for (QWidget* button : buttons_) addControl(button);
    }

protected:
    void contentChanged() override {
        for (QWidget* button : buttons_) button->setEnabled(content().timeSpan.has_value());
    }

private:
    std::array<QWidget*, 2> buttons_{
        toolButton("Go to the worst peak", "Select the device and the moment nearest to a limit, and explain them",
                   [this] { goToWorstPeak(session_); }),
        toolButton("Whole run", "Zoom out. Drag across the figure, or turn the wheel, to zoom in.",
                   [this] { view().resetZoom(); })};
};

}  // namespace

ViewSpec memoryView() {
    return {.id = "memory",
            .panel = "Memory",
            .place = ViewSpec::Place::Bottom,
            .options = {deviceOption, timeOption, fromOption, toOption, showPeakOption, showReservedOption,
                        showLimitOption, timeAxisOption, heatOption},
            .make = makeMemory,
            .isOffered = [](const RunContext& context) { return !context.runInfo().logs.empty(); },
            .makePanel = panelOf<MemoryPanel>,
            .isAboutArrays = false};
}

}  // namespace shardscope
