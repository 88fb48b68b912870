#pragma once

#include "model/analysis/lookup/bags.h"

namespace shardscope {

enum class SumOver : uint8_t {
    Nothing,
    Ranks,  ///< The calls of the same name that the capture's other processes recorded.
    Steps,  ///< Every call on the same table, by any process and in any capture.
};

/// The bags of several calls on one table, one after another.
struct SummedBags {
    Bags bags;  ///< Only its reads mean anything: it has no weights, and the calls may differ in mode.
    int64_t calls = 0;
    int64_t captures = 0;
    /// Calls that are left out because another process of their capture recorded the very same batch.
    int64_t repeats = 0;
    /// Calls that are left out because their table is another array, or has another shape.
    int64_t onOtherTables = 0;
};

SummedBags sumBags(const Source& source, const MeasuredCapture& measured, const Lookup& lookup, SumOver over,
                   const Job& job = {});

/// `The sum of 12 calls in 3 captures.`, and what was left out.
std::string sumText(const SummedBags& sum);

/// How many other processes recorded a call of this one's name.
int64_t otherRanksOf(const Capture& capture, const Lookup& lookup);

/// Says that what is shown is one process's batch.
std::string otherRanksText(int64_t otherRanks);

}  // namespace shardscope
