#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/core/geometry.h"
#include "model/core/job.h"

namespace shardscope::ocdbt {

constexpr std::string_view manifestName = "manifest.ocdbt";

/// Gives some bytes of one of the store's files, or all of them for no range. The name comes from the store itself.
using ReadBytes = std::function<std::string(const std::string& name, std::optional<Range> range)>;

/// The values that the latest version of a store has for `keys`. Only the nodes that lead to them are read.
std::map<std::string, std::string> lookUp(const ReadBytes& read, std::vector<std::string> keys, const Job& job = {});

/// Every key of the latest version of a store, with where its value lies. Reading it takes every node of the tree.
class Contents {
public:
    /// A short value is kept in the tree, and any other in a data file.
    struct Place {
        std::string_view file;  ///< Empty for a value that is kept in the tree.
        Range range;            ///< In that file.
        std::string_view value;
    };

    Contents(const ReadBytes& read, const Job& job);

    std::optional<Place> find(std::string_view key) const;
    /// In order.
    std::vector<std::string> keysEndingIn(std::string_view ending) const;

private:
    /// Its key lies in `text_`, followed by its value if that is kept in the tree.
    struct Entry {
        uint32_t start = 0;
        uint32_t keyBytes = 0;
        int32_t file = -1;
        Range range;
    };

    std::string_view keyOf(const Entry& entry) const { return {text_.data() + entry.start, entry.keyBytes}; }

    std::string text_;
    std::vector<std::string> files_;
    std::vector<Entry> entries_;  ///< In order of key.
};

}  // namespace shardscope::ocdbt
