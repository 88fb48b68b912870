#include "app/cli/listing.h"

#include <nlohmann/json.hpp>

#include "model/core/limits.h"
#include "model/data/tables.h"

namespace shardscope::cli {
namespace {

bool hasShards(const Array& array) {
    return array.sharding && array.hasShape;
}

std::vector<ArrayRow> listedRows(const MeasuredCapture& measured, const Listing& listing) {
    std::vector<ArrayRow> rows = listing.onlyArray ? std::vector{*listing.onlyArray} : allRows(measured);
    int64_t shards = 0;
    for (const ArrayRow row : rows) {
        const ShardingPtr& sharding = measured.arrays()[row].sharding;
        if (listing.shards && sharding) shards += std::ssize(sharding->devices());
    }
    limits::require(shards, limits::printedShards, "shards to print (choose one array with --array)");
    return rows;
}

}  // namespace

void addCapturesJson(Json& json, const RunInfo& runInfo, const MeasuredCapture& shown) {
    json["captures"] = Json::array();
    for (const CaptureInfo& capture : runInfo.captures) json["captures"].push_back(capture.name);
    json["capture"] = runInfo.captures.empty() ? Json() : Json(shown.capture().info.name);
    if (shown.capture().info.isPrediction()) json["prediction"] = true;
}

std::string captureText(const CaptureInfo& capture) {
    return fmt::format("{} '{}'", capture.isPrediction() ? "the prediction" : "capture", capture.name);
}

Json listingJson(const MeasuredCapture& measured, const Listing& listing) {
    const std::vector<ArrayRow> rows = listedRows(measured, listing);
    Records arrays = arrayRecords(measured, rows);
    const auto shards = [&](size_t n) {
        const Array& array = measured.arrays()[rows[n]];
        return hasShards(array) ? FieldValue(shardRecords(array)) : FieldValue();
    };
    if (listing.shards) arrays.add({"shards", "", shards});
    Json json = Json::object();
    json["devices"] = recordsJson(deviceRecords(measured));
    json["arrays"] = recordsJson(arrays);
    return json;
}

void printListing(const MeasuredCapture& measured, const Listing& listing) {
    const std::vector<ArrayRow> rows = listedRows(measured, listing);
    if (!listing.onlyArray) {
        printFolded(devicesTable(measured), {"device", "name", "host"}, listing.all);
        printLine();
    }
    printFolded(arraysTable(measured, rows), {"path"}, listing.all || listing.shards);
    for (const ArrayRow row : rows) {
        const Array& array = measured.arrays()[row];
        if (!listing.shards || !hasShards(array)) continue;
        printLine();
        printLine(array.path);
        printTable(shardsTable(array));
    }
}

}  // namespace shardscope::cli
