#include "widgets/views/peak/peak_view.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <QScopedValueRollback>

#include "model/analysis/peak/histories.h"
#include "model/analysis/peak/peak_summary.h"
#include "model/analysis/programs/programs.h"
#include "model/core/text.h"
#include "model/core/wording.h"
#include "widgets/controls/view_panel.h"
#include "widgets/views/peak/flame_figure.h"
#include "widgets/views/peak/history_choice.h"
#include "widgets/views/peak/peak_figure.h"
#include "widgets/views/peak/segments_figure.h"

namespace shardscope {
namespace {

const Option stackByOption{"--by", "Stacked by", "category, module, line or phase"};
const Option overOption{"--over", "Axis", "entries or time"};
const Option paneOption{"--pane", "Below the chart", "stacks, modules, buffers, segments or difference"};
const Option findOption{"--find", "Search the buffers", "list only the buffers that mention this text"};
const Option withinOption{"--within", "Branch", "the part of the flame graph to open, with ; between its levels"};

enum class PeakPane : uint8_t { Stacks, Modules, Buffers, Segments, Difference };

/// What the pane below the chart is about.
struct ChosenMoment {
    std::shared_ptr<const AnalysedHistory> analysed;
    StackedBytesPtr stacked;
    Grouping grouping = Grouping::Category;
    Moment moment = 0;
};

Grouping chosenGrouping(ViewRequest& request, const AnalysedHistory& analysed) {
    const AllocationHistory& history = *analysed.history;
    std::vector<std::pair<std::string, Grouping>> named{
        {"by category", Grouping::Category}, {"by module", Grouping::Module}, {"by line", Grouping::Line}};
    const auto hasPhase = [](const Origin& origin) { return origin.phase != Phase::Unknown; };
    if (std::ranges::any_of(history.origins.rows, hasPhase)) named.emplace_back("by phase", Grouping::Phase);
    // Nearly all of a program's buffers are temporaries, so its forward and backward parts say more.
    const bool usesPhase = history.kind == AllocationHistory::Kind::Program && named.back().second == Grouping::Phase;
    const Grouping usual = analysed.leak ? Grouping::Line : usesPhase ? Grouping::Phase : Grouping::Category;
    return request.chooseNamed(stackByOption, named, static_cast<size_t>(usual));
}

PeakPane chosenPane(ViewRequest& request, const AnalysedHistory& analysed) {
    const AllocationHistory& history = *analysed.history;
    std::vector<std::pair<std::string, PeakPane>> named{
        {"stacks", PeakPane::Stacks}, {"modules", PeakPane::Modules}, {"buffers", PeakPane::Buffers}};
    if (history.allocator) named.emplace_back("segments", PeakPane::Segments);
    named.emplace_back("difference", PeakPane::Difference);
    const bool isFragmented = analysed.failure && analysed.failure->cause == FailureExplanation::Cause::Fragmentation;
    const bool showsSegments = history.allocator && (isFragmented || history.origins.frames.empty());
    return request.chooseNamed(paneOption, named,
                               static_cast<size_t>(showsSegments ? PeakPane::Segments : PeakPane::Stacks));
}

std::string verdictOf(const AnalysedHistory& analysed) {
    if (!analysed.failure) return analysed.leak ? leakText(*analysed.history, *analysed.leak) : "";
    std::string request = analysed.failure->request;
    // A file's name keeps its case.
    if (request.starts_with("the ") || request.starts_with("a ")) request[0] = request[0] == 't' ? 'T' : 'A';
    // A small figure cuts the verdict short, and a leak's line matters more than that of the last straw.
    if (analysed.failure->cause == FailureExplanation::Cause::Growth) {
        return fmt::format("{} {}. {}", analysed.failure->reason, request, analysed.failure->holders);
    }
    return fmt::format("{}. {} {}", request, analysed.failure->reason, analysed.failure->holders);
}

Frame peakFrame(const AnalysedHistory& analysed, const StackedBytes& stacked) {
    const AllocationHistory& history = *analysed.history;
    const std::string peak = labelledBytes(history, analysed.peak.bytes);
    Frame frame{fmt::format("{} {} {}", history.name, history.steps == 0 ? "holds" : "peaks at", peak)};
    if (analysed.failure) {
        frame.title = fmt::format("{} ran out of memory: {}", history.name, causeName(analysed.failure->cause));
    } else if (history.allocator) {
        frame.title += fmt::format(", with {}{} reserved", history.steps == 0 ? "" : "up to ",
                                   bytesText(stacked.reserved().highestIn(history.moments()).bytes));
    }
    if (history.program) frame.facts = programFacts(*history.program);
    std::vector<std::string> notes = notesOf(history);
    if (history.allocator && history.steps > 1)
        notes.emplace_back("These are requested bytes, which can differ from the allocator's counters in other views.");
    if (!notes.empty()) frame.notes = {fmt::to_string(fmt::join(notes, " "))};
    return frame;
}

void setLimit(HistoryChart& chart, const AnalysedHistory& analysed, const RunInfo& runInfo) {
    const AllocationHistory& history = *analysed.history;
    const Device* device = history.device ? runInfo.devices->find(*history.device) : nullptr;
    chart.limit = device ? device->memoryLimit : history.program.value_or(ProgramTotals()).limitBytes;
    chart.limitName = "limit";
    if (chart.limit > 0 || !analysed.failure) return;
    // A snapshot does not give the device's capacity, but a failure shows how much the allocator could have had.
    chart.limit = sumIfKnown(analysed.failure->reservedBytes, analysed.failure->failure.deviceFreeBytes);
    chart.limitName = "available";
}

bool mentions(const Origins& origins, const BufferFold& fold, int32_t row, const std::string& lowerText) {
    const Origin& origin = origins[row];
    std::string all = fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}", fold.name, origin.module, origin.array, origin.type,
                                  origin.operation, categoryLabel(origin.category), phaseName(origin.phase));
    for (const int32_t index : origin.stack) {
        const StackFrame& frame = origins.frame(index);
        if (frame.kind() != StackFrame::Kind::Native) all += fmt::format("\n{} {}", frame.place(), frame.function);
    }
    return lowerCase(all).find(lowerText) != std::string::npos;
}

