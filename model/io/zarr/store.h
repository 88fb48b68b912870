#pragma once

#include <filesystem>

#include "model/core/files.h"
#include "model/io/input/byte_source.h"
#include "model/io/ocdbt/ocdbt.h"

namespace shardscope::zarr {

bool isOcdbtStore(const std::filesystem::path& folder);
/// Reads the files of the OCDBT store in a folder.
ocdbt::ReadBytes ocdbtFilesIn(std::filesystem::path folder);

/// The values under a folder, by key: its files, or the entries of the OCDBT store that it is.
class Store {
public:
    Store(std::filesystem::path folder, const Job& job);

    /// False for another folder, and once the folder's OCDBT store has been written to.
    bool describes(const std::filesystem::path& folder) const;
    /// Null if there is no such key.
    ByteSourcePtr open(const std::string& key) const;
    /// Nothing for plain files.
    const std::optional<ocdbt::Contents>& ocdbtContents() const { return contents_; }

private:
    std::filesystem::path folder_;
    FileStamp manifest_;
    std::optional<ocdbt::Contents> contents_;
};

}  // namespace shardscope::zarr
