#pragma once

#include <unordered_map>
#include <unordered_set>

#include "model/data/capture.h"
#include "model/io/run/optimizer_merger.h"
#include "model/sharding/pool.h"

namespace shardscope {

/// Makes one capture of the parts that the processes of a run wrote. Parts are taken one at a time, and what it keeps
/// grows with the distinct arrays and shardings, not with their product with the processes.
class CaptureMerger {
public:
    void add(Capture part, const std::string& file);
    Capture finish() &&;

private:
    /// A list of shardings, as its last one and the list before it. Arrays that were placed alike share a list.
    struct ShardingList {
        size_t before = 0;
        ShardingPtr sharding;
    };

    size_t extended(size_t list, const ShardingPtr& sharding);
    size_t rowFor(const Array& array, size_t rowInPart, int64_t stage);
    void mergeArray(size_t row, Array array);
    void mergeRest(Capture part, const std::vector<size_t>& rows);
    void uniteShardings();
    void tellStagesApart();

    Capture merged_;
    std::vector<std::string> files_;
    std::map<int64_t, std::unordered_map<std::string, size_t>> rowOfPath_;  ///< For each pipeline stage.
    std::vector<int64_t> stageOfRow_;
    std::vector<int64_t> stageOfLookup_;
    std::unordered_map<std::string, int64_t> processOfLookup_;  ///< The first process that has a name.
    std::unordered_set<std::string> lookupNames_;
    OptimizerMerger optimizers_;
    std::vector<size_t> fileOfRow_;
    std::vector<size_t> listOfRow_;
    std::vector<ShardingList> lists_{ShardingList()};  ///< The first is the empty list.
    std::map<std::pair<size_t, const Sharding*>, size_t> extensions_;
    ShardingPool shardings_;
};

}  // namespace shardscope
