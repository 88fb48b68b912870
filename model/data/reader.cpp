#include "model/data/reader.h"

#include <fmt/format.h>

#include <stdexcept>

namespace shardscope {

const Location& locationOf(const Call& call) {
    return std::visit(
        []<typename OneCall>(const OneCall& one) -> const Location& {
            if constexpr (std::is_same_v<OneCall, ReadBlock>) {
                return one.buffer.location;
            } else if constexpr (std::is_same_v<OneCall, TallyValues>) {
                return one.buffers.at(0).location;
            } else {
                return one.at;
            }
        },
        call);
}

void refuseCall(const Call& call) {
    throw std::logic_error(fmt::format("the reader of '{}' has no call {}", locationOf(call).format, call.index()));
}

std::vector<ValueTally> tallyByBlocks(const TallyValues& call, Reader& reader, const Job& job) {
    const auto read = [&](const Buffer& buffer, const Box& region, const Job& step) {
        return reader.ask(ReadBlock{buffer, call.dtype, region}, step);
    };
    return tallyByBlocks(call.buffers, call.withChecksums, read, job);
}

}  // namespace shardscope
