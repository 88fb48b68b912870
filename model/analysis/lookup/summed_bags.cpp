#include "model/analysis/lookup/summed_bags.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "model/core/limits.h"
#include "model/core/wording.h"
#include "model/paths/levels.h"

namespace shardscope {
namespace {

/// Stands for padding in a sum, whose calls may each pad with another row.
constexpr int64_t summedPadding = -1;

/// Gives a lookup's name without the `@3` that merging added. A name that the user ended so, as `recall@5`, keeps it.
class CallNames {
public:
    explicit CallNames(const Capture& capture) {
        for (const Lookup& lookup : capture.lookups) names_.insert(lookup.name);
    }

    std::string_view operator()(const Lookup& lookup) const {
        const std::string_view bare = withoutProcessMark(lookup.name);
        return names_.contains(bare) ? bare : lookup.name;
    }

private:
    std::set<std::string_view> names_;
};

void appendBags(Bags& sum, const Bags& bags) {
    const auto known = std::ssize(sum.indices);
    limits::require(known + std::ssize(bags.indices), limits::tableRows, "indices in a sum of lookups");
    for (const int64_t row : bags.indices) sum.indices.push_back(bags.isPadding(row) ? summedPadding : row);
    for (const int64_t bound : std::span(bags.bounds).subspan(1)) sum.bounds.push_back(known + bound);
}

void addCalls(SummedBags& sum, const Source& source, const MeasuredCapture& measured, SumOver over, const Job& job) {
    const Lookup& wanted = sum.bags.lookup;
    const int64_t before = sum.calls;
    const CallNames nameOf(measured.capture());
    std::set<std::tuple<std::string_view, std::vector<int64_t>, std::vector<int64_t>>> batches;
    for (const Lookup& lookup : measured.capture().lookups) {
        job.checkCancelled();
        const bool isOnTable = lookup.table == wanted.table;
        if (nameOf(lookup) != nameOf(wanted) && !(over == SumOver::Steps && isOnTable)) continue;
        const std::optional<ArrayRow> table = isOnTable ? measured.find(lookup.table) : std::nullopt;
        if (!table || measured.arrays()[*table].shape != Shape{sum.bags.tableRows, sum.bags.width}) {
            ++sum.onOtherTables;
            continue;
        }
        const Bags bags = loadBags(source, measured, lookup, job);
        if (batches.emplace(nameOf(lookup), bags.bounds, bags.indices).second) {
            appendBags(sum.bags, bags);
            ++sum.calls;
        } else {
            ++sum.repeats;
        }
    }
    if (sum.calls > before) ++sum.captures;
}

}  // namespace

SummedBags sumBags(const Source& source, const MeasuredCapture& measured, const Lookup& lookup, SumOver over,
                   const Job& job) {
    Bags own = loadBags(source, measured, lookup, job);
    if (over == SumOver::Nothing) return {std::move(own), 1, 1};

    SummedBags sum{{.lookup = lookup,
                    .table = own.table,
                    .tableRows = own.tableRows,
                    .width = own.width,
                    .paddingRow = summedPadding,
                    .bounds = {0}}};
    if (over == SumOver::Ranks) {
        addCalls(sum, source, measured, over, job);
    } else {
        const std::vector<CaptureInfo>& captures = source.runInfo().captures;
        for (size_t n = 0; n < captures.size(); ++n) {
            if (!captures[n].tableSet) addCalls(sum, source, *source.measuredCapture(n, {}, job), over, job);
        }
    }
    sum.bags.indicesShape = {std::ssize(sum.bags.indices)};
    return sum;
}

std::string sumText(const SummedBags& sum) {
    std::string text =
        fmt::format("The sum of {} in {}.", countText(sum.calls, "call"), countText(sum.captures, "capture"));
    if (sum.repeats > 0)
        text +=
            fmt::format(" Leaves out {} of a batch that another rank recorded too.", countText(sum.repeats, "call"));
    if (sum.onOtherTables > 0)
        text += fmt::format(" Leaves out {} on another table.", countText(sum.onOtherTables, "call"));
    return text;
}

int64_t otherRanksOf(const Capture& capture, const Lookup& lookup) {
    const CallNames nameOf(capture);
    return std::ranges::count_if(capture.lookups, [&](const Lookup& other) {
        return other.name != lookup.name && nameOf(other) == nameOf(lookup);
    });
}

std::string otherRanksText(int64_t otherRanks) {
    return fmt::format("This is one rank's batch. {} recorded this call too.", countText(otherRanks, "other rank"));
}

}  // namespace shardscope
