#include "widgets/views/explain/explain_views.h"

#include <fmt/format.h>

#include "model/analysis/memory/surplus.h"
#include "model/core/wording.h"
#include "model/data/tables.h"
#include "model/paths/levels.h"
#include "model/paths/path_pattern.h"
#include "widgets/charts/captions.h"
#include "widgets/charts/ranking_figure.h"
#include "widgets/charts/simple_figures.h"
#include "widgets/charts/time_span.h"
#include "widgets/views/compare/baseline.h"
#include "widgets/views/explain/treemap_figure.h"

namespace shardscope {
namespace {

const Option branchOption{"--under", "Branch", "only the arrays under this path"};

Frame attributionFrame(const RunContext& context, const Attribution& attribution) {
    Frame frame{deviceTitle(context.measured->devices(), attribution.device)};
    if (const auto& measured = attribution.measured) {
        frame.facts.push_back(fmt::format("{} {} at {}", bytesText(measured->bytes),
                                          measured->betweenSamples ? "at its peak, seen" : "in use",
                                          elapsedText(measured->time - context.timeline->query().from, 0.01)));
    }
    frame.facts.push_back(fmt::format("{} in arrays", bytesText(attribution.arrayBytes)));
    frame.facts.push_back(captureFact(*context.measured));
    if (!attribution.caveat.empty()) frame.notes.push_back(attribution.caveat);
    return frame;
}

/// The same array of every layer makes one bar.
std::vector<RankedRow> foldedChanges(const Surpluses& surpluses) {
    std::vector<std::string_view> paths;
    std::vector<int64_t> grew;
    for (const Surplus& surplus : surpluses.arrays) {
        paths.emplace_back(surplus.path);
        grew.push_back(surplus.change() > 0 ? 1 : 0);
    }
    std::vector<RankedRow> rows;
    for (const auto& [name, members] : foldPaths(paths, grew)) {
        int64_t change = 0;
        for (const size_t member : members) change += surpluses.arrays[member].change();
        const std::string count = members.size() > 1 ? " in " + countText(std::ssize(members), "array") : "";
        rows.push_back({name, change, bytesChangeText(change) + count, Tint::category(change > 0 ? 1 : 0),
                        surpluses.arrays[members.front()].path});
    }
    std::ranges::stable_sort(rows, std::greater(), [](const RankedRow& row) { return std::abs(row.value); });
    return rows;
}

ViewContent surplusContent(Surpluses surpluses, const std::string& title, const std::string& here,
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

/// The device's memory at the selected moment, from the very sample there.
Attribution requestedAttribution(ViewRequest& request) {
    request.captureWithArrays();
    const DeviceId device = request.device();
    return attribute(request.contextWithTimeline(), device, request.moment(), request.job());
}

/// A row for each array of the tree and, for a whole one, for what is no array.
Table treemapTable(const MeasuredCapture& measured, const Attribution& attribution, const HoldingTree& tree) {
    Table table{{"part", "bytes"}};
    for (const HoldingFold& fold : tree.folds) {
        for (const ArrayRow array : fold.arrays)
            table.rows.push_back({measured.arrays()[array].path, Bytes{fold.bytesEach}});
    }
    if (!tree.isWhole) return table;
    Attribution rest = attribution;
    rest.roleBytes = {};
    std::ranges::move(attributionTable(rest).rows, std::back_inserter(table.rows));
    return table;
}

std::string parentPath(const std::string& path) {
    return path.substr(0, std::max<size_t>(path.size() - levelsOf(path).back().size(), 1) - 1);
}

ViewContent makeTreemap(ViewRequest& request) {
    Attribution attribution = requestedAttribution(request);
    const std::string branch = request.branch(branchOption, parentPath);
    request.setTopic(fmt::format("device {} {}", attribution.device, branch));
    Frame frame = attributionFrame(request.context(), attribution);
    HoldingTree tree = holdingTree(*request.capture(), attribution.holdings, branch);
    const auto table = [measured = request.capture(), attribution, tree] {
        return treemapTable(*measured, attribution, tree);
    };
    if (attribution.arrayBytes == 0 && attribution.unattributed <= 0)
        return {messageFigure("It holds no recorded array", {}, frame), table};
    return {treemapFigure(request.capture(), std::move(attribution), std::move(tree), std::move(frame)), table};
}

ViewContent makeRoles(ViewRequest& request) {
    const Attribution attribution = requestedAttribution(request);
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
    Frame frame = attributionFrame(request.context(), attribution);
    frame.title = fmt::format("Memory by role on device {}", attribution.device);
    return {rankingFigure(std::move(frame), std::move(rows)),
            [table = attributionTable(attribution)] { return table; }};
}

ViewContent makeOutlier(ViewRequest& request) {
    const MeasuredCapture& measured = *request.captureWithArrays();
    const DeviceId device = request.device();
    const DeviceId median = medianDevice(measured, device).value_or(device);
    return surplusContent(surplusOver(measured, device, median),
                          fmt::format("What device {} holds beyond the median device", device),
                          fmt::format("device {}", device), fmt::format("median, device {}", median));
}

ViewContent makeGrowth(ViewRequest& request) {
    const ComparedCaptures sides = comparedCaptures(request);
    const DeviceId device = request.device();
    return surplusContent(growthSince(*sides.after.load(request.job()), *sides.before.load(request.job()), device),
                          fmt::format("What grew on device {}", device), sides.after.info.name, sides.before.info.name);
}

ViewSpec explainView(std::string id, std::string title, ViewContent (*make)(ViewRequest&),
                     std::vector<Option> more = {}) {
    more.insert(more.begin(), {deviceOption, timeOption});
    return {.id = std::move(id),
            .panel = "Peak",
            .title = std::move(title),
            .options = std::move(more),
            .make = make,
            .isOffered = hasPlacedArrays};
}

}  // namespace

ViewSpec treemapView() {
    return explainView("treemap", "Arrays by path", makeTreemap, {branchOption});
}

ViewSpec rolesView() {
    return explainView("roles", "Arrays by role", makeRoles);
}

ViewSpec outlierView() {
    return explainView("outlier", "Beyond the median device", makeOutlier);
}

ViewSpec growthView() {
    ViewSpec view = explainView("growth", "What grew", makeGrowth, {againstOption, sinceOption});
    view.isOffered = [](const RunContext& context) {
        return hasPlacedArrays(context) && context.runInfo().captures.size() > 1;
    };
    return view;
}

}  // namespace shardscope
