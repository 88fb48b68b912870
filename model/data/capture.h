#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/core/dtype.h"
#include "model/data/location.h"
#include "model/sharding/sharding.h"

namespace shardscope {

/// Sizes for the symbols of symbolic shapes.
using Bindings = std::map<std::string, int64_t>;

enum class Role { Unknown, Parameter, Gradient, Optimizer, Buffer, Activation, Input, Output, Other };
constexpr size_t roleCount = 9;
/// The role as the snapshot format spells it; empty for Unknown.
std::string_view roleName(Role role);
/// The role as it is shown to people: `no role` for Unknown.
std::string roleLabel(Role role);
Role roleNamed(std::string_view name);

/// One file's recorded values of an array.
struct ValueStore {
    Location location;
    /// The shards that this file can supply. Null where the member is the whole array and all of it is there.
    ShardingPtr sharding;
    /// True where the member has one buffer per shard; false where it is indexed like the array itself.
    bool perDevice = true;
};

struct Array {
    std::string path;
    Dtype dtype;
    Shape shape;
    bool hasShape = true;  ///< False for a null dataspace.
    bool local = false;    ///< It belongs to one process, and its path ends in `@<process index>`.
    Role role = Role::Unknown;
    ShardingPtr sharding;   ///< Null is unspecified.
    std::string axisNames;  ///< Comma-separated.
    std::string memoryKind;
    std::string symbolicShape;  ///< Comma-separated; empty where no size is symbolic.
    int64_t aliasOf = -1;       ///< A row of the same capture.
    int64_t owner = -1;         ///< The row of the parameter whose state or gradient this is.
    std::string slot;
    std::vector<ValueStore> values;
    std::string problem;       ///< Why its values cannot be read, such as a missing filter.
    int8_t requiresGrad = -1;  ///< 1 if it needs a gradient, 0 if it is frozen, -1 if that is unknown.

    bool hasSize() const { return hasShape && dtype.bits > 0; }
    bool isOffloaded() const { return memoryKind.find("host") != std::string::npos; }
    /// It exists for only part of a step, as a compiled program's intermediate does.
    bool isTransient() const { return memoryKind == "transient"; }
    bool takesDeviceMemory() const { return aliasOf < 0 && !isOffloaded() && !isTransient(); }
    /// It takes device memory, and where and how much are known.
    bool countsOnDevices() const { return sharding && hasSize() && takesDeviceMemory(); }
    /// The name of one of its axes; empty if it has none.
    std::string axisName(size_t axis) const;
    /// `[256,1024]`, or `[2*b,3]` where sizes are symbolic.
    std::string shapeLabel() const;
    /// `f32[256,1024]`
    std::string typeLabel() const;
};

/// Statistics of one device's shard of one array. NaN and -1 are unknown.
struct ShardStats {
    ArrayRow array = 0;
    DeviceId device = 0;
    double min = 0;
    double max = 0;
    double mean = 0;
    double rms = 0;
    int64_t nonfinite = -1;
    std::optional<uint64_t> checksum;
};

struct Optimizer {
    std::string name;
    std::string className;
    std::string paramGroups;  ///< JSON, as in the snapshot format.
};

struct Lookup {
    enum class Mode { Sum, Mean, Max };

    std::string name;
    std::string table;
    Mode mode = Mode::Sum;
    bool includeLastOffset = false;
    std::optional<int64_t> paddingIndex;
    Location inputs;
};
std::string_view modeName(Lookup::Mode mode);
std::optional<Lookup::Mode> modeNamed(std::string_view name);

/// The tensors of a Lookup, as recorded and not yet checked.
struct LookupInputs {
    Shape indicesShape;
    std::vector<int64_t> indices;
    std::optional<std::vector<int64_t>> offsets;
    std::optional<std::vector<double>> weights;
};

/// What a capture has when it is the signature of an exported function.
struct Function {
    std::string platforms;     ///< Comma-separated.
    int64_t deviceCount = -1;  ///< -1 is unknown.
    std::optional<Location> serialized;
};

struct CaptureInfo {
    std::string name;
    std::optional<int64_t> step;
    std::optional<double> time;
    /// Empty for a recorded capture. For one that `plan` made, what was planned, such as `fsdp=16, tensor=4`.
    std::string prediction;
    int64_t launch = -1;  ///< The number of the launch that recorded it; -1 is unknown.
    /// For a capture that is worked out from a table set, such as a program's, its index in RunInfo::tableSets.
    std::optional<size_t> tableSet;

    bool isPrediction() const { return !prediction.empty(); }
    /// Whether both have a step or both a time. Other captures are different things, such as a model and its optimizer.
    bool isInSequenceWith(const CaptureInfo& other) const { return (step && other.step) || (time && other.time); }
};

/// The arrays at one moment. Every sharding fits its arrays, and every row that is referred to exists.
struct Capture {
    CaptureInfo info;
    std::vector<Array> arrays;
    std::vector<ShardStats> stats;  ///< In a MeasuredCapture: by array, then device.
    std::vector<Optimizer> optimizers;
    std::vector<Lookup> lookups;
    std::optional<Function> function;
    Bindings bindings;  ///< Every symbol of the symbolic shapes, with the size that it was given.
    std::vector<std::string> warnings;
    std::vector<int64_t> processes;   ///< The sorted indices of the processes that have a readable part in it.
    int64_t processCount = -1;        ///< How many processes its launch had; -1 is unknown.
    std::vector<std::string> unread;  ///< `file: cause` for each part that could not be read. They are warnings too.
    int64_t stage = -1;               ///< Before merging, the pipeline stage that this part describes; -1 is all.
};

}  // namespace shardscope
