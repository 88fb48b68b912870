#include "model/data/log_scan.h"

#include <array>
#include <cmath>
#include <numeric>
#include <utility>

namespace shardscope {
namespace {

uint64_t rowSum(const std::vector<int64_t>& table, size_t row, size_t width) {
    uint64_t sum = 0;
    if (table.empty()) return sum;
    for (const int64_t value : std::span(table).subspan(row * width, width)) sum += static_cast<uint64_t>(value);
    return sum;
}

/// 0 for a time before the query's range, 1 … buckets within it, and one more after it.
size_t spanOf(double time, const ScanQuery& query) {
    if (time < query.from) return 0;
    if (time > query.to) return static_cast<size_t>(query.buckets) + 1;
    const double fraction = (time - query.from) / (query.to - query.from);
    return 1 + (fraction > 0 ? std::min(static_cast<int>(fraction * query.buckets), query.buckets - 1) : 0);
}

/// The row nearest in time, the later of two, with a few on each side in case it is damaged or lacks a device.
Range rowsNear(std::span<const double> times, double moment) {
    constexpr int64_t neighbours = 4;
    int64_t nearest = -1;
    for (int64_t row = 0; row < std::ssize(times); ++row) {
        if (!isRecordedTime(times[row])) continue;
        if (nearest < 0 || std::abs(times[row] - moment) <= std::abs(times[nearest] - moment)) nearest = row;
    }
    if (nearest < 0) return {};
    return {std::max<int64_t>(nearest - neighbours, 0), std::min(nearest + neighbours + 1, std::ssize(times))};
}

/// As unsigned, the -1 of a cell that has seen nothing is the largest.
int64_t lowerKnown(int64_t a, int64_t b) {
    return static_cast<int64_t>(std::min<uint64_t>(a, b));
}

void widen(Bucket& bucket, const Bucket& more) {
    bucket = {std::min(bucket.earliest, more.earliest), std::max(bucket.latest, more.latest), bucket.rows + more.rows};
}

void widen(Extremes& cell, const Extremes& more) {
    cell = {lowerKnown(cell.low, more.low), std::max(cell.high, more.high), std::max(cell.peak, more.peak),
            std::max(cell.reserved, more.reserved)};
}

/// Consecutive rows of one of a block's tables.
struct TableRows {
    const int64_t* first;
    size_t count;
    size_t width;

    const int64_t* row(size_t n) const { return first + n * width; }

    /// The first row in which a column has `value`; `count` if none has.
    size_t firstWith(size_t column, int64_t value) const {
        size_t n = 0;
        while (n < count && row(n)[column] != value) ++n;
        return n;
    }

    /// Finds each column's extremes, and gives false if any cell is unknown. Nearly all the time of a long scan goes
    /// here, so it takes four rows for each pass over the results.
    bool findExtremes(std::vector<int64_t>& lows, std::vector<int64_t>& highs) const {
        lows.assign(first, first + width);
        highs.assign(first, first + width);
        for (size_t n = 1; n < count; n += 4) {
            const auto at = [&](size_t more) { return row(std::min(n + more, count - 1)); };
            const std::array rows{at(0), at(1), at(2), at(3)};
            for (size_t column = 0; column < width; ++column) {
                const int64_t a = rows[0][column], b = rows[1][column], c = rows[2][column], d = rows[3][column];
                lows[column] = std::min(std::min(std::min(a, b), std::min(c, d)), lows[column]);
                highs[column] = std::max(std::max(std::max(a, b), std::max(c, d)), highs[column]);
            }
        }
        return std::ranges::all_of(lows, [](int64_t low) { return low >= 0; });
    }
};

/// The extremes of rows that fall into one bucket and have no unknown cell.
class RowReduction {
public:
    /// False if some cell is unknown.
    bool reduce(const SampleBlock& block, size_t first, size_t count, size_t width) {
        const auto rowsOf = [&](const std::vector<int64_t>& table) {
            return TableRows{table.empty() ? nullptr : table.data() + first * width, table.empty() ? 0 : count, width};
        };
        times_ = std::span(block.time).subspan(first, count);
        current_ = rowsOf(block.current);
        peak_ = rowsOf(block.peak);
        const TableRows reserved = rowsOf(block.reserved);
        peaks_.assign(width, -1);
        reserved_.assign(width, -1);
        return current_.findExtremes(lows_, highs_) && (peak_.count == 0 || peak_.findExtremes(unused_, peaks_)) &&
               (reserved.count == 0 || reserved.findExtremes(unused_, reserved_));
    }

