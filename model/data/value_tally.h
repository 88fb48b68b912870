#pragma once

#include "model/data/source.h"

namespace shardscope {

/// What one pass over a buffer's values finds.
struct ValueTally {
    int64_t nonfinite = 0;
    uint64_t checksum = 0;  ///< Equal for copies of one box that are equal; 0 unless it was asked for.

    void add(const RawBlock& block, bool withChecksum);
};

using ReadRegion = std::function<RawBlock(const Buffer& buffer, const Box& region, const Job& job)>;

/// A tally for each buffer, from one block of its values at a time.
std::vector<ValueTally> tallyByBlocks(std::span<const Buffer> buffers, bool withChecksums, const ReadRegion& read,
                                      const Job& job);

/// A Source that tallies values where it reads them, which saves handing them from one process to another.
class TallyingSource : public Source {
public:
    virtual std::vector<ValueTally> tally(const Array& array, std::span<const Buffer> buffers, bool withChecksums,
                                          const Job& job) const = 0;
};

/// A tally for each buffer, in the quickest way that the source has.
std::vector<ValueTally> tallyValues(const Source& source, const Array& array, std::span<const Buffer> buffers,
                                    bool withChecksums, const Job& job);

}  // namespace shardscope
