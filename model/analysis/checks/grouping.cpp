#include <fmt/format.h>
#include <fmt/ranges.h>

#include <tuple>

#include "model/analysis/checks/checks.h"
#include "model/analysis/checks/data_parallelism.h"
#include "model/analysis/memory/surplus.h"
#include "model/core/large_vector.h"
#include "model/core/sorted.h"
#include "model/core/wording.h"
#include "model/paths/path_pattern.h"

namespace shardscope {
namespace {

/// Past so many findings of one kind, the rest are one more. Nobody reads further, and wording them all is slow.
constexpr size_t mostOfOneKind = 50;

/// Why the occurrences of a group belong together.
enum class Bond {
    Alike,         ///< They are one array in several layers, one layer's arrays, or several devices.
    DataParallel,  ///< They are copies that the run is built on.
    Rest,          ///< They are what is left after `mostOfOneKind` findings.
};

/// A finding in the making, as positions in the list of occurrences.
struct OccurrenceGroup {
    FindingKind kind = FindingKind::Gap;
    Bond bond = Bond::Alike;
    int64_t bytes = -1;
    /// The sort key. It equals `bytes`, except that the rest use their largest member's, so as to follow the others.
    int64_t rank = -1;
    std::vector<size_t> members;
    std::vector<size_t> followers;  ///< Occurrences that go away when the members are mended.
};

/// Running out of memory comes before every other error, whatever the bytes at stake.
int urgencyOf(FindingKind kind) {
    return kind == FindingKind::OutOfMemory ? 2 : static_cast<int>(kind == FindingKind::OverLimit);
}

int64_t addAtStake(int64_t total, int64_t bytes) {
    if (bytes < 0) return total;
    return std::max<int64_t>(total, 0) + std::min(bytes, INT64_MAX - std::max<int64_t>(total, 0));
}

class FindingGrouper {
public:
    FindingGrouper(std::vector<Occurrence> found, const MeasuredCapture& measured)
        : found_(std::move(found)), measured_(measured), groupOf_(found_.size()) {}

    std::vector<Finding> run() {
        const std::vector<int64_t> causes = causesOf(found_, measured_);
        const std::vector<bool> planned = findDataParallel(causes);
        for (size_t n = 0; n < found_.size(); ++n) {
            if (causes[n] < 0) join(n, planned[n] ? Bond::DataParallel : Bond::Alike);
        }
        for (size_t n = 0; n < found_.size(); ++n) {
            if (causes[n] < 0) continue;
            OccurrenceGroup& group = groups_[groupOf_[causes[n]]];
            group.followers.push_back(n);
            if (found_[n].kind == group.kind) group.bytes = addAtStake(group.bytes, found_[n].bytes);
        }
        std::vector<OccurrenceGroup> kept = withRestTogether();
        std::ranges::stable_sort(kept, std::greater(), [](const OccurrenceGroup& group) {
            return std::tuple(severityOf(group.kind), urgencyOf(group.kind), group.rank);
        });
        std::vector<Finding> findings;
        findings.reserve(kept.size());
        for (OccurrenceGroup& group : kept) findings.push_back(finish(group));
        return findings;
    }

private:
    std::vector<bool> findDataParallel(const std::vector<int64_t>& causes) {
        std::vector<bool> planned(found_.size());
        if (std::ranges::count(found_, FindingKind::Replicated, &Occurrence::kind) < 2) return planned;
        DataParallelism parallelism(measured_);
        for (size_t n = 0; n < found_.size(); ++n) {
            planned[n] = found_[n].kind == FindingKind::Replicated && causes[n] < 0 &&
                         parallelism.explains(found_[n].array.value());
        }
        isPlainDataParallel_ = parallelism.isPlain();
        // One array is better told by its name.
        if (std::count(planned.begin(), planned.end(), true) < 2) planned.assign(found_.size(), false);
        return planned;
    }

    void join(size_t n, Bond bond) {
        const Occurrence& one = found_[n];
        key_.clear();
        if (!one.subject.empty() || !one.array) {
            key_ =
                fmt::format("{}\n{}\n{}", one.subject, one.source, one.history && !one.device ? one.history->name : "");
            // Sentences about the run as a whole have nothing to fold by.
            if (!one.array && !one.device && !one.history && one.kind != FindingKind::OutOfMemory &&
                one.kind != FindingKind::StrayDevice)
                key_ += one.wording;
        } else if (bond == Bond::Alike) {
            writePathPattern(measured_.arrays()[*one.array].path, key_);
            // So that the odd layer stands out.
            const int64_t trait =
                one.kind == FindingKind::Replicated ? measured_.footprint(*one.array).copies : one.device.value_or(-1);
            if (one.kind != FindingKind::OptimizerMismatch)
                key_.append(reinterpret_cast<const char*>(&trait), sizeof trait);
        }
        key_ += static_cast<char>(one.kind);
        const auto [entry, isNew] = groupOfKey_.try_emplace(key_, groups_.size());
        if (isNew) groups_.push_back({one.kind, bond});
        OccurrenceGroup& group = groups_[groupOf_[n] = entry->second];
        group.members.push_back(n);
        group.bytes = addAtStake(group.bytes, one.bytes);
    }

    std::vector<OccurrenceGroup> withRestTogether() {
        std::ranges::stable_sort(groups_, [](const OccurrenceGroup& a, const OccurrenceGroup& b) {
            return std::tuple(a.kind, b.bond, b.bytes) < std::tuple(b.kind, a.bond, a.bytes);
        });
        std::vector<OccurrenceGroup> kept;
        size_t place = 0;
        for (OccurrenceGroup& group : groups_) {
            place = !kept.empty() && kept.back().kind == group.kind ? place + 1 : 0;
            if (place <= mostOfOneKind) {
                group.rank = group.bytes;
                kept.push_back(std::move(group));
                continue;
            }
            OccurrenceGroup& rest = kept.back();
            rest.bond = Bond::Rest;
            rest.bytes = addAtStake(rest.bytes, group.bytes);
            rest.members.insert(rest.members.end(), group.members.begin(), group.members.end());
            rest.followers.insert(rest.followers.end(), group.followers.begin(), group.followers.end());
        }
        return kept;
    }

