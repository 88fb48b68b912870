#pragma once

#include "app/cli/console.h"
#include "model/snapshot/inventory.h"

/// What `inspect`, `layout` and `plan` all print.
namespace shardscope::cli {

struct Listing {
    std::optional<size_t> onlyArray;
    bool shards = false;
};

/// An object with `devices` and `arrays`.
Json listingJson(const Inventory& inventory, const Listing& listing);
void printListing(const Inventory& inventory, const Listing& listing);

}  // namespace shardscope::cli
