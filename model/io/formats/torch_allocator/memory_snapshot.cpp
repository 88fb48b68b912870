#include "model/io/formats/torch_allocator/memory_snapshot.h"

#include <array>
#include <unordered_map>

#include "model/core/limits.h"
#include "model/core/text.h"

namespace shardscope::torch_allocator {
namespace {

using pickle::Kind;
using pickle::Value;

constexpr size_t mostKeys = 256;
constexpr size_t longestName = 1024;
constexpr double secondsPerMicrosecond = 1e-6;

/// Keys are found by a linear search, which the limit keeps short.
Value record(Value value, std::string_view what) {
    if (value.kind() != Kind::Dict || value.keys().size() > mostKeys) fail("{} is not as PyTorch writes it", what);
    return value;
}

int64_t required(Value value, std::string_view what) {
    const std::optional<int64_t> number = value.bits();
    if (!number) fail("{} is missing, or is no integer", what);
    return *number;
}

std::string nameIn(Value value) {
    return asUtf8(value.text().substr(0, longestName));
}

TraceAction actionNamed(std::string_view name) {
    using enum TraceAction;
    constexpr std::array<std::pair<std::string_view, TraceAction>, 9> actions{{
        {"alloc", Alloc},
        {"free_requested", FreeRequested},
        {"free_completed", FreeCompleted},
        {"free", Free},
        {"segment_alloc", SegmentAlloc},
        {"segment_free", SegmentFree},
        {"segment_map", SegmentMap},
        {"segment_unmap", SegmentUnmap},
        {"oom", OutOfMemory},
    }};
    const auto found = std::ranges::find(actions, name, [](const auto& row) { return row.first; });
    return found == actions.end() ? Other : found->second;
}

/// `_profile_to_snapshot` leaves a frame's file and line in its name: `train.py(17): step`.
StackFrame withProfilersPlace(StackFrame frame) {
    if (frame.file != "none") return frame;
    const std::string_view name = frame.function;
    const size_t close = name.find("): ");
    const size_t open = name.rfind('(', close);
    if (close == std::string_view::npos || open == std::string_view::npos) return frame;
    const auto line = parseInteger(name.substr(open + 1, close - open - 1));
    return line ? StackFrame{std::string(name.substr(0, open)), *line, std::string(name.substr(close + 3))} : frame;
}

/// The profiler's names, in the snapshots that `_profile_to_snapshot` makes.
BufferCategory profilerCategory(std::string_view name) {
    if (name == "optimizer_state") return BufferCategory::Optimizer;
    return name == "autograd_detail" ? BufferCategory::Temporary : categoryNamed(name);
}

/// A pickle can name one list many times over. Real ones spend at least a byte on each thing in them, so a budget of
/// their length keeps the work in proportion to the file.
class Budget {
public:
    explicit Budget(int64_t items) : left_(items) {}

    std::span<const Value> itemsOf(Value list) {
        left_ -= std::ssize(list.items());
        if (left_ < 0) fail("it repeats its own lists, which no allocator snapshot does");
        return list.items();
    }

private:
    int64_t left_;
};

/// Reads an entry's fields. Their places are looked up again only when an entry has other keys than the one before.
class EntryFields {
public:
    enum Field : uint8_t { Action, Address, DeviceFree, Size, Stream, Time, Frames, Category, FieldCount };

    void turnTo(Value entry) {
        const std::span<const Value> keys = record(entry, "an entry of the trace").keys();
        values_ = entry.values();
        if (keys.data() == keys_) return;
        keys_ = keys.data();
        constexpr std::array<std::string_view, FieldCount> names{"action", "addr",    "device_free", "size",
                                                                 "stream", "time_us", "frames",      "category"};
        for (size_t field = 0; field < names.size(); ++field) {
            places_[field] = static_cast<size_t>(std::ranges::find(keys, names[field], &Value::text) - keys.begin());
        }
    }
    Value operator[](Field field) const { return places_[field] < values_.size() ? values_[places_[field]] : Value(); }

private:
    const Value* keys_ = nullptr;
    std::span<const Value> values_;
    std::array<size_t, FieldCount> places_{};
};

class DeviceReader {
public:
    explicit DeviceReader(Budget& budget) : budget_(budget) {}

