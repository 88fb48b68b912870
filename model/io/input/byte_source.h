#pragma once

#include <memory>
#include <string>

#include "model/core/geometry.h"
#include "model/core/job.h"

namespace shardscope {

/// Bytes that can be read in any order: a file, a part of one, or what one decompresses to. Errors leave the naming of
/// the file to the caller.
class ByteSource {
public:
    virtual ~ByteSource() = default;

    virtual int64_t size() const = 0;
    /// About how much memory it holds while it is being read.
    virtual int64_t heldBytes() const { return 0; }

    /// Throws unless it has these bytes.
    void requireRange(int64_t offset, int64_t length) const;
    void readInto(int64_t offset, int64_t length, void* into, const Job& job = {});
    std::string read(int64_t offset, int64_t length, const Job& job = {});

private:
    /// The range has been checked, and is not empty.
    virtual void fetch(int64_t offset, int64_t length, char* into, const Job& job) = 0;
};
using ByteSourcePtr = std::shared_ptr<ByteSource>;

ByteSourcePtr bytesInMemory(std::string bytes);
/// Throws unless `whole` has the range.
ByteSourcePtr partOf(ByteSourcePtr whole, Range range);

}  // namespace shardscope
