#include "model/data/value_tally.h"

#include <array>
#include <cmath>
#include <cstring>

#include "model/core/blocks.h"

namespace shardscope {
namespace {

/// Counts the numbers whose bits under `mask` are `pattern`, without decoding them.
template <typename Bits>
int64_t countPattern(std::span<const uint8_t> bytes, Bits mask, Bits pattern) {
    // A fixed inner length lets the compiler use vector instructions at -O2.
    constexpr size_t lanes = 128;
    const auto matches = [&](const uint8_t* at) -> Bits {
        Bits number = 0;
        std::memcpy(&number, at, sizeof number);
        return (number & mask) == pattern ? 1 : 0;
    };
    int64_t count = 0;
    for (; bytes.size() >= lanes * sizeof(Bits); bytes = bytes.subspan(lanes * sizeof(Bits))) {
        Bits found = 0;
        for (size_t lane = 0; lane < lanes; ++lane) found += matches(bytes.data() + lane * sizeof(Bits));
        count += static_cast<int64_t>(found);
    }
    for (; bytes.size() >= sizeof(Bits); bytes = bytes.subspan(sizeof(Bits))) count += matches(bytes.data());
    return count;
}

template <typename Bits>
int64_t countAllSet(std::span<const uint8_t> bytes, Bits mask) {
    return countPattern(bytes, mask, mask);
}

template <typename Real>
int64_t countNonfinitePairs(std::span<const uint8_t> bytes) {
    int64_t count = 0;
    for (std::array<Real, 2> parts{}; bytes.size() >= sizeof parts; bytes = bytes.subspan(sizeof parts)) {
        std::memcpy(parts.data(), bytes.data(), sizeof parts);
        count += std::isfinite(parts[0]) && std::isfinite(parts[1]) ? 0 : 1;
    }
    return count;
}

int64_t countNonfinite(const RawBlock& block) {
    const std::string& type = block.dtype.name;
    if (type == "bfloat16") return countAllSet<uint16_t>(block.bytes, 0x7F80);
    if (type == "float16") return countAllSet<uint16_t>(block.bytes, 0x7C00);
    if (type == "float32") return countAllSet<uint32_t>(block.bytes, 0x7F80'0000);
    if (type == "float64") return countAllSet<uint64_t>(block.bytes, 0x7FF0'0000'0000'0000);
    if (type == "complex64") return countNonfinitePairs<float>(block.bytes);
    if (type == "complex128") return countNonfinitePairs<double>(block.bytes);
    if (type == "float8_e3m4") return countAllSet<uint8_t>(block.bytes, 0x70);
    if (type == "float8_e4m3") return countAllSet<uint8_t>(block.bytes, 0x78);
    if (type == "float8_e5m2") return countAllSet<uint8_t>(block.bytes, 0x7C);
    if (type == "float8_e4m3fn") return countAllSet<uint8_t>(block.bytes, 0x7F);
    if (type == "float8_e8m0fnu") return countAllSet<uint8_t>(block.bytes, 0xFF);
    if (type.ends_with("fnuz")) return countPattern<uint8_t>(block.bytes, 0xFF, 0x80);
    // Integers, and the floats narrower than a byte, are always finite.
    return 0;
}

}  // namespace

void ValueTally::add(const RawBlock& block, bool withChecksum) {
    nonfinite += countNonfinite(block);
    if (!withChecksum) return;
    const std::string_view bytes(reinterpret_cast<const char*>(block.bytes.data()), block.bytes.size());
    checksum = checksum * 1'000'003 + std::hash<std::string_view>()(bytes);
}

std::vector<ValueTally> tallyByBlocks(std::span<const Buffer> buffers, bool withChecksums, const ReadRegion& read,
                                      const Job& job) {
    double total = 0;
    double done = 0;
    for (const Buffer& buffer : buffers) total += static_cast<double>(volume(buffer.box));
    const Job step{job.stop, [&](double /*ofBlock*/) { job.report(done / total); }};
    std::vector<ValueTally> tallies;
    for (const Buffer& buffer : buffers) {
        ValueTally& tally = tallies.emplace_back();
        forEachBlockOf(buffer.box, step, [&](const Box& block) {
            tally.add(read(buffer, block, step), withChecksums);
            done += static_cast<double>(volume(block));
        });
    }
    return tallies;
}

std::vector<ValueTally> tallyValues(const Source& source, const Array& array, std::span<const Buffer> buffers,
                                    bool withChecksums, const Job& job) {
    if (const auto* tallying = dynamic_cast<const TallyingSource*>(&source))
        return tallying->tally(array, buffers, withChecksums, job);
    const auto read = [&](const Buffer& buffer, const Box& region, const Job& step) {
        return source.read(array, buffer, region, step);
    };
    return tallyByBlocks(buffers, withChecksums, read, job);
}

}  // namespace shardscope