    void addTo(size_t column, Extremes& cell, MemoryTotals& totals) const {
        widen(cell, {lows_[column], highs_[column], peaks_[column], reserved_[column]});
        totals.samples += std::ssize(times_);
        totals.current = current_.row(times_.size() - 1)[column];
        totals.currentTime = times_.back();
        if (peak_.count > 0) totals.peakSinceReset = peak_.row(times_.size() - 1)[column];
        const int64_t most = std::max(highs_[column], peaks_[column]);
        if (most <= totals.peak) return;
        totals.peak = most;
        const size_t asCurrent = current_.firstWith(column, most);
        totals.peakTime = times_[peak_.count > 0 ? std::min(asCurrent, peak_.firstWith(column, most)) : asCurrent];
    }

private:
    std::span<const double> times_;
    TableRows current_{};
    TableRows peak_{};
    std::vector<int64_t> lows_;
    std::vector<int64_t> highs_;
    std::vector<int64_t> peaks_;
    std::vector<int64_t> reserved_;
    std::vector<int64_t> unused_;
};

/// Buckets are met in order unless the clock stepped back.
void sortBuckets(LogScan& scan) {
    if (std::ranges::is_sorted(scan.buckets, {}, &Bucket::earliest)) return;
    const std::vector<Bucket> buckets = std::exchange(scan.buckets, {});
    const std::vector<Extremes> cells = std::exchange(scan.cells, {});
    std::vector<size_t> order(buckets.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](size_t n) { return buckets[n].earliest; });
    for (const size_t n : order) {
        scan.buckets.push_back(buckets[n]);
        const auto row = std::span(cells).subspan(n * scan.devices.size(), scan.devices.size());
        scan.cells.insert(scan.cells.end(), row.begin(), row.end());
    }
}

}  // namespace

void MemoryTotals::append(const MemoryTotals& more, bool areLatest) {
    samples += more.samples;
    if (more.current >= 0 && (areLatest || current < 0)) {
        current = more.current;
        currentTime = more.currentTime;
    }
    if (more.peakSinceReset >= 0 && (areLatest || peakSinceReset < 0)) peakSinceReset = more.peakSinceReset;
    if (more.peak > peak) {
        peak = more.peak;
        peakTime = more.peakTime;
    }
}

ScanQuery queryFor(const MemoryLog& log, ScanQuery query) {
    if (query.bucketing != ScanQuery::Bucketing::OverEachLog) return query;
    return {log.earliest, log.latest, query.buckets, std::move(query.only)};
}

Range rowsNeeded(std::span<const double> times, const ScanQuery& query) {
    if (query.bucketing == ScanQuery::Bucketing::NearMoment) return rowsNear(times, query.from);
    const int64_t count = std::ssize(times);
    int64_t first = 0;
    int64_t last = count;
    if (query.buckets == 0) return {first, last};
    for (int64_t row = 0; row < count && !(isRecordedTime(times[row]) && times[row] >= query.from); ++row) {
        if (isRecordedTime(times[row])) first = row;
    }
    for (int64_t row = count; row-- > first && !(isRecordedTime(times[row]) && times[row] <= query.to);) {
        if (isRecordedTime(times[row])) last = row + 1;
    }
    return {first, last};
}

LogScanner::LogScanner(const std::vector<DeviceId>& logDevices, const ScanQuery& query)
    : query_(query), width_(logDevices.size()), slotOfBucket_(static_cast<size_t>(query.buckets) + 2, -1) {
    for (size_t column = 0; column < width_; ++column) {
        if (!query.only.empty() && !std::ranges::binary_search(query.only, logDevices[column])) continue;
        columns_.push_back(column);
        scan_.devices.push_back(logDevices[column]);
    }
    scan_.totals.resize(columns_.size());
    if (query.buckets == 0) discarded_.resize(columns_.size());
}

bool LogScanner::isIntact(const SampleBlock& block, size_t row) const {
    if (!isRecordedTime(block.time[row])) return false;
    if (block.check.empty()) return true;
    return block.check[row] == 1 + rowSum(block.current, row, width_) + rowSum(block.peak, row, width_) +
                                   rowSum(block.reserved, row, width_);
}

Extremes* LogScanner::cellsAt(double time) {
    if (query_.buckets == 0) return discarded_.data();
    int& slot = slotOfBucket_[spanOf(time, query_)];
    if (query_.bucketing == ScanQuery::Bucketing::NearMoment) slot = -1;
    if (slot < 0) {
        slot = static_cast<int>(scan_.buckets.size());
        scan_.buckets.push_back({time, time, 0});
        scan_.cells.resize(scan_.cells.size() + columns_.size());
    }
    widen(scan_.buckets[slot], {time, time, 1});
    return scan_.cells.data() + static_cast<size_t>(slot) * columns_.size();
}

