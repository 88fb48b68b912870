#include "widgets/views/optimizer/optimizer_figures.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "model/core/wording.h"
#include "widgets/charts/bars_figure.h"
#include "widgets/charts/simple_figures.h"
#include "widgets/charts/table_figure.h"
#include "widgets/views/layout/layout_figure.h"

namespace shardscope {
namespace {

std::string totalStateText(const MeasuredCapture& measured, const OptimizerReport& report) {
    const int64_t total = std::accumulate(report.deviceBytes.begin(), report.deviceBytes.end(), int64_t{0}, sumIfKnown);
    const bool leavesSomeOut = std::ranges::any_of(measured.arrays(), [](const Array& array) {
        return array.role == Role::Optimizer && array.takesDeviceMemory() && !array.countsOnDevices();
    });
    if (total < 0 || (leavesSomeOut && total == 0)) return "where the state lies is unknown";
    return fmt::format("{}{} in all", leavesSomeOut ? "at least " : "", bytesText(total));
}

}  // namespace

FigurePtr optimizerBytesFigure(const MeasuredCapturePtr& measured, const OptimizerReport& report) {
    if (report.optimizers.empty() && report.sharedState.empty()) {
        return messageFigure("No optimizer state",
                             "Pass optimizer= to shardscope.save() or recorder.capture() to record it.");
    }
    Bars bars{{"Optimizer state per device"},
              measured->sharedDevices(),
              {{"optimizer state", Tint::ofRole(Role::Optimizer), knownValues(report.deviceBytes)}}};
    for (const OptimizerState& optimizer : report.optimizers) bars.frame.facts.push_back(optimizer.label());
    bars.frame.facts.push_back(totalStateText(*measured, report));
    return barsFigure(std::move(bars));
}

FigurePtr parameterStateFigure(const MeasuredCapturePtr& measured, const ParameterState& parameter) {
    constexpr size_t mostPictures = 3;
    std::vector<FigurePart> parts;
    if (parameter.array) parts.push_back({layoutFigure(measured, *parameter.array)});
    // Slots that lie alike, as Adam's two moments do, share a picture.
    std::vector<std::pair<ArrayRow, std::string>> kinds;
    for (const StateSlot& slot : parameter.states) {
        const Array& state = measured->arrays()[slot.array];
        const auto twin = std::ranges::find_if(kinds, [&](const auto& kind) {
            const Array& other = measured->arrays()[kind.first];
            return other.sharding == state.sharding && other.shape == state.shape && other.dtype == state.dtype;
        });
        if (twin != kinds.end()) twin->second += ", " + slot.name;
        if (twin == kinds.end()) kinds.emplace_back(slot.array, slot.name);
    }
    std::ranges::stable_sort(kinds, std::greater(),
                             [&](const auto& kind) { return measured->footprint(kind.first).bytes; });
    for (const auto& [array, names] : kinds) {
        if (parts.size() < mostPictures) parts.push_back({layoutFigure(measured, array, {.title = names})});
    }
    if (parameter.states.empty()) parts.push_back({messageFigure("No optimizer state")});
    return splitFigure(Qt::Horizontal, std::move(parts));
}

ViewContent optimizerContent(const MeasuredCapturePtr& measured, const OptimizerReport& report) {
    if (report.optimizers.empty()) return {optimizerBytesFigure(measured, report)};
    Table table = optimizerTable(report, *measured);
    Frame frame{"State by parameter"};
    for (const OptimizerState& optimizer : report.optimizers) {
        for (size_t n = 0; n < optimizer.groups.size(); ++n) {
            const std::string settings = optimizer.groups[n].settingsText();
            if (!settings.empty()) frame.facts.push_back(fmt::format("group {}: {}", n, settings));
        }
    }
    const FigurePtr bytes = optimizerBytesFigure(measured, report);
    return {.figure = splitFigure(Qt::Vertical, {{bytes, 1}, {tableFigure(std::move(frame), table), 2}}),
            .table = [table] { return table; },
            .figureBesideList = bytes};
}

}  // namespace shardscope