    void addSegment(Value segment) {
        auto address = static_cast<uint64_t>(required(segment["address"], "a segment's address"));
        trace_.segments.push_back({address, required(segment["total_size"], "a segment's total_size"), Range(),
                                   segment["stream"].bits().value_or(0), segment["is_expandable"].integer() == 1});
        for (const Value block : budget_.itemsOf(segment["blocks"])) {
            const int64_t size = required(record(block, "a block")["size"], "a block's size");
            const std::string_view state = block["state"].text();
            if (state != "inactive") {
                // Before torch 2.1, a block's frames and requested size are under `history`.
                const Value history = block["history"].item(0);
                if (!history.isNone()) record(history, "a block's history");
                const int64_t requested =
                    block["requested_size"].integer().value_or(history["real_size"].integer().value_or(size));
                const Value frames = block["frames"].isNone() ? history["frames"] : block["frames"];
                trace_.blocks.push_back({address, requested, size, originOf(frames), state != "active_allocated"});
            }
            address += static_cast<uint64_t>(size);
        }
    }

    void addEntries(std::span<const Value> list, const Job& job) {
        AllocationTrace::Entries& entries = trace_.entries;
        for (auto* column : {&entries.address, &entries.size, &entries.origin, &entries.stream}) {
            column->reserve(list.size());
        }
        entries.time.reserve(list.size());
        EntryFields fields;
        for (const Value entry : list) {
            if (entries.count() % (1 << 16) == 0) job.checkCancelled();
            fields.turnTo(entry);
            addEntry(fields);
        }
        if (std::ranges::all_of(entries.time, [](double time) { return time <= 0; })) entries.time.clear();
    }

    /// Annotations join entries only by time.
    void addAnnotations(std::span<const Value> marks) {
        std::vector<double> times = trace_.entries.time;
        if (times.empty()) return;
        for (size_t entry = 1; entry < times.size(); ++entry) times[entry] = std::max(times[entry], times[entry - 1]);
        std::map<std::string, std::vector<size_t>> open;
        std::vector<Annotation>& annotations = trace_.annotations;
        for (const Value mark : marks) {
            const double time = mark["time_us"].number().value_or(0) * secondsPerMicrosecond;
            const Moment moment = std::ranges::upper_bound(times, time) - times.begin();
            const std::string name = nameIn(mark["name"]);
            std::vector<size_t>& begun = open[name];
            if (mark["stage"].text() == "START") {
                begun.push_back(annotations.size());
                annotations.push_back({name, {moment, std::ssize(times)}});
            } else if (begun.empty()) {
                annotations.push_back({name, {0, moment}});
            } else {
                Range& moments = annotations[begun.back()].moments;
                moments.stop = std::max(moments.start, moment);
                begun.pop_back();
            }
        }
        // Annotations outlive the entries that a wrapped trace has lost.
        std::erase_if(annotations, [](const Annotation& annotation) { return annotation.moments.stop == 0; });
    }