void addBuffers(ViewRequest& request, const ChosenMoment& chosen, PeakPicture& picture, ViewContent& content) {
    const HistoryPtr& history = chosen.analysed->history;
    const std::string wanted = request.text(findOption);
    const auto originOf = [&](const BufferFold& fold) { return history->allocations[fold.first].origin; };
    std::vector<BufferFold> folds = foldBuffers(*history, chosen.moment);
    std::erase_if(folds, [&](const BufferFold& fold) {
        return !wanted.empty() && !mentions(history->origins, fold, originOf(fold), lowerCase(wanted));
    });
    int64_t bytes = 0;
    const auto rows =
        request.remember<Rows>(fmt::format("{}\n{}\n{}", chosen.analysed->key, chosen.moment, wanted), [&] {
            Rows list{foldRecords(history, folds).table()};
            for (const BufferFold& fold : folds) {
                const std::string& array = history->origins[originOf(fold)].array;
                list.picks.push_back({array.empty() ? std::nullopt : std::optional(array)});
            }
            return list;
        });
    for (const BufferFold& fold : folds) bytes += fold.bytes;
    content.list = rows;
    content.isListBelow = true;
    content.currentRow = rows->rowOfArray(request.chosenArray());
    content.table = [rows] { return rows->table; };
    content.figureBesideList = peakFigure(picture);
    picture.pane = tablePane(
        "Live at " + momentText(*history, chosen.moment),
        {labelledBytes(*history, bytes) + (wanted.empty() ? "" : fmt::format(" with “{}”", wanted))}, rows->table);
}

void addDifference(ViewRequest& request, const ChosenMoment& chosen, PeakPicture& picture, ViewContent& content) {
    const AllocationHistory& history = *chosen.analysed->history;
    const ComparisonBase base = chosenBase(request, *chosen.analysed, chosen.moment);
    if (base.name.empty()) picture.chart.base = base.moment;
    std::vector<GroupChange> changes =
        changesBetween(*base.history, base.moment, history, chosen.moment, chosen.grouping);
    int64_t total = 0;
    for (const GroupChange& change : changes) total += change.change();
    std::vector<std::string> facts{changes.empty() ? "nothing differs" : bytesChangeText(total) + " in all"};
    if (!history.isExact() || !base.history->isExact())
        facts.push_back(history.isExact() ? base.history->inexact : history.inexact);
    content.table = [changes] { return changeRecords(changes).table(); };
    picture.pane =
        changesPane(fmt::format("From {}{} to {}", momentText(*base.history, base.moment),
                                base.name.empty() ? "" : " of " + base.name, momentText(history, chosen.moment)),
                    std::move(facts), std::move(changes));
}

