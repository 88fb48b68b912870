#pragma once

#include <unordered_map>
#include <unordered_set>

#include "model/sharding/sharding.h"

namespace shardscope {

/// Gives one pointer for shardings of the same form, wherever each came from, so that work is done once for all.
class ShardingPool {
public:
    /// The first of that form that it was given. Asking again for a pointer costs nothing. Null stays null.
    ShardingPtr first(const ShardingPtr& sharding);
    /// Lets go of the shardings that were not the first of their form.
    void releaseTwins() { firstOf_.clear(); }

private:
    struct ByForm {
        size_t operator()(const ShardingPtr& sharding) const;
        bool operator()(const ShardingPtr& a, const ShardingPtr& b) const { return a->form == b->form; }
    };

    std::unordered_set<ShardingPtr, ByForm, ByForm> firsts_;
    std::unordered_map<ShardingPtr, ShardingPtr> firstOf_;
};

}  // namespace shardscope
