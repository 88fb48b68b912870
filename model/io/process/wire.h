#pragma once

#include <cereal/types/map.hpp>
#include <cereal/types/memory.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>

#include "model/core/large_vector.h"
#include "model/data/reader.h"
#include "model/io/process/archive.h"

/// How a Reader's calls cross between two processes of the same program.
namespace shardscope {

// The structured binding stops compiling when a type gains a member that is not listed here.
#define SHARDSCOPE_WIRE(Type, ...)                  \
    template <typename Archive>                     \
    void serialize(Archive& archive, Type& value) { \
        auto& [__VA_ARGS__] = value;                \
        archive(__VA_ARGS__);                       \
    }

SHARDSCOPE_WIRE(Dtype, name, bits)
SHARDSCOPE_WIRE(Mesh, name, axisNames, axisSizes, devices, parent)
SHARDSCOPE_WIRE(PartialAxis, meshAxis, reduction)
SHARDSCOPE_WIRE(MeshSharding, mesh, spec, partial, split, manualAxes)
SHARDSCOPE_WIRE(PendingStage, reduction, terms)
SHARDSCOPE_WIRE(BoxSharding, rank, devices, ranges, stackedAxes, pending, terms)
SHARDSCOPE_WIRE(Sharding, form, source)
SHARDSCOPE_WIRE(Location, format, file, member)
SHARDSCOPE_WIRE(ValueStore, location, sharding, perDevice)
SHARDSCOPE_WIRE(Array, path, dtype, shape, hasShape, local, role, sharding, axisNames, memoryKind, symbolicShape,
                aliasOf, owner, slot, values, problem, requiresGrad)
SHARDSCOPE_WIRE(ShardStats, array, device, min, max, mean, rms, nonfinite, checksum)
SHARDSCOPE_WIRE(Optimizer, name, className, paramGroups)
SHARDSCOPE_WIRE(Lookup, name, table, mode, includeLastOffset, paddingIndex, inputs)
SHARDSCOPE_WIRE(LookupInputs, indicesShape, indices, offsets, weights)
SHARDSCOPE_WIRE(Function, platforms, deviceCount, serialized)
SHARDSCOPE_WIRE(CaptureInfo, name, step, time, prediction, launch, tableSet)
SHARDSCOPE_WIRE(Capture, info, arrays, stats, optimizers, lookups, function, bindings, warnings, processes,
                processCount, unread, stage)
SHARDSCOPE_WIRE(CaptureEntry, info, location)
SHARDSCOPE_WIRE(Device, id, name, kind, host, memoryLimit, coords, physical, memoryPool, details, visible, stray)
SHARDSCOPE_WIRE(SampleBlock, time, current, peak, reserved, check)
SHARDSCOPE_WIRE(MemoryLog, location, fromAllocator, devices, rows, firstTime, earliest, latest, samples, launch,
                process)
SHARDSCOPE_WIRE(Event, time, kind, device, step, label, requested, allocated, reserved, launch, process)
SHARDSCOPE_WIRE(StepMark, time, step)
SHARDSCOPE_WIRE(StepLog, location, rows, count, first, last)
SHARDSCOPE_WIRE(Attributes, values)
SHARDSCOPE_WIRE(ColumnTable, columns)
SHARDSCOPE_WIRE(TableSet, tables, attributes, warnings)
SHARDSCOPE_WIRE(TableSetInfo, kind, name, device, attributes, location, tables, launch)
SHARDSCOPE_WIRE(Bookmark, samples, lastSampleTime, events, lastEventTime)
SHARDSCOPE_WIRE(LaunchEntry, number, processCount, processes, devices)
SHARDSCOPE_WIRE(FileIndex, format, title, producer, run, processes, processCount, devices, namedDevices, captures, logs,
                events, warnings, dataFiles, tableSets, steps, standsAlone, joinsOthers, launch, launches, unread,
                bookmark, isResumed)
SHARDSCOPE_WIRE(ReadOptions, inlineSamples, inlineCells, resumeAt, isAlone)
SHARDSCOPE_WIRE(ScanQuery, from, to, buckets, only, bucketing)
SHARDSCOPE_WIRE(LogScan, devices, totals, buckets, cells, droppedRows, log)
SHARDSCOPE_WIRE(Buffer, device, box, term, location, indexedLikeArray)
SHARDSCOPE_WIRE(RawBlock, dtype, bytes)
SHARDSCOPE_WIRE(Range, start, stop)
SHARDSCOPE_WIRE(ListFile, at, options)
SHARDSCOPE_WIRE(ReadCapture, at, bindings, setKind, setAttributes)
SHARDSCOPE_WIRE(ScanLog, at, query, rows)
SHARDSCOPE_WIRE(ReadSamples, at, rows)
SHARDSCOPE_WIRE(ReadSteps, at, rows, from, to)
SHARDSCOPE_WIRE(ListBuffers, at)
SHARDSCOPE_WIRE(ReadBlock, buffer, dtype, region)
SHARDSCOPE_WIRE(TallyValues, buffers, dtype, withChecksums)
SHARDSCOPE_WIRE(ValueTally, nonfinite, checksum)
SHARDSCOPE_WIRE(ReadLookupInputs, at)
SHARDSCOPE_WIRE(ReadFunctionBytes, at)
SHARDSCOPE_WIRE(ReadTableSet, at, kind, attributes, decoding)

#undef SHARDSCOPE_WIRE

/// Small records that come by the million, and so are copied as one run of bytes.
template <typename T>
concept BulkRecord = std::is_trivially_copyable_v<T> &&
    (std::same_as<T, Range> || std::same_as<T, Extremes> || std::same_as<T, Bucket> || std::same_as<T, MemoryTotals>);

template <BulkRecord T>
void save(isolation::Sender& archive, const std::vector<T>& records) {
    archive(records.size(), cereal::binary_data(records.data(), records.size() * sizeof(T)));
}

template <BulkRecord T>
void load(isolation::Receiver& archive, std::vector<T>& records) {
    size_t count = 0;
    archive(count);
    reserveLarge(records, count);
    records.resize(count);
    archive(cereal::binary_data(records.data(), count * sizeof(T)));
}

/// Large records are filled as they are made, while they are still in the processor's cache.
template <typename T>
requires std::same_as<T, Array> || std::same_as<T, Device>
void load(isolation::Receiver& archive, std::vector<T>& records) {
    cereal::size_type count = 0;
    archive(cereal::make_size_tag(count));
    reserveLarge(records, count);
    while (records.size() < count) archive(records.emplace_back());
}

namespace isolation {

/// What the parent sends: Call and the call itself, perhaps followed by Cancel.
enum class Request : uint8_t { Call, Cancel };
/// What the child sends: any number of Progress with a fraction, and then one of the others. Result is followed by
/// the CallResult, and Failure and Bug by their text.
enum class Reply : uint8_t { Progress, Result, Failure, Bug, OutOfMemory, Cancelled };

template <typename... Values>
void sendMessage(Channel& channel, const Values&... values) {
    Sender archive(channel);
    archive(values...);
    channel.flush();
}

template <typename Value>
Value receive(Channel& channel) {
    Value value{};
    Receiver archive(channel);
    archive(value);
    return value;
}

}  // namespace isolation
}  // namespace shardscope
