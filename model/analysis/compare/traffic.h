#pragma once

#include "model/core/job.h"
#include "model/core/table.h"
#include "model/data/capture.h"
#include "model/data/device.h"

namespace shardscope {

constexpr size_t mostTrafficBins = 256;

/// Who would send how much to whom. A piece comes from a holder on the receiver's host where there is one; among
/// several, receivers take turns. For types narrower than a byte each figure is rounded up on its own.
struct Traffic {
    DeviceTablePtr devices = std::make_shared<const DeviceTable>();
    size_t devicesPerBin = 1;  ///< A bin is so many consecutive rows of `devices`; the last may have fewer.
    size_t bins = 0;
    std::vector<int64_t> cells;     ///< Bytes, bins × bins, a row for each sender.
    std::vector<int64_t> received;  ///< The bytes that each row of `devices` receives.

    int64_t movedBytes = 0;
    int64_t withinHostBytes = 0;   ///< -1 where the host of a device that takes part is unknown.
    int64_t acrossHostsBytes = 0;  ///< -1 whenever `withinHostBytes` is.
    int64_t unsourcedBytes = 0;    ///< Moved, but no device held them before, so they are in no cell.
    int64_t uncountedArrays = 0;   ///< Arrays that may have to move, but whose bytes are unknown and in no total.

    int64_t bytes(size_t fromBin, size_t toBin) const { return cells[fromBin * bins + toBin]; }
    /// The rows of `devices` that a bin covers.
    Range rowsOf(size_t bin) const;
    /// `3`, or `16–31`.
    std::string binLabel(size_t bin) const;
};

/// An array of one shape and dtype under two shardings that fit it.
struct Resharding {
    const Array* array = nullptr;
    const Sharding* from = nullptr;
    const Sharding* to = nullptr;
    bool counted = true;  ///< False to leave it out of the Traffic, as an alias is.
};

struct Movement {
    bool differs = false;         ///< Some device holds other elements, or holds them in another sense.
    bool changesPending = false;  ///< A pending reduction starts or ends, whose own traffic is not counted.
    int64_t movedBytes = 0;       ///< Summed over devices, what each holds after and did not before; -1 is unknown.
};

struct Movements {
    std::vector<Movement> each;
    Traffic traffic;
};

/// Arrays that are cut alike are worked out once, each kind in time of at most about devices × bins.
Movements measureMovements(std::span<const Resharding> reshardings, DeviceTablePtr devices, const Job& job = {},
                           size_t mostBins = mostTrafficBins);

/// The cells that are not zero.
Table trafficTable(const Traffic& traffic);
/// One sentence with the totals.
std::string trafficText(const Traffic& traffic);

}  // namespace shardscope
