#pragma once

#include "model/analysis/compare/traffic.h"
#include "model/core/records.h"
#include "model/data/measured_capture.h"
#include "model/paths/name_matching.h"

namespace shardscope {

/// An array that differs in several ways has the first of these.
enum class Change { Added, Removed, Reshaped, Retyped, Resharded };
/// `added`, `removed` ….
std::string_view changeName(Change change);

struct ArrayChange {
    std::string path;
    Change change = Change::Added;
    std::optional<ArrayRow> before;  ///< Its row; nothing if added.
    std::optional<ArrayRow> after;   ///< Its row; nothing if removed.
    int64_t movedBytes = -1;         ///< -1 unless it is resharded and both shardings are known.
    bool changesPending = false;     ///< A pending reduction starts or ends, whose own traffic is not counted.
};

/// The bytes of a device's arrays on each side; -1 where that side lacks the device or places no array.
struct DeviceChange {
    DeviceId device = 0;
    int64_t before = -1;
    int64_t after = -1;
    bool isKnown = true;  ///< False where one side places no array, so that growth() means nothing and is 0.

    int64_t growth() const { return isKnown ? std::max<int64_t>(after, 0) - std::max<int64_t>(before, 0) : 0; }
};

/// One array that has another path on each side.
struct RenamedArray {
    ArrayRow before;
    ArrayRow after;
};

struct Comparison {
    MeasuredCapturePtr before;
    MeasuredCapturePtr after;
    std::vector<ArrayChange> arrays;  ///< The arrays that differ, in the order of `before`, and then the added ones.
    int64_t sameArrays = 0;
    std::vector<DeviceChange> devices;  ///< Row for row with `traffic.devices`, which has those of both sides.
    Traffic traffic;                    ///< What all resharded arrays would move, without aliases.
    std::vector<std::string> warnings;
    std::vector<RenamedArray> renamed;  ///< Arrays matched through wrappers or rules, whether or not they differ.
};

/// Arrays are matched as matchArrays() does, with `renames` applied to `before`, and devices by id. Two spellings of
/// one layout are no difference.
Comparison compare(MeasuredCapturePtr before, MeasuredCapturePtr after, const Job& job = {},
                   const Renames& renames = {});
/// The traffic of one of the comparison's arrays alone, over the same devices; empty unless it is resharded.
Traffic trafficOf(const Comparison& comparison, const ArrayChange& change, const Job& job = {});

/// `2 resharded, 1 added; 40 arrays have the same layout.`, and how many were matched under another name.
std::string changesText(const Comparison& comparison);
/// A record for each array that differs.
Records changeRecords(const Comparison& comparison);
/// A record for each array that was matched under another name.
Records renamedRecords(const Comparison& comparison);
/// A record for each device of either side.
Records deviceChangeRecords(const Comparison& comparison);
Table changesTable(const Comparison& comparison);
/// The devices whose total changes or that receive something.
Table deviceChangesTable(const Comparison& comparison);

}  // namespace shardscope