    Finding finish(OccurrenceGroup& group) {
        std::vector<std::pair<int64_t, size_t>> order;
        order.reserve(group.members.size());
        for (const size_t n : group.members) order.emplace_back(-found_[n].bytes, n);
        std::ranges::sort(order);
        Finding finding{.kind = group.kind, .bytes = group.bytes};
        reserveLarge(finding.occurrences, group.members.size() + group.followers.size());
        for (const auto& entry : order) finding.occurrences.push_back(std::move(found_[entry.second]));
        for (const size_t n : group.followers) finding.occurrences.push_back(std::move(found_[n]));
        if (group.bond == Bond::DataParallel) {
            wordDataParallel(finding);
        } else if (finding.first().array) {
            wordArrays(finding, group);
        } else {
            wordOthers(finding, std::ssize(group.members));
        }
        return finding;
    }

    void wordArrays(Finding& finding, const OccurrenceGroup& group) const {
        const int64_t count = std::ssize(group.members);
        finding.message = messageOf(finding.first(), measured_);
        if (group.bond == Bond::Rest) {
            finding.subject = countText(count, "more array");
            finding.message = fmt::format("{} have the same fault. The largest: {}", finding.subject, finding.message);
            return;
        }
        std::vector<std::string_view> paths;
        paths.reserve(count);
        for (int64_t n = 0; n < count; ++n)
            paths.emplace_back(measured_.arrays()[finding.occurrences[n].array.value()].path);
        const std::vector<PathFold> folds = foldPaths(paths);
        std::string names = folds.front().name;
        constexpr size_t mostNamed = 4;
        for (size_t n = 1; n < std::min(folds.size(), mostNamed); ++n) names += ", " + folds[n].name;
        if (folds.size() > mostNamed) names += " and others";
        finding.subject = finding.first().subject.empty() ? names : finding.first().subject;
        if (count > 1) finding.message += fmt::format(" The same goes for {} arrays: {}.", countText(count), names);
    }

    void wordDataParallel(Finding& finding) const {
        std::vector<ArrayRow> rows;
        int64_t freed = 0;
        for (const Occurrence& one : finding.occurrences) {
            const Footprint& footprint = measured_.footprint(one.array.value());
            freed += footprint.mostOnDevice - footprint.mostOnDevice / footprint.copies;
            rows.push_back(one.array.value());
        }
        // Pipeline stages hold different arrays, so the cost on one device is not the sum over arrays.
        const int64_t most = std::ranges::max(measured_.deviceBytes(rows));
        const ArrayRow first = finding.first().array.value();
        const int64_t copies = measured_.footprint(first).copies;
        finding.subject = countText(std::ssize(finding.occurrences), "array");
        const std::string copied =
            fmt::format("{} are copied {} times{}, up to {} on a device", finding.subject, countText(copies),
                        alongText(*measured_.arrays()[first].sharding), bytesText(most));
        const std::string gain = bytesText(std::min(freed, most - most / copies));
        finding.message =
            isPlainDataParallel_
                ? fmt::format(
                      "Plain data parallelism: {}; if memory is short, sharding them as FSDP or ZeRO do frees "
                      "about {} there.",
                      copied, gain)
                : fmt::format(
                      "{}, as in data parallelism beside other sharding; if that is not meant or memory is "
                      "short, splitting them over their copies frees about {} there.",
                      copied, gain);
    }

    static std::string alongText(const Sharding& sharding) {
        const MeshSharding* form = sharding.onMesh();
        if (!form) return {};
        std::vector<std::string_view> names;
        for (const int axis : form->copyingAxes()) names.emplace_back(form->mesh->axisNames[axis]);
        return fmt::format(" along `{}`", fmt::join(names, "` and `"));
    }

    /// Words a finding about devices, a program or the whole run, whose first `count` occurrences are its own.
    void wordOthers(Finding& finding, int64_t count) const {
        const Occurrence& first = finding.first();
        std::vector<DeviceId> devices;
        for (const Occurrence& one : std::span(finding.occurrences).first(count)) {
            if (one.device) devices.push_back(*one.device);
        }
        sortUnique(devices);
        finding.subject = !devices.empty() ? devicesText(devices) : first.history ? first.history->name : "the run";
        if (!first.subject.empty()) finding.subject = first.subject;
        finding.message = first.wording;
        if (finding.kind == FindingKind::Imbalance)
            finding.message += " " + surplusText(measured_, first.device.value());
        if (devices.size() > 1) {
            finding.message +=
                fmt::format(" The same goes for {} devices: {}.", countText(std::ssize(devices)), idsText(devices, 4));
        } else if (count > 1) {
            finding.message += fmt::format(" It occurs {} times.", countText(count));
        }
    }

    std::vector<Occurrence> found_;
    const MeasuredCapture& measured_;
    std::vector<size_t> groupOf_;
    std::vector<OccurrenceGroup> groups_;
    std::unordered_map<std::string, size_t> groupOfKey_;
    std::string key_;
    bool isPlainDataParallel_ = false;
};

}  // namespace

std::vector<Finding> groupOccurrences(std::vector<Occurrence> found, const MeasuredCapture& measured) {
    return FindingGrouper(std::move(found), measured).run();
}

}  // namespace shardscope
