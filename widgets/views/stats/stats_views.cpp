#include "widgets/views/stats/stats_views.h"

#include <fmt/format.h>

#include "widgets/charts/captions.h"

#include "widgets/charts/table_figure.h"
#include "widgets/views/layout/layout_figure.h"
#include "widgets/views/stats/trend_figure.h"

namespace shardscope {
namespace {

const Option statsRowsOption{"--rows", "What the rows are", "arrays, or the shards of --array"};

bool hasStats(const RunContext& context) {
    return !context.measured->capture().stats.empty();
}

[[noreturn]] void throwNoStats() {
    throw NothingToShow("No statistics were recorded", "Pass stats=True to shardscope.save() or recorder.capture().");
}

Rows statsRows(const MeasuredCapture& measured, std::optional<ArrayRow> shardsOf, const Job& job) {
    Rows rows{shardsOf ? shardStatsTable(measured, *shardsOf) : arrayStatsTable(measured, job)};
    for (const auto& row : rows.table.rows) {
        rows.picks.push_back(shardsOf ? Pick{.device = DeviceId(std::get<int64_t>(row.front()))}
                                      : Pick{cellText(row.front())});
    }
    return rows;
}

ViewContent makeStats(ViewRequest& request) {
    if (!hasStats(request.context())) throwNoStats();
    const MeasuredCapturePtr& measured = request.capture();
    const ArrayRow array = request.array();
    const std::string& path = measured->arrays()[array].path;
    const bool listsShards =
        request.choose(statsRowsOption, {{"arrays", "all arrays"}, {"shards", "this array's shards"}}) == 1;
    request.setTopic(listsShards ? path : "");
    const auto rows = request.remember<Rows>(listsShards ? "of " + path : "", [&] {
        return statsRows(*measured, listsShards ? std::optional(array) : std::nullopt, request.job());
    });
    const Frame frame{listsShards ? "Statistics of " + path : "Statistics",
                      {captureFact(*measured), "of the finite values"}};
    return {.figure = tableFigure(frame, rows->table),
            .table = [rows] { return rows->table; },
            .list = rows,
            .currentRow = rows->rowOfArray(path),
            .figureBesideList = layoutFigure(measured, array, {.coloring = {TileColoring::By::Rms}})};
}

ViewContent makeTrend(ViewRequest& request) {
    const Array& array = request.capture()->arrays()[request.array()];
    request.setTopic(array.path);
    const auto trend =
        request.remember<StatsTrend>(fmt::format("{} {}", request.runInfo().captures.size(), array.path),
                                     [&] { return statsTrend(*request.context().source, array.path, request.job()); });
    if (std::ranges::none_of(trend->points, [](const StatsTrend::Point& point) { return point.stats.has_value(); }))
        throwNoStats();
    return {trendFigure(trend, {array.path, {array.typeLabel(), "finite values, capture by capture"}}),
            [trend] { return trendTable(*trend); }};
}

}  // namespace

ViewSpec statsView() {
    return {.id = "stats",
            .panel = "Values",
            .title = "Statistics",
            .options = {arrayOption, timeOption, statsRowsOption},
            .make = makeStats,
            .isOffered = hasStats};
}

ViewSpec trendView() {
    return {.id = "trend",
            .panel = "Values",
            .title = "Over captures",
            .options = {arrayOption, timeOption},
            .make = makeTrend,
            .isOffered = [](const RunContext& context) {
                return hasStats(context) && context.runInfo().captures.size() > 1;
            }};
}

}  // namespace shardscope
