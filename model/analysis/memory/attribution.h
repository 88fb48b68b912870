#pragma once

#include <array>

#include "model/core/table.h"
#include "model/data/run_context.h"

/// What explains a device's memory at a moment.
namespace shardscope {

/// What the memory log says of a device at a moment.
struct Measurement {
    int64_t bytes = 0;
    double time = 0;
    bool betweenSamples = false;  ///< It is the allocator's high-water mark, which no sample caught.
};

struct Attribution {
    DeviceId device = 0;
    std::vector<Holding> holdings;  ///< Largest first.
    int64_t arrayBytes = 0;
    std::array<int64_t, roleCount> roleBytes{};  ///< The array bytes of each Role.
    std::optional<Measurement> measured;         ///< Nothing where the log does not know the device.
    /// The other devices that the same counter covers, and what their arrays take of `measured`.
    std::vector<DeviceId> sharers;
    int64_t sharerBytes = 0;
    /// What no recorded array accounts for; -1 without a measurement.
    int64_t unattributed = -1;
    /// By how much the arrays exceed the measurement, as when some were made or freed between the two.
    int64_t overcounted = 0;
    std::optional<double> captureOffset;  ///< Seconds from the moment to the capture; negative if that came first.

    /// `Capture 'step 40' was taken 1.2 s after this moment.`, with any doubt about the figures. May be empty.
    std::string caveat;
};

/// Explains the memory sample nearest to `time`, which it reads from the log, by the context's capture. That should be
/// the one that nearestCapture() picks. Without a `time`, the moment is that of the capture.
Attribution attribute(const RunContext& context, DeviceId device, std::optional<double> time = {}, const Job& job = {});
/// The totals by role, the other devices' part and the unattributed part.
Table attributionTable(const Attribution& attribution);

struct Peak {
    DeviceId device = 0;
    double time = 0;
    int64_t bytes = 0;
    int64_t limit = -1;
};
/// The peak nearest to the limit that its device had in that launch; where no limit is known, the highest.
std::optional<Peak> worstPeak(const RunInfo& runInfo, const Timeline& timeline);
/// The devices as they were in a launch, or the run's if that launch is unknown.
const DeviceTable& devicesOfLaunch(const RunInfo& runInfo, int64_t launch);

}  // namespace shardscope
