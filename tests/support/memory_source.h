#pragma once

#include <atomic>
#include <cstring>

#include "model/data/source.h"

namespace shardscope::test {

/// A run that is put together in memory.
class MemorySource : public Source {
public:
    /// The value that a device holds at an index of the array, as a term of this number.
    template <typename T>
    using Fill = std::function<T(DeviceId device, int32_t term, const std::vector<int64_t>& index)>;

    explicit MemorySource(DeviceTablePtr devices = nullptr);

    RunInfo& editRunInfo() { return runInfo_; }
    MeasuredCapturePtr addCapture(Capture capture);
    /// `samples` is rows × `devices`. Add logs in order of their first times.
    void addLog(std::vector<DeviceId> devices, SampleBlock samples);
    /// Values belong to a path, in every capture. `block` is the whole of the buffer's box.
    void addBuffer(const std::string& path, Buffer buffer, RawBlock block);
    /// Records the shards of `array` on the devices that `only` lists, or on all. T is how its dtype is stored.
    template <typename T>
    void addValues(const Array& array, const Fill<T>& fill, const std::vector<DeviceId>& only = {}) {
        const auto fillBytes = [&](DeviceId device, int32_t term, const std::vector<int64_t>& index, uint8_t* bytes) {
            const T value = fill(device, term, index);
            std::memcpy(bytes, &value, sizeof(T));
        };
        addShards(array, sizeof(T), fillBytes, only);
    }
    /// Records the inputs of the Lookup of this name.
    void addLookupInputs(const std::string& name, LookupInputs inputs);
    /// Records the bytes of the function whose Location has this member.
    void addFunctionBytes(const std::string& member, std::string bytes);

    void addTableSet(TableSetInfo info, TableSet set);
    /// Add marks in order of time.
    void addSteps(const std::vector<StepMark>& marks) { steps_.insert(steps_.end(), marks.begin(), marks.end()); }

    int64_t elementsRead() const { return elementsRead_; }

    const RunInfo& runInfo() const override { return runInfo_; }
    MeasuredCapturePtr measuredCapture(size_t capture, const Bindings& bindings, const Job& job) const override;
    Timeline timeline(const ScanQuery& query, const Job& job) const override;
    std::vector<StepMark> steps(double from, double to, const Job& job) const override;
    TableSet tableSet(const TableSetInfo& info, const Job& job) const override;
    std::vector<Buffer> buffers(const Array& array, const Job& job) const override;
    RawBlock read(const Array& array, const Buffer& buffer, const Box& region, const Job& job) const override;
    LookupInputs lookupInputs(const Lookup& lookup, const Job& job) const override;
    std::string functionBytes(const Location& serialized, const Job& job) const override;

private:
    using FillBytes = std::function<void(DeviceId, int32_t, const std::vector<int64_t>&, uint8_t*)>;
    void addShards(const Array& array, size_t width, const FillBytes& fill, const std::vector<DeviceId>& only);

    RunInfo runInfo_;
    std::vector<MeasuredCapturePtr> captures_;
    std::map<std::string, std::vector<Buffer>> buffers_;
    std::vector<RawBlock> blocks_;  ///< A buffer's `location.member` is its index here.
    std::map<std::string, LookupInputs> lookups_;
    std::map<std::string, std::string> functions_;
    std::vector<StepMark> steps_;
    mutable std::atomic<int64_t> elementsRead_ = 0;
};

}  // namespace shardscope::test
