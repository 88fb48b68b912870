#pragma once

#include "model/analysis/lookup/reads.h"
#include "model/data/run_context.h"
#include "widgets/viewspec/view_content.h"

namespace shardscope {

/// An embedding-bag call or a sum of them, read and counted once.
struct LookupAnalysis {
    LookupAnalysis(RunContext of, Bags read, std::string remark, const Job& job = {});

    RunContext context;
    Bags bags;
    std::string note;  ///< Which calls these are.
    Reads reads;
    std::optional<Layout> layout;  ///< The layout of the embedding table; nothing if its sharding is unknown.
    ReadLoad load;

    const Array& table() const { return context.measured->arrays()[bags.table]; }
};
using LookupAnalysisPtr = std::shared_ptr<const LookupAnalysis>;

/// Where the reads fall on the table and its devices, the hot rows, and one bag's rows and output.
ViewContent lookupContent(const LookupAnalysisPtr& analysis, std::optional<size_t> bag, const Job& job = {});

}  // namespace shardscope