    AllocationTrace finish(Value settings) {
        trace_.expandable = settings["expandable_segments"].integer() == 1;
        trace_.maxSplitSize = settings["max_split_size"].integer().value_or(-1);
        trace_.origins = origins_.take();
        if (isFromProfiler_) {
            // The profiler makes up one segment that spans all addresses.
            trace_.fromAllocator = false;
            trace_.segments.clear();
        }
        return std::move(trace_);
    }

private:
    void addEntry(const EntryFields& fields) {
        using enum EntryFields::Field;
        AllocationTrace::Entries& entries = trace_.entries;
        const TraceAction action = actionNamed(fields[Action].text());
        const bool hasBlock = action < TraceAction::OutOfMemory;
        const bool isFree = action >= TraceAction::Free && action <= TraceAction::FreeCompleted;
        isFromProfiler_ |= !fields[Category].isNone();
        entries.action.push_back(static_cast<uint8_t>(action));
        entries.address.push_back(hasBlock ? required(fields[Address], "an entry's addr")
                                           : fields[DeviceFree].integer().value_or(-1));
        entries.size.push_back(hasBlock ? required(fields[Size], "an entry's size")
                                        : fields[Size].integer().value_or(-1));
        entries.stream.push_back(fields[Stream].bits().value_or(0));
        entries.time.push_back(fields[Time].number().value_or(0) * secondsPerMicrosecond);
        // The frames of a free say where it was freed, which is no origin.
        entries.origin.push_back(isFree ? 0 : originOf(fields[Frames], profilerCategory(fields[Category].text())));
    }

    int32_t frameRow(Value frame) {
        const auto [known, isNew] = frameRows_.try_emplace(frame.identity());
        if (isNew) {
            record(frame, "a stack frame");
            known->second = origins_.add(withProfilersPlace(
                {nameIn(frame["filename"]), frame["line"].integer().value_or(0), nameIn(frame["name"])}));
        }
        return known->second;
    }

    int32_t originOf(Value frames, BufferCategory category = BufferCategory::Unknown) {
        const auto [known, isNew] = originRows_[static_cast<size_t>(category)].try_emplace(frames.items().data());
        if (isNew) {
            Origin origin{.category = category};
            for (const Value frame : budget_.itemsOf(frames)) origin.stack.push_back(frameRow(frame));
            known->second = origins_.add(std::move(origin));
        }
        return known->second;
    }

    Budget& budget_;
    AllocationTrace trace_;
    bool isFromProfiler_ = false;
    OriginsBuilder origins_;
    std::unordered_map<uintptr_t, int32_t> frameRows_;
    std::array<std::unordered_map<const Value*, int32_t>, bufferCategoryCount> originRows_;
};

}  // namespace

std::map<int64_t, AllocationTrace> tracesOf(const pickle::Document& snapshot, const Job& job) {
    const Value root = snapshot.root;
    const Value segments = root.kind() == Kind::List ? root : root["segments"];
    if (segments.kind() != Kind::List) fail("this pickle is no allocator snapshot: it has no list of segments");
    Budget budget(snapshot.bytesRead);
    std::map<int64_t, DeviceReader> readers;
    const auto readerOf = [&](int64_t device) -> DeviceReader& {
        if (device < 0 || device >= limits::devices) fail("there is no device {}", device);
        return readers.try_emplace(device, budget).first->second;
    };
    for (const Value segment : segments.items()) {
        readerOf(record(segment, "a segment")["device"].integer().value_or(0)).addSegment(segment);
    }

    int64_t entryCount = 0;
    int64_t device = 0;
    for (const Value list : root["device_traces"].items()) {
        const std::span<const Value> entries = budget.itemsOf(list);
        limits::require(entryCount += std::ssize(entries), mostEntries, "entries");
        if (!entries.empty()) readerOf(device).addEntries(entries, job);
        ++device;
    }

    std::map<int64_t, std::vector<Value>> marks;
    for (const Value mark : root["external_annotations"].items()) {
        marks[record(mark, "an annotation")["device"].integer().value_or(0)].push_back(mark);
    }
    const Value settings = root["allocator_settings"];
    if (!settings.isNone()) record(settings, "allocator_settings");
    std::map<int64_t, AllocationTrace> traces;
    for (auto& [index, reader] : readers) {
        reader.addAnnotations(marks[index]);
        traces[index] = reader.finish(settings);
    }
    return traces;
}

}  // namespace shardscope::torch_allocator
