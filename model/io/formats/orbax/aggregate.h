#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>

#include "model/io/input/stored_tensor.h"

namespace shardscope {

/// The msgpack file `checkpoint`, in which older releases of Orbax keep some of an item's arrays.
class OrbaxAggregate {
public:
    static constexpr std::string_view fileName = "checkpoint";

    /// A file that is absent or cannot be read holds nothing.
    explicit OrbaxAggregate(const std::filesystem::path& file);

    /// The array under these keys; nothing if there is none.
    std::optional<StoredTensor> find(const std::vector<std::string>& keys) const;

private:
    nlohmann::json tree_;
};

}  // namespace shardscope
