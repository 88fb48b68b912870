#pragma once

#include <array>

#include "model/analysis/peak/breakdown.h"

namespace shardscope {

/// Finds the highest point in any stretch of a curve without walking all of it.
class CurveMaxima {
public:
    /// `curve` has a figure for each moment, from -1 on.
    explicit CurveMaxima(std::vector<int64_t> curve = {});

    int64_t at(Moment moment) const { return curve_[static_cast<size_t>(moment + 1)]; }
    /// `moments` must not be empty.
    HistoryPeak highestIn(Range moments) const;

private:
    std::vector<int64_t> curve_;
    std::vector<int64_t> blockMaxima_;
};

/// A history's live bytes in a few bands, for any moment at once.
class StackedBytes {
public:
    static constexpr size_t mostBands = bufferCategoryCount;
    using Sizes = std::array<int64_t, mostBands>;

    struct Band {
        std::string name;
        std::optional<BufferCategory> category;  ///< Set where the band is just that category.
        Phase phase = Phase::Unknown;            ///< Set where the band is just that phase.
        size_t rank = 0;                         ///< Its place by size, which picks the colour of any other band.
        bool isRest = false;                     ///< It joins the groups that were too small for a band.
    };

    StackedBytes(HistoryPtr history, Grouping grouping);

    const AllocationHistory& history() const { return *history_; }
    /// From the bottom, where the longest-lived lie.
    const std::vector<Band>& bands() const { return bands_; }
    size_t bandOf(int32_t origin) const { return bandOfOrigin_[static_cast<size_t>(origin)]; }
    Sizes bytesAt(Moment moment) const;
    const CurveMaxima& total() const { return total_; }
    /// Only for a history with an allocator.
    const CurveMaxima& reserved() const { return reserved_; }

    /// The row of the allocation that covers a height, when each band has its buffers in order of age, and the height
    /// at which it begins.
    std::optional<std::pair<size_t, int64_t>> allocationAt(Moment moment, int64_t height) const;

private:
    struct Change {
        int64_t bytes = 0;
        int32_t place = 0;  ///< Its moment, plus one.
        uint8_t band = 0;
    };

    void chooseBands(Grouping grouping);
    void listChanges();

    HistoryPtr history_;
    std::vector<Band> bands_;
    std::vector<uint8_t> bandOfOrigin_;
    std::vector<Change> changes_;  ///< In order of moment.
    std::vector<Sizes> before_;    ///< The sizes before every so many changes.
    CurveMaxima total_;
    CurveMaxima reserved_;
};
using StackedBytesPtr = std::shared_ptr<const StackedBytes>;

}  // namespace shardscope