void LogScanner::addRow(const SampleBlock& block, size_t row) {
    const double time = block.time[row];
    Extremes* cells = cellsAt(time);
    MemoryTotals* totals = scan_.totals.data();
    const size_t* columns = columns_.data();
    const size_t count = columns_.size();
    const auto notePeak = [time](MemoryTotals& total, int64_t value) {
        if (value <= total.peak) return;
        total.peak = value;
        total.peakTime = time;
    };
    const int64_t* current = block.current.data() + row * width_;
    for (size_t n = 0; n < count; ++n) {
        const int64_t value = current[columns[n]];
        if (value < 0) continue;
        cells[n].low = lowerKnown(cells[n].low, value);
        cells[n].high = std::max(cells[n].high, value);
        ++totals[n].samples;
        totals[n].current = value;
        totals[n].currentTime = time;
        notePeak(totals[n], value);
    }
    for (size_t n = 0; n < count && !block.peak.empty(); ++n) {
        const int64_t value = block.peak[row * width_ + columns[n]];
        if (value < 0) continue;
        cells[n].peak = std::max(cells[n].peak, value);
        totals[n].peakSinceReset = value;
        notePeak(totals[n], value);
    }
    for (size_t n = 0; n < count && !block.reserved.empty(); ++n) {
        cells[n].reserved = std::max(cells[n].reserved, block.reserved[row * width_ + columns[n]]);
    }
}

void LogScanner::add(const SampleBlock& block, Range rows) {
    if (scan_.cells.empty() && query_.buckets > 0 && block.time.size() < slotOfBucket_.size()) {
        scan_.cells.reserve(block.time.size() * columns_.size());
    }
    constexpr size_t worthReducing = 4;
    const bool mayReduce =
        query_.bucketing != ScanQuery::Bucketing::NearMoment && width_ > 0 && 2 * columns_.size() >= width_;
    const auto stop = static_cast<size_t>(rows.stop);
    RowReduction reduction;
    for (auto row = static_cast<size_t>(rows.start); row < stop;) {
        if (!isIntact(block, row)) {
            ++scan_.droppedRows;
            ++row;
            continue;
        }
        const auto bucketOf = [&](size_t n) { return query_.buckets == 0 ? 0 : spanOf(block.time[n], query_); };
        const size_t bucket = bucketOf(row);
        size_t end = row + 1;
        while (mayReduce && end < stop && isRecordedTime(block.time[end]) && bucketOf(end) == bucket &&
               isIntact(block, end))
            ++end;
        if (end - row < worthReducing || !reduction.reduce(block, row, end - row, width_)) {
            while (row < end) addRow(block, row++);
            continue;
        }
        Extremes* cells = nullptr;
        while (row < end) cells = cellsAt(block.time[row++]);
        for (size_t n = 0; n < columns_.size(); ++n) reduction.addTo(columns_[n], cells[n], scan_.totals[n]);
    }
}

LogScan LogScanner::finish() && {
    sortBuckets(scan_);
    return std::move(scan_);
}

LogScan scanSamples(const MemoryLog& log, const ScanQuery& query) {
    const ScanQuery own = queryFor(log, query);
    LogScanner scanner(log.devices, own);
    scanner.add(*log.samples, rowsNeeded(log.samples->time, own));
    return std::move(scanner).finish();
}

LogScan joinScans(const LogScan& earlier, const LogScan& later, const ScanQuery& query) {
    LogScan joined{earlier.devices, earlier.totals, {}, {}, earlier.droppedRows + later.droppedRows, earlier.log};
    const size_t width = joined.devices.size();
    for (size_t n = 0; n < width; ++n) joined.totals[n].append(later.totals.at(n), true);
    joined.cells.reserve(earlier.cells.size() + later.cells.size());
    std::vector<int> slotOfSpan(static_cast<size_t>(query.buckets) + 2, -1);
    for (const LogScan* scan : {&earlier, &later}) {
        for (size_t n = 0; n < scan->buckets.size(); ++n) {
            const auto cells = std::span(scan->cells).subspan(n * width, width);
            int& slot = slotOfSpan[spanOf(scan->buckets[n].earliest, query)];
            if (slot < 0) {
                slot = static_cast<int>(joined.buckets.size());
                joined.buckets.push_back(scan->buckets[n]);
                joined.cells.insert(joined.cells.end(), cells.begin(), cells.end());
                continue;
            }
            widen(joined.buckets[slot], scan->buckets[n]);
            for (size_t column = 0; column < width; ++column) widen(joined.cells[slot * width + column], cells[column]);
        }
    }
    sortBuckets(joined);
    return joined;
}

}  // namespace shardscope
