#include "model/io/input/byte_source.h"

#include "model/core/limits.h"

namespace shardscope {
namespace {

class MemoryBytes : public ByteSource {
public:
    explicit MemoryBytes(std::string bytes) : bytes_(std::move(bytes)) {}

    int64_t size() const override { return std::ssize(bytes_); }
    int64_t heldBytes() const override { return size(); }

private:
    void fetch(int64_t offset, int64_t length, char* into, const Job& /*job*/) override {
        bytes_.copy(into, length, offset);
    }

    std::string bytes_;
};

class PartOfBytes : public ByteSource {
public:
    PartOfBytes(ByteSourcePtr whole, Range range) : whole_(std::move(whole)), range_(range) {}

    int64_t size() const override { return range_.size(); }
    int64_t heldBytes() const override { return whole_->heldBytes(); }

private:
    void fetch(int64_t offset, int64_t length, char* into, const Job& job) override {
        whole_->readInto(range_.start + offset, length, into, job);
    }

    ByteSourcePtr whole_;
    Range range_;
};

}  // namespace

void ByteSource::requireRange(int64_t offset, int64_t length) const {
    if (offset < 0 || length < 0 || length > size() - offset) {
        fail("it is cut short: {} bytes at offset {} are wanted, and it has {}", length, offset, size());
    }
}

void ByteSource::readInto(int64_t offset, int64_t length, void* into, const Job& job) {
    requireRange(offset, length);
    if (length > 0) fetch(offset, length, static_cast<char*>(into), job);
}

std::string ByteSource::read(int64_t offset, int64_t length, const Job& job) {
    requireRange(offset, length);
    limits::require(length, limits::messageBytes, "bytes");
    std::string bytes(static_cast<size_t>(length), '\0');
    readInto(offset, length, bytes.data(), job);
    return bytes;
}

ByteSourcePtr bytesInMemory(std::string bytes) {
    return std::make_shared<MemoryBytes>(std::move(bytes));
}

ByteSourcePtr partOf(ByteSourcePtr whole, Range range) {
    whole->requireRange(range.start, range.size());
    return std::make_shared<PartOfBytes>(std::move(whole), range);
}

}  // namespace shardscope
