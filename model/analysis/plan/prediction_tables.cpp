#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/analysis/plan/prediction.h"
#include "model/core/wording.h"
#include "model/sharding/description.h"

namespace shardscope {
namespace {

/// `the dry run peaks at an estimated 3 GiB`
std::string stepPeakText(const StepPeak& peak) {
    return fmt::format("{} peaks at {}{}", peak.name, peak.exact ? "" : "an estimated ", bytesText(peak.bytes));
}

}  // namespace

std::string originText(const Prediction& prediction, ArrayRow array) {
    const SpecOrigin origin = prediction.origins[array];
    switch (origin.kind) {
        case SpecOrigin::Kind::Kept:
            return "kept";
        case SpecOrigin::Kind::Rule:
            return fmt::format("rule {}", origin.index + 1);
        case SpecOrigin::Kind::Edited:
            return "edited";
        case SpecOrigin::Kind::Follows:
            return "follows " + prediction.measured->arrays()[origin.index].path;
        case SpecOrigin::Kind::Logical:
            return "logical";
        case SpecOrigin::Kind::Automatic:
            return "automatic";
        case SpecOrigin::Kind::WholeCopy:
            return "whole copy";
        case SpecOrigin::Kind::Unchanged:
            break;
    }
    return "unchanged";
}

std::string headroomText(int64_t bytes, int64_t limit, const std::optional<StepPeak>& peak) {
    if (bytes > limit)
        return fmt::format("the state is {} over the limit of {}", bytesText(bytes - limit), bytesText(limit));
    if (!peak)
        return fmt::format("the state fits, and leaves {} of {} for activations", bytesText(limit - bytes),
                           bytesText(limit));
    const std::string step = stepPeakText(*peak);
    if (peak->bytes > limit) {
        return fmt::format("the state fits, but {}, which is {} over the limit of {}", step,
                           bytesText(peak->bytes - limit), bytesText(limit));
    }
    return fmt::format("the state fits, and {}, which leaves {} of {}", step,
                       bytesText(limit - std::max(bytes, peak->bytes)), bytesText(limit));
}

std::string_view noticeFor(const std::optional<StepPeak>& peak) {
    if (!peak) return predictionNotice;
    return "A prediction: the peak has the step's activations, but not the memory of the runtime and its collectives.";
}

FieldValue peakValue(const std::optional<StepPeak>& peak) {
    if (!peak) return {};
    return FieldValue::Object{{"name", peak->name}, {"bytes", peak->bytes}, {"exact", peak->exact}};
}

std::string verdictText(const MeasuredCapture& recorded, const Prediction& prediction) {
    const MeasuredCapture& planned = *prediction.measured;
    if (planned.devices().empty()) return "There are no devices.";
    const Device& device = planned.devices()[fullestDevice(planned)];
    const int64_t bytes = planned.bytesOn(device.id);
    std::string text =
        fmt::format("The fullest of {} would hold {}{}", countText(std::ssize(planned.devices()), "device"),
                    planned.unplacedArrays() > 0 ? "at least " : "", bytesText(bytes));
    if (!recorded.devices().empty() && recorded.knowsDeviceBytes())
        text += fmt::format(" (recorded: {})", bytesText(std::ranges::max(recorded.deviceBytes())));
    if (!prediction.overLimit.empty()) {
        return fmt::format("{}; {} over the limit: {}.", text,
                           countText(std::ssize(prediction.overLimit), "device is", "devices are"),
                           idsText(prediction.overLimit));
    }
    if (device.memoryLimit < 0 && prediction.peak) text += ", and " + stepPeakText(*prediction.peak);
    if (device.memoryLimit < 0) return text + "; its limit is unknown.";
    return fmt::format("{}: {}{}.", text, headroomText(bytes, device.memoryLimit, prediction.peak),
                       prediction.uneven.empty() ? "" : ", but some sizes do not divide");
}

std::string countedText(const RoleBytes& bytes, std::string_view missingState) {
    constexpr std::array<std::string_view, roleCount> names{
        "arrays without a role", "parameters", "gradients", "optimizer state", "buffers",
        "recorded activations",  "inputs",     "outputs",   "other arrays"};
    std::vector<std::string> parts;
    for (size_t role = 0; role < roleCount; ++role) {
        if (bytes.at(role) > 0) parts.push_back(fmt::format("{} of {}", bytesText(bytes.at(role)), names.at(role)));
    }
    const std::string counted = parts.empty()
                                    ? "Nothing is counted."
                                    : fmt::format("Counted on the fullest device: {}.", fmt::join(parts, ", "));
    return missingState.empty() ? counted
                                : fmt::format("{} Training also needs {}, not counted here.", counted, missingState);
}

Records plannedDeviceRecords(const MeasuredCapture& recorded, const Prediction& prediction) {
    const MeasuredCapturePtr planned = prediction.measured;
    const auto device = [planned](size_t n) -> const Device& { return planned->devices()[n]; };
    const auto before = [=, &recorded](size_t n) {
        return knownBytes(recorded.knowsDeviceBytes() ? recorded.bytesOn(device(n).id) : -1);
    };
    const auto fits = [=](size_t n) {
        const int64_t limit = device(n).memoryLimit;
        const bool isWithin = planned->deviceBytes()[n] <= limit;
        return limit < 0 ? FieldValue() : FieldValue(isWithin).shownAs(isWithin ? "yes" : "no");
    };
    return {planned->devices().size(),
            {{"", "device", [=](size_t n) { return device(n).id; }},
             {"", "name", [=](size_t n) { return device(n).name; }},
             {"recorded_array_bytes", "recorded bytes", before},
             {"", "planned bytes", [=](size_t n) { return Bytes{planned->deviceBytes()[n]}; }},
             {"", "limit", [=](size_t n) { return knownBytes(device(n).memoryLimit); }},
             {"state_fits", "state fits", fits}}};
}

Records plannedArrayRecords(const MeasuredCapture& recorded, const Prediction& prediction) {
    const MeasuredCapturePtr planned = prediction.measured;
    const auto array = [planned](size_t n) -> const Array& { return planned->arrays()[n]; };
    const auto isAdded = [&recorded](size_t n) { return n >= recorded.arrays().size(); };
    const auto specBefore = [=, &recorded](size_t n) {
        return isAdded(n) ? "added" : specText(recorded.arrays()[n].sharding.get());
    };
    const auto bytesBefore = [=, &recorded](size_t n) {
        return knownBytes(isAdded(n) ? -1 : recorded.footprint(ArrayRow(n)).mostOnDevice);
    };
    const auto isUneven = [&prediction](size_t n) {
        return std::ranges::binary_search(prediction.uneven, ArrayRow(n), {}, &UnevenAxis::array);
    };
    return {
        planned->arrays().size(),
        {{"", "path", [=](size_t n) { return array(n).path; }},
         {"", "shape", [=](size_t n) { return array(n).typeLabel(); }},
         {"", "recorded spec", specBefore},
         {"", "planned spec", [=](size_t n) { return specText(array(n).sharding.get()); }},
         {"recorded_bytes_per_device", "recorded per device", bytesBefore},
         {"", "planned per device", [=](size_t n) { return knownBytes(planned->footprint(ArrayRow(n)).mostOnDevice); }},
         {"origin", "origin", [&prediction](size_t n) { return originText(prediction, ArrayRow(n)); }},
         {"uneven", "", isUneven}}};
}

Table plannedDevicesTable(const MeasuredCapture& recorded, const Prediction& prediction) {
    return plannedDeviceRecords(recorded, prediction).table();
}

Table plannedArraysTable(const MeasuredCapture& recorded, const Prediction& prediction) {
    return plannedArrayRecords(recorded, prediction).table();
}

}  // namespace shardscope
