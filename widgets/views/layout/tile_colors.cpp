#include "widgets/views/layout/tile_colors.h"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <set>
#include <unordered_map>

#include "model/core/error.h"
#include "model/core/wording.h"
#include "model/viewmodel/device_groups.h"

namespace shardscope {
namespace {

using By = TileColoring::By;

struct Statistic {
    By by;
    const char* name;
    double ShardStats::*member;
};
constexpr std::array statistics{
    Statistic{By::Min, "min", &ShardStats::min}, Statistic{By::Max, "max", &ShardStats::max},
    Statistic{By::Mean, "mean", &ShardStats::mean}, Statistic{By::Rms, "rms", &ShardStats::rms},
    Statistic{By::Nonfinite, "nonfinite", nullptr}};

constexpr int64_t mixed = -1;
constexpr size_t mostKeyEntries = 8;

/// Per tile, the class that all its holders share, or `mixed`.
template <typename ClassOf>
std::vector<int64_t> sharedClasses(const Layout& layout, const ClassOf& classOf) {
    std::vector<int64_t> classes;
    for (size_t tile = 0; tile < layout.tileCount(); ++tile) {
        const auto holders = layout.holders(tile);
        const int64_t first = classOf(holders.front().device);
        const auto isAlike = [&](const Holder& holder) { return classOf(holder.device) == first; };
        classes.push_back(std::ranges::all_of(holders.subspan(1), isAlike) ? first : mixed);
    }
    return classes;
}

/// Few classes get a colour each, and many a place on a scale.
TileColors colorClasses(const std::vector<int64_t>& classes, const std::vector<std::string>& names,
                        std::string mixedName) {
    TileColors colors;
    const bool areFew = names.size() <= mostKeyEntries;
    for (const int64_t number : classes) {
        const double fraction = static_cast<double>(number) / static_cast<double>(names.size() - 1);
        colors.tints.push_back(number == mixed ? Tint() : areFew ? Tint::category(number) : Tint::sequential(fraction));
    }
    if (!areFew && std::ranges::max(classes) != mixed) colors.ramp = Ramp{"", names.front(), names.back()};
    for (int64_t number = 0; areFew && number < std::ssize(names); ++number) {
        if (std::ranges::count(classes, number) > 0) colors.key.emplace_back(names[number], Tint::category(number));
    }
    if (std::ranges::count(classes, mixed) > 0) colors.key.emplace_back(std::move(mixedName), Tint());
    return colors;
}

TileColors byHost(const DeviceTable& devices, const Layout& layout) {
    std::unordered_map<std::string_view, int64_t> numbers;
    std::vector<std::string> names;
    for (const Device& device : devices) {
        if (numbers.try_emplace(device.host, names.size()).second) {
            names.push_back(device.host.empty() ? "unknown host" : device.host);
        }
    }
    const auto hostOf = [&](DeviceId id) { return numbers.at(devices.find(id)->host); };
    return colorClasses(sharedClasses(layout, hostOf), names, "on several hosts");
}

std::vector<std::string> placeNames(const Mesh& mesh, int axis) {
    std::vector<std::string> names;
    names.reserve(mesh.axisSizes[axis]);
    for (int64_t n = 0; n < mesh.axisSizes[axis]; ++n) names.push_back(fmt::format("{} {}", mesh.axisNames[axis], n));
    return names;
}

TileColors byMeshAxis(const DeviceTable& devices, const Mesh& mesh, int axis, const Layout& layout) {
    const std::vector<int64_t> places = placesAlong(devices, mesh, axis);
    const auto placeOf = [&](DeviceId id) { return places[devices.indexOf(id).value()]; };
    return colorClasses(sharedClasses(layout, placeOf), placeNames(mesh, axis), "all along " + mesh.axisNames[axis]);
}

TileColors byBytes(const Layout& layout, int bits) {
    std::vector<int64_t> bytes;
    bytes.reserve(layout.tileCount());
    for (size_t tile = 0; tile < layout.tileCount(); ++tile) bytes.push_back(byteCount(volume(layout.box(tile)), bits));
    const auto [least, most] = std::ranges::minmax(bytes);
    if (least == most) return {.tints = std::vector(bytes.size(), Tint::category(0))};
    TileColors colors{.ramp = Ramp{"shard size", bytesText(least), bytesText(most)}};
    for (const int64_t size : bytes) {
        colors.tints.push_back(Tint::sequential(static_cast<double>(size - least) / static_cast<double>(most - least)));
    }
    return colors;
}

struct TileStatistic {
    double value = NAN;  ///< The statistic of largest magnitude among the tile's holders.
    int64_t nonfinite = -1;
};

TileStatistic statisticOf(std::span<const ShardStats> stats, std::span<const Holder> holders,
                          const Statistic& statistic) {
    TileStatistic result;
    for (const Holder& holder : holders) {
        const auto row = std::ranges::lower_bound(stats, holder.device, {}, &ShardStats::device);
        if (row == stats.end() || row->device != holder.device) continue;
        result.nonfinite = std::max(result.nonfinite, row->nonfinite);
        const double value = statistic.member ? *row.*statistic.member : NAN;
        if (std::isfinite(value) && !(std::abs(value) <= std::abs(result.value))) result.value = value;
    }
    if (!statistic.member && result.nonfinite == 0) result.value = 0;
    return result;
}

TileColors byStatistic(std::span<const ShardStats> stats, const Layout& layout, const Statistic& statistic) {
    std::vector<TileStatistic> tiles;
    double least = NAN;
    double most = NAN;
    for (size_t tile = 0; tile < layout.tileCount(); ++tile) {
        tiles.push_back(statisticOf(stats, layout.holders(tile), statistic));
        least = std::fmin(least, tiles.back().value);
        most = std::fmax(most, tiles.back().value);
    }
    const bool isSigned = least < 0;
    // Tiles that are all alike get the middle of the scale, since its end would read as alarming.
    const double reach = isSigned ? std::max(-least, most) : std::max(most, 2 * least);
    TileColors colors{
        .note = "Statistics are per device. Where a tile has several holders, the largest in magnitude is shown."};
    if (statistic.member && reach > 0) {
        colors.ramp = Ramp{statistic.name, fmt::format("{:.3g}", isSigned ? -reach : 0), fmt::format("{:.3g}", reach),
                           isSigned ? Tint::Kind::Diverging : Tint::Kind::Sequential};
    }
    std::map<std::string, Tint> key;
    for (const TileStatistic& tile : tiles) {
        const double fraction = reach > 0 ? tile.value / reach : 0;
        Tint tint = isSigned ? Tint::diverging(0.5 + fraction / 2) : Tint::sequential(fraction);
        std::string figure = statistic.member ? fmt::format("{} {:.3g}", statistic.name, tile.value) : "all finite";
        if (tile.nonfinite > 0) {
            tint = key["holds NaN or infinity"] = {Tint::Kind::Danger};
            figure = countText(tile.nonfinite) + " not finite";
        } else if (std::isnan(tile.value)) {
            figure = "not recorded";
            tint = key[figure] = Tint();
        }
        colors.tints.push_back(tint);
        colors.statisticTexts.push_back(std::move(figure));
    }
    colors.key.assign(key.begin(), key.end());
    return colors;
}

TileColoring automaticColoring(const DeviceTable& devices, const Sharding& sharding, const Layout& layout) {
    std::set<DeviceId> holders;
    for (const DeviceId id : sharding.devices()) {
        if (holders.size() <= Tint::categoryCount) holders.insert(id);
    }
    if (holders.size() <= Tint::categoryCount) return {By::Device};
    const TileColors hosts = byHost(devices, layout);
    const auto isMixed = [](Tint tint) { return tint.kind == Tint::Kind::Neutral; };
    if (hosts.key.size() > 1 && !hosts.ramp && std::ranges::none_of(hosts.tints, isMixed)) return {By::Host};
    if (const MeshSharding* form = sharding.onMesh()) {
        for (const int axis : form->splittingAxes()) {
            if (form->mesh->axisSizes[axis] > 1) return {By::MeshAxis, axis};
        }
    }
    return {By::Bytes};
}

}  // namespace

std::vector<std::pair<std::string, TileColoring>> coloringsOf(const MeasuredCapture& measured, ArrayRow array) {
    std::vector<std::pair<std::string, TileColoring>> colorings{
        {"automatic colours", {}}, {"by device", {By::Device}}, {"by host", {By::Host}}, {"by bytes", {By::Bytes}}};
    const Sharding* sharding = measured.arrays()[array].sharding.get();
    const Mesh* mesh = sharding && sharding->onMesh() ? sharding->onMesh()->mesh.get() : nullptr;
    for (int axis = 0; mesh && axis < std::ssize(mesh->axisNames); ++axis) {
        colorings.push_back({"by mesh axis " + mesh->axisNames[axis], {By::MeshAxis, axis}});
    }
    if (measured.stats(array).empty()) return colorings;
    for (const Statistic& statistic : statistics)
        colorings.push_back({"by " + std::string(statistic.name), {statistic.by}});
    return colorings;
}

TileColors colorTiles(const MeasuredCapture& measured, ArrayRow array, const Layout& layout, TileColoring coloring) {
    const Sharding& sharding = *measured.arrays()[array].sharding;
    if (layout.tileCount() == 0) return {};
    if (coloring.by == By::Automatic) coloring = automaticColoring(measured.devices(), sharding, layout);
    if (coloring.by == By::Host) return byHost(measured.devices(), layout);
    if (coloring.by == By::MeshAxis)
        return byMeshAxis(measured.devices(), *sharding.onMesh()->mesh, coloring.meshAxis, layout);
    if (coloring.by == By::Bytes) return byBytes(layout, measured.arrays()[array].dtype.bits);
    if (coloring.by != By::Device) {
        return byStatistic(measured.stats(array), layout, *std::ranges::find(statistics, coloring.by, &Statistic::by));
    }
    TileColors colors{.byDevice = true};
    for (size_t tile = 0; tile < layout.tileCount(); ++tile) {
        colors.tints.push_back(Tint::category(deviceCategory(measured.devices(), layout.holders(tile).front().device)));
    }
    return colors;
}

size_t deviceCategory(const DeviceTable& devices, DeviceId id) {
    return devices.indexOf(id).value_or(static_cast<size_t>(id));
}

TileColors colorDevicesByMeshAxis(const DeviceTable& devices, const Mesh& mesh, int axis) {
    return colorClasses(placesAlong(devices, mesh, axis), placeNames(mesh, axis), "not in this mesh");
}

}  // namespace shardscope
