#include "model/analysis/memory/attribution.h"

#include <cmath>

#include "model/analysis/programs/programs.h"
#include "model/core/error.h"
#include "model/core/sorted.h"
#include "model/core/wording.h"
#include "model/data/own_devices.h"

namespace shardscope {
namespace {

/// `samples` are single ones around `time`, and `overview` has the whole run's totals.
std::optional<Measurement> measurementAt(const Timeline& overview, const Timeline& samples, DeviceId counter,
                                         double time) {
    const Timeline::Device* memory = overview.find(counter);
    if (!memory) return std::nullopt;
    const std::optional<Reading> reading = samples.nearest(counter, time);
    const int64_t sampled = reading ? reading->memory.high : -1;
    for (const Trace& trace : memory->traces) {
        const MemoryTotals& totals = trace.scan->totals[trace.column];
        if (totals.peak >= 0 && totals.peakTime == time) return Measurement{totals.peak, time, totals.peak > sampled};
    }
    if (!reading) return std::nullopt;
    return Measurement{sampled, reading->bucket.latest};
}

/// Fills in the measurement, and the other devices that it covers.
void addMeasurement(Attribution& result, const RunContext& context, double time, const Job& job) {
    const MeasuredCapture& measured = *context.measured;
    const DeviceTable& devices = measured.devices();
    const Device* device = devices.find(result.device);
    const DeviceId counter = device ? device->counter() : result.device;
    std::vector<DeviceId> wanted{counter, result.device};
    sortUnique(wanted);
    const Timeline& overview = *context.timeline;
    if (!overview.find(counter) && !overview.find(result.device)) return;
    const Timeline samples = timelineAt(*context.source, time, wanted, job);
    result.measured = measurementAt(overview, samples, counter, time);
    if (!result.measured) result.measured = measurementAt(overview, samples, result.device, time);
    if (!result.measured) return;
    for (size_t n = 0; n < devices.size(); ++n) {
        if (devices[n].counter() != counter || devices[n].id == result.device) continue;
        result.sharers.push_back(devices[n].id);
        result.sharerBytes += measured.deviceBytes()[n];
    }
    const int64_t rest = result.measured->bytes - result.arrayBytes - result.sharerBytes;
    result.unattributed = std::max<int64_t>(rest, 0);
    result.overcounted = std::max<int64_t>(-rest, 0);
}

std::string captureDistanceText(const CaptureInfo& capture, std::optional<double> offset) {
    if (!offset) return fmt::format("Capture '{}' has no time, so it may be far from this moment.", capture.name);
    if (std::abs(*offset) < 0.001) return fmt::format("Capture '{}' was taken at this moment.", capture.name);
    return fmt::format("Capture '{}' was taken {} {} this moment.", capture.name, durationText(std::abs(*offset)),
                       *offset < 0 ? "before" : "after");
}

/// Whether the program ran at the moment is not recorded, so its share stays part of the unattributed memory.
std::string programShareText(const Source& source, const Attribution& result, const Job& job) {
    try {
        const auto share = largestProgramShare(loadPrograms(source, {}, job), result.device);
        if (!share || share->bytes <= 0) return {};
        return fmt::format(
            "The temporaries and outputs of {} take {}{} while it runs, which would explain {} of the unattributed "
            "memory.",
            share->name, bytesText(share->bytes), share->inexact.empty() ? "" : " (" + share->inexact + ")",
            share->bytes >= result.unattributed ? "all" : "part");
    } catch (const Error& error) {
        return fmt::format("The run's programs could not be read: {}.", error.what());
    }
}

std::string caveatOf(const Attribution& result, const MeasuredCapture& measured, std::optional<double> time) {
    std::string text;
    const auto add = [&](const std::string& sentence) { text += (text.empty() ? "" : " ") + sentence; };
    if (measured.arrays().empty()) {
        add("No arrays were recorded.");
    } else if (time) {
        add(captureDistanceText(measured.capture().info, result.captureOffset));
    }
    const std::optional<double> moment = time ? time : measured.capture().info.time;
    if (result.measured && moment && std::abs(result.measured->time - *moment) >= 1) {
        add(fmt::format("The nearest memory sample is {} away.",
                        durationText(std::abs(result.measured->time - *moment))));
    }
    if (result.measured && result.measured->betweenSamples) add("The peak fell between two samples.");
    if (!result.sharers.empty())
        add(fmt::format("The counter also covers {}.", countText(std::ssize(result.sharers), "other device")));
    if (result.overcounted > 0)
        add(fmt::format("Its arrays exceed the measured figure by {}.", bytesText(result.overcounted)));
    if (measured.unplacedArrays() > 0) {
        add(fmt::format("It leaves out {} of unknown sharding or size.",
                        countText(measured.unplacedArrays(), "array")));
    }
    return text;
}

}  // namespace

Attribution attribute(const RunContext& context, DeviceId device, std::optional<double> time, const Job& job) {
    const MeasuredCapture& measured = *context.measured;
    Attribution result{.device = device, .holdings = measured.holdings(device)};
    for (const Holding& holding : result.holdings) {
        result.arrayBytes += holding.bytes;
        result.roleBytes.at(static_cast<size_t>(measured.arrays()[holding.array].role)) += holding.bytes;
    }
    const std::optional<double> captured = measured.capture().info.time;
    if (const std::optional<double> moment = time ? time : captured) {
        if (!hasOwnDevices(context.runInfo(), measured)) addMeasurement(result, context, *moment, job);
        if (captured) result.captureOffset = *captured - *moment;
    }
    result.caveat = caveatOf(result, measured, time);
    if (result.unattributed > 0 && hasPrograms(context.runInfo())) {
        const std::string sentence = programShareText(*context.source, result, job);
        result.caveat += (result.caveat.empty() || sentence.empty() ? "" : " ") + sentence;
    }
    return result;
}

Table attributionTable(const Attribution& attribution) {
    Table table{{"part", "bytes"}};
    for (size_t role = 0; role < roleCount; ++role) {
        if (attribution.roleBytes.at(role) == 0) continue;
        table.rows.push_back({roleLabel(static_cast<Role>(role)), Bytes{attribution.roleBytes.at(role)}});
    }
    std::ranges::stable_sort(table.rows, std::greater(), [](const auto& row) { return std::get<Bytes>(row[1]).count; });
    if (!attribution.sharers.empty())
        table.rows.push_back({"other devices on this counter", Bytes{attribution.sharerBytes}});
    table.rows.push_back({"unattributed", bytesCell(attribution.unattributed)});
    return table;
}

const DeviceTable& devicesOfLaunch(const RunInfo& runInfo, int64_t launch) {
    const Launch* own = runInfo.launch(launch);
    return own && own->devices ? *own->devices : *runInfo.devices;
}

std::optional<Peak> worstPeak(const RunInfo& runInfo, const Timeline& timeline) {
    const auto badness = [](const Peak& peak) {
        const double share = peak.limit > 0 ? static_cast<double>(peak.bytes) / static_cast<double>(peak.limit) : -1;
        return std::pair(share, peak.bytes);
    };
    std::optional<Peak> worst;
    for (const auto& [id, memory] : timeline.devices()) {
        for (const Trace& trace : memory.traces) {
            const MemoryTotals& totals = trace.scan->totals[trace.column];
            if (totals.peak < 0) continue;
            const Device* device = devicesOfLaunch(runInfo, runInfo.logs.at(trace.scan->log).launch).find(id);
            const Peak peak{id, totals.peakTime, totals.peak, device ? device->memoryLimit : -1};
            if (!worst || badness(peak) > badness(*worst)) worst = peak;
        }
    }
    return worst;
}

}  // namespace shardscope