ViewContent makePeak(ViewRequest& request) {
    ChosenMoment chosen{chosenHistory(request)};
    const AnalysedHistory& analysed = *chosen.analysed;
    const HistoryPtr history = analysed.history;
    request.setTopic(analysed.key);
    chosen.grouping = chosenGrouping(request, analysed);
    chosen.stacked =
        request.remember<StackedBytes>(fmt::format("{}\n{}", analysed.key, static_cast<int>(chosen.grouping)),
                                       [&] { return StackedBytes(history, chosen.grouping); });
    const bool byTime =
        history->steps > 1 && !history->stepTimes.empty() && request.choose(overOption, {{"entries"}, {"time"}}) == 1;
    const Moment moment = chosen.moment = chosenMoment(request, analysed);

    PeakPicture picture{peakFrame(analysed, *chosen.stacked), verdictOf(analysed), analysed.failure.has_value(),
                        HistoryChart{chosen.stacked, byTime, moment}};
    setLimit(picture.chart, analysed, request.runInfo());
    ViewContent content{.table = [=] { return foldRecords(history, foldBuffers(*history, moment)).table(); }};
    content.dragZooms = true;
    content.result = history;
    const PeakPane pane = chosenPane(request, analysed);
    if (pane == PeakPane::Buffers) {
        addBuffers(request, chosen, picture, content);
    } else if (pane == PeakPane::Difference) {
        addDifference(request, chosen, picture, content);
    } else if (pane == PeakPane::Segments) {
        picture.pane = segmentsFigure(chosen.stacked, moment);
        content.table = [=] { return segmentsTable(*history, moment); };
    } else {
        picture.pane =
            flameFigure(chosen.stacked, moment, pane == PeakPane::Stacks ? FlameKind::Stack : FlameKind::Module,
                        request.branch(withinOption, parentFlameBranch));
    }
    content.figure = peakFigure(std::move(picture));
    return content;
}

/// The view's options and the shared selection can both choose a history and a moment. The later choice wins.
class PeakPanel : public ViewPanel {
public:
    PeakPanel(Session& session, const ViewSpecs& views) : ViewPanel(session, views) {
        connect(&session, &Session::changed, this, [this](Aspects changed) {
            if (isChoosing_ || changed.testFlag(Aspect::Run)) return;
            if (changed.testFlag(Aspect::Device) && session_.selection().device) setOptions({{historyOption.flag, {}}});
            if (changed.testFlag(Aspect::Moment)) setOptions({{atOption.flag, {}}});
        });
    }

    void setOptions(const OptionValues& options) override {
        OptionValues all = options;
        if (options.contains(historyOption.flag))
            all.insert({{atOption.flag, {}}, {withinOption.flag, {}}, {baseAtOption.flag, {}}});
        if (options.contains(baseOption.flag)) all.insert({baseAtOption.flag, {}});
        if (options.contains(paneOption.flag)) all.insert({withinOption.flag, {}});
        ViewPanel::setOptions(all);
    }

protected:
    void choose(const Hit& hit) override {
        const QScopedValueRollback choosing(isChoosing_, true);
        ViewPanel::choose(hit);
    }

private:
    bool isChoosing_ = false;
};

}  // namespace

ViewSpec peakView() {
    return {
        .id = "peak",
        .panel = "Peak",
        .title = "Allocations",
        .options = {deviceOption, timeOption, againstOption, historyOption, atOption, stackByOption, overOption,
                    paneOption, findOption, withinOption, baseOption, baseAtOption},
        .make = makePeak,
        .isOffered =
            [](const RunContext& context) { return hasHistories(context.runInfo()) || hasPrograms(context.runInfo()); },
        .makePanel = panelOf<PeakPanel>,
        .isAboutArrays = false};
}

}  // namespace shardscope
