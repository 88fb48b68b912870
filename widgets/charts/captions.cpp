#include "widgets/charts/captions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <cmath>

#include "model/core/sorted.h"
#include "model/core/wording.h"
#include "model/sharding/description.h"
#include "model/viewmodel/brief_spec.h"
#include "widgets/canvas/frame.h"

namespace shardscope {
namespace {

std::string pendingName(const Layout& layout) {
    std::vector<std::string_view> names;
    for (const PendingStage& stage : layout.pending()) {
        if (names.empty() || names.back() != reductionName(stage.reduction))
            names.push_back(reductionName(stage.reduction));
    }
    return fmt::format("{}", fmt::join(names, ", "));
}

std::string meshPlace(const Sharding& sharding, DeviceId id) {
    if (!sharding.onMesh()) return {};
    const Mesh& mesh = *sharding.onMesh()->mesh;
    const auto place = unravel(std::ranges::find(mesh.devices, id) - mesh.devices.begin(), mesh.axisSizes);
    std::vector<std::string> parts;
    parts.reserve(place.size());
    for (size_t axis = 0; axis < place.size(); ++axis) {
        if (mesh.axisSizes[axis] > 1) parts.push_back(fmt::format("{} {}", mesh.axisNames[axis], place[axis]));
    }
    return parts.empty() ? "" : fmt::format("at {}", fmt::join(parts, ", "));
}

std::string statsText(const ShardStats& stats) {
    const auto number = [](double value) { return std::isnan(value) ? "?" : fmt::format("{:.4g}", value); };
    return fmt::format("device {}: min {}, max {}, mean {}, rms {}{}", stats.device, number(stats.min),
                       number(stats.max), number(stats.mean), number(stats.rms),
                       stats.nonfinite > 0 ? fmt::format(", {} not finite", countText(stats.nonfinite)) : "");
}

/// Of many holders, those with something wrong are worth the room.
void addStats(std::vector<std::string>& lines, std::span<const ShardStats> stats, std::vector<DeviceId> holders) {
    constexpr size_t mostListed = 8;
    sortUnique(holders);
    std::vector<const ShardStats*> rows;
    for (const DeviceId holder : holders) {
        for (const ShardStats& row : equalSpan(stats, holder, &ShardStats::device)) rows.push_back(&row);
    }
    std::stable_partition(rows.begin(), rows.end(), [](const ShardStats* row) { return row->nonfinite > 0; });
    const auto isCopy = [&](const ShardStats* row) { return row->checksum && row->checksum == rows.front()->checksum; };
    const bool agree = rows.size() > 1 && std::ranges::all_of(rows, isCopy);
    for (size_t n = 0; n < std::min(rows.size(), agree ? 1 : mostListed); ++n) lines.push_back(statsText(*rows[n]));
    if (agree) lines.push_back(fmt::format("the checksums of {} agree", countText(std::ssize(rows), "device")));
}

}  // namespace

std::vector<std::string> arrayFacts(const MeasuredCapture& measured, ArrayRow array) {
    const Array& row = measured.arrays()[array];
    const Footprint& footprint = measured.footprint(array);
    std::vector<std::string> facts{row.typeLabel(), briefSpecText(row.sharding.get())};
    if (row.sharding && row.sharding->onMesh()) {
        const std::string axes = meshText(withoutUnitAxes(*row.sharding->onMesh()->mesh));
        facts.push_back(axes.empty() ? "mesh of one device" : "mesh " + axes);
    }
    if (!row.symbolicShape.empty()) facts.push_back("drawn as " + shapeText(row.shape));
    if (footprint.bytes >= 0) facts.push_back(bytesText(footprint.bytes));
    if (footprint.mostOnDevice >= 0) {
        const bool isEven =
            footprint.devices <= 0 || (footprint.storedBytes % footprint.devices == 0 &&
                                       footprint.storedBytes / footprint.devices == footprint.mostOnDevice);
        facts.push_back(fmt::format("{}{} per device", isEven ? "" : "up to ", bytesText(footprint.mostOnDevice)));
    }
    if (footprint.copies > 1) facts.push_back(countText(footprint.copies, "copy", "copies"));
    if (row.isOffloaded()) facts.push_back("offloaded to " + row.memoryKind);
    if (row.aliasOf >= 0) facts.push_back("shares the buffers of " + measured.arrays()[row.aliasOf].path);
    return facts;
}

std::string factsText(std::vector<std::string> facts) {
    std::erase(facts, "");
    return fmt::format("{}", fmt::join(facts, factSeparator));
}

std::string signedBytesText(int64_t bytes) {
    return bytes < 0 ? bytesChangeText(bytes) : bytesText(bytes);
}

std::string axisLabel(const Array& array, size_t axis) {
    const std::string name = array.axisName(axis);
    return name.empty() ? fmt::format("axis {}", axis) : name;
}

std::string axisTitle(const Array& array, size_t axis) {
    const MeshSharding* form = array.sharding ? array.sharding->onMesh() : nullptr;
    const std::string split = form ? splitText(*form, axis) : "";
    return fmt::format("{}: {}{}{}", axisLabel(array, axis), array.shape[axis], split.empty() ? "" : " / ", split);
}

std::string deviceTitle(const DeviceTable& devices, DeviceId id) {
    std::string title = fmt::format("Device {}", id);
    if (const Device* device = devices.find(id)) {
        for (const std::string& part : {device->name, device->host}) title += part.empty() ? "" : " · " + part;
    }
    return title;
}

std::vector<std::string> deviceFacts(const Device& device) {
    std::vector<std::string> facts;
    if (!device.kind.empty()) facts.push_back(device.kind);
    if (device.memoryLimit >= 0) facts.push_back("limit " + bytesText(device.memoryLimit));
    if (!device.physical.empty()) facts.push_back("carved from " + device.physical);
    if (device.counter() != device.id)
        facts.push_back(fmt::format("memory is counted with device {}", device.counter()));
    if (!device.coords.empty()) facts.push_back(fmt::format("at ({})", fmt::join(device.coords, ", ")));
    if (!device.visible) facts.emplace_back("hidden from the job");
    QJsonObject details = QJsonDocument::fromJson(QByteArray::fromStdString(device.details)).object();
    details.remove("visible");
    for (auto entry = details.begin(); entry != details.end(); ++entry) {
        const QByteArray list = QJsonDocument(QJsonArray{entry.value()}).toJson(QJsonDocument::Compact);
        const QString value = entry.value().toString(QString::fromUtf8(list.sliced(1).chopped(1)));
        facts.push_back((entry.key() + ": " + value).toStdString());
    }
    return facts;
}

std::vector<std::string> tileFacts(const MeasuredCapture& measured, ArrayRow array, const Layout& layout, size_t tile) {
    const Array& row = measured.arrays()[array];
    const std::vector<DeviceId> holders = layout.devices(tile);
    std::vector<std::string> lines;
    lines.push_back(holders.size() == 1 ? deviceTitle(measured.devices(), holders.front())
                                        : "Devices " + idsText(holders));
    const std::string place = holders.size() == 1 ? meshPlace(*row.sharding, holders.front()) : "";
    if (!place.empty()) lines.push_back(place);
    lines.push_back(
        fmt::format("index {}, shard shape {}", indexText(layout, tile), shapeText(layout.shardShape(tile))));
    if (row.hasSize()) {
        lines.push_back(exactBytesText(byteCount(volume(layout.box(tile)), row.dtype.bits)) +
                        (holders.size() > 1 ? " each" : ""));
    }
    if (layout.copies(tile) > 1) lines.push_back(countText(layout.copies(tile), "copy", "copies"));
    if (!layout.pending().empty()) {
        lines.push_back(
            fmt::format("{} of a pending {}", countText(layout.termCount(tile), "term"), pendingName(layout)));
    }
    addStats(lines, measured.stats(array), holders);
    return lines;
}

std::string tileBadge(const Layout& layout, size_t tile) {
    std::string badge;
    if (!layout.pending().empty()) {
        const std::string name = pendingName(layout);
        badge = fmt::format("{}{}", name == "sum" ? "Σ" : name + " of ", layout.termCount(tile));
    }
    const int64_t copies = layout.copies(tile);
    return copies > 1 ? fmt::format("{}{}×{}", badge, badge.empty() ? "" : "  ", copies) : badge;
}

std::string captureFact(const MeasuredCapture& measured) {
    const std::string& name = measured.capture().info.name;
    if (name.empty()) return name;
    return fmt::format("{} “{}”", measured.capture().function ? "function" : "capture", name);
}

}  // namespace shardscope
