#include "widgets/figures/explanations.h"

#include <fmt/format.h>

#include <numeric>

#include "model/analysis/path_pattern.h"
#include "model/analysis/surplus.h"
#include "model/analysis/value_stats.h"
#include "model/core/wording.h"
#include "model/snapshot/tables.h"
#include "widgets/figures/bars_figure.h"
#include "widgets/figures/captions.h"
#include "widgets/figures/layout_figure.h"
#include "widgets/figures/memory_plot.h"
#include "widgets/figures/ranking_figure.h"
#include "widgets/figures/simple_figures.h"
#include "widgets/figures/table_figure.h"
#include "widgets/figures/treemap_figure.h"

namespace shardscope {
namespace {

Frame attributionFrame(const Subject& subject, const Attribution& attribution) {
    Frame frame{deviceTitle(subject.inventory->devices(), attribution.device)};
    if (const auto& measured = attribution.measured) {
        frame.facts.push_back(fmt::format("{} {} at {}", bytesText(measured->bytes),
                                          measured->betweenSamples ? "at its peak, seen" : "in use",
                                          elapsedText(measured->time - subject.timeline->query().from, 0.01)));
    }
    frame.facts.push_back(fmt::format("{} in arrays", bytesText(attribution.arrayBytes)));
    frame.facts.push_back(captureFact(*subject.inventory));
    if (!attribution.caveat.empty()) frame.notes.push_back(attribution.caveat);
    return frame;
}

/// The same array of every layer makes one bar.
std::vector<RankedRow> foldedChanges(const Surpluses& surpluses) {
    std::map<std::pair<std::string, bool>, std::vector<const Surplus*>> alike;
    std::string pattern;
    for (const Surplus& surplus : surpluses.arrays) {
        writePathPattern(surplus.path, pattern);
        alike[{pattern, surplus.change() > 0}].push_back(&surplus);
    }
    std::vector<RankedRow> rows;
    for (const auto& [key, members] : alike) {
        std::vector<std::string_view> paths;
        int64_t change = 0;
        for (const Surplus* member : members) {
            paths.emplace_back(member->path);
            change += member->change();
        }
        const std::string count = members.size() > 1 ? " in " + countText(std::ssize(members), "array") : "";
        rows.push_back({foldedPath(paths), change, bytesChangeText(change) + count, Tint::category(change > 0 ? 1 : 0),
                        members.front()->path});
    }
    std::ranges::stable_sort(rows, std::greater(), [](const RankedRow& row) { return std::abs(row.value); });
    return rows;
}

Exhibit surplusExhibit(Surpluses surpluses, const std::string& title, const std::string& here,
                       const std::string& other) {
    const Frame frame{title,
                      {bytesChangeText(surpluses.bytes - surpluses.otherBytes) + " in all",
                       fmt::format("{}: {}", here, bytesText(surpluses.bytes)),
                       fmt::format("{}: {}", other, bytesText(surpluses.otherBytes))}};
    FigurePtr figure = surpluses.arrays.empty()
                           ? messageFigure("No difference", "Both hold the same bytes of every array.", frame)
                           : rankingFigure(frame, foldedChanges(surpluses));
    return {std::move(figure), [=, surpluses = std::move(surpluses)] { return surplusTable(surpluses, here, other); }};
}

FigurePtr noOptimizerFigure() {
    return messageFigure("No optimizer state",
                         "Pass optimizer= to shardscope.save() or recorder.capture() to record it.");
}

}  // namespace

Exhibit attributionExhibit(const Subject& subject, DeviceId device, std::optional<double> moment,
                           const std::string& branch) {
    Attribution attribution = attribute(*subject.inventory, *subject.timeline, device, moment);
    Frame frame = attributionFrame(subject, attribution);
    if (subject.inventory->arrays().empty()) {
        return {messageFigure("No arrays were captured",
                              "Call recorder.capture(state) to record what the memory is made of.")};
    }
    const auto table = [table = attributionTable(attribution)] { return table; };
    if (attribution.arrayBytes == 0 && attribution.unattributed <= 0)
        return {messageFigure("It holds no recorded array", {}, frame), table};
    return {treemapFigure(subject.inventory, std::move(attribution), std::move(frame), branch), table};
}

Exhibit rolesExhibit(const Subject& subject, DeviceId device, std::optional<double> moment) {
    const Attribution attribution = attribute(*subject.inventory, *subject.timeline, device, moment);
    std::vector<RankedRow> rows;
    for (size_t role = 0; role < roleCount; ++role) {
        const int64_t bytes = attribution.roleBytes[role];
        if (bytes > 0)
            rows.push_back(
                {roleLabel(static_cast<Role>(role)), bytes, bytesText(bytes), Tint::ofRole(static_cast<Role>(role))});
    }
    std::ranges::sort(rows, std::greater(), &RankedRow::value);
    if (attribution.unattributed > 0)
        rows.push_back({"unattributed", attribution.unattributed, bytesText(attribution.unattributed)});
    Frame frame = attributionFrame(subject, attribution);
    frame.title = fmt::format("Memory by role on device {}", device);
    return {rankingFigure(std::move(frame), std::move(rows)),
            [table = attributionTable(attribution)] { return table; }};
}

Exhibit holdingsExhibit(const InventoryPtr& inventory, DeviceId device) {
    std::vector<RankedRow> rows;
    int64_t total = 0;
    for (const Holding& holding : inventory->holdings(device)) {
        const Array& array = inventory->arrays()[holding.array];
        rows.push_back({array.path, holding.bytes, bytesText(holding.bytes), Tint::ofRole(array.role), array.path});
        total += holding.bytes;
    }
    Frame frame{
        deviceTitle(inventory->devices(), device),
        {fmt::format("{} in {}", bytesText(total), countText(std::ssize(rows), "array")), captureFact(*inventory)}};
    return {rankingFigure(std::move(frame), std::move(rows)), [=] { return holdingsTable(*inventory, device); }};
}

Exhibit outlierExhibit(const Inventory& inventory, DeviceId device) {
    const DeviceId median = medianDevice(inventory).value_or(device);
    return surplusExhibit(surplusOver(inventory, device, median),
                          fmt::format("What device {} holds beyond the median device", device),
                          fmt::format("device {}", device), fmt::format("median, device {}", median));
}

Exhibit growthExhibit(const Inventory& now, const Inventory& earlier, DeviceId device) {
    return surplusExhibit(growthSince(now, earlier, device), fmt::format("What grew on device {}", device),
                          now.capture().info.name, earlier.capture().info.name);
}

Findings findingsOf(const Subject& subject, const Thresholds& thresholds, const Job& job) {
    const auto measured = statsFromValues(*subject.source, *subject.inventory, defaultValueBudget, job);
    return judge(*subject.inventory, {&subject.snapshot(), subject.timeline.get(), measured}, thresholds, job);
}

Exhibit findingsExhibit(const std::shared_ptr<const Findings>& findings, const InventoryPtr& inventory,
                        const std::string& title) {
    Frame frame{.title = title, .facts = {findings->summary(), captureFact(*inventory)}, .notes = findings->unjudged};
    return {findings->ranked.empty() ? messageFigure("Nothing to report", {}, frame)
                                     : tableFigure(frame, findingsTable(*findings)),
            [=] { return occurrencesTable(*findings, *inventory); }};
}

FigurePtr optimizerBytesFigure(const InventoryPtr& inventory, const OptimizerReport& report) {
    if (report.optimizers.empty() && report.sharedState.empty()) return noOptimizerFigure();
    Bars bars{{"Optimizer state per device"},
              inventory->sharedDevices(),
              {{"optimizer state", Tint::ofRole(Role::Optimizer), knownValues(report.deviceBytes)}}};
    for (const OptimizerState& optimizer : report.optimizers) bars.frame.facts.push_back(optimizer.label());
    bars.frame.facts.push_back(
        bytesText(std::accumulate(report.deviceBytes.begin(), report.deviceBytes.end(), int64_t{0})) + " in all");
    return barsFigure(std::move(bars));
}

FigurePtr parameterStateFigure(const InventoryPtr& inventory, const ParameterState& parameter) {
    constexpr size_t mostPictures = 3;
    std::vector<FigurePart> parts;
    if (parameter.array) parts.push_back({layoutFigure(inventory, *parameter.array)});
    // Slots that lie alike, as Adam's two moments do, share a picture.
    std::vector<std::pair<size_t, std::string>> kinds;
    for (const StateSlot& slot : parameter.states) {
        const Array& state = inventory->arrays()[slot.array];
        const auto twin = std::ranges::find_if(kinds, [&](const auto& kind) {
            const Array& other = inventory->arrays()[kind.first];
            return other.sharding == state.sharding && other.shape == state.shape && other.dtype == state.dtype;
        });
        if (twin != kinds.end()) twin->second += ", " + slot.name;
        if (twin == kinds.end()) kinds.emplace_back(slot.array, slot.name);
    }
    std::ranges::stable_sort(kinds, std::greater(),
                             [&](const auto& kind) { return inventory->footprint(kind.first).bytes; });
    for (const auto& [array, names] : kinds) {
        if (parts.size() < mostPictures) parts.push_back({layoutFigure(inventory, array, {.title = names})});
    }
    if (parameter.states.empty()) parts.push_back({messageFigure("No optimizer state")});
    return splitFigure(Qt::Horizontal, std::move(parts));
}

Exhibit optimizerExhibit(const InventoryPtr& inventory, const OptimizerReport& report) {
    if (report.optimizers.empty()) return {optimizerBytesFigure(inventory, report)};
    Table table = optimizerTable(report, *inventory);
    Frame frame{"State by parameter"};
    for (const OptimizerState& optimizer : report.optimizers) {
        for (size_t n = 0; n < optimizer.groups.size(); ++n) {
            const std::string settings = optimizer.groups[n].settingsText();
            if (!settings.empty()) frame.facts.push_back(fmt::format("group {}: {}", n, settings));
        }
    }
    return {splitFigure(Qt::Vertical,
                        {{optimizerBytesFigure(inventory, report), 1}, {tableFigure(std::move(frame), table), 2}}),
            [table] { return table; }};
}

}  // namespace shardscope
