#include <cstdlib>

#include "model/core/error.h"
#include "model/io/ocdbt/envelope.h"
#include "model/io/ocdbt/ocdbt.h"

namespace {

using namespace shardscope;

std::string littleEndian(uint64_t value, int width) {
    std::string bytes;
    for (int n = 0; n < width; ++n) bytes += static_cast<char>(value >> (8 * n));
    return bytes;
}

/// No mutation would get past the checksum, so the input has bare bodies, and they are wrapped here.
std::string wrapped(std::string_view magic, char compression, std::string_view body) {
    std::string envelope = std::string(magic) + littleEndian(body.size() + 18, 8) + '\0' + compression;
    envelope += body;
    return envelope + littleEndian(ocdbt::crc32c(envelope), 4);
}

}  // namespace

/// The input is what the reads of a store give, in turn: each a form (0 a plain body, 1 a compressed one, else bytes as
/// they are), a length of two bytes, and its bytes.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    ocdbt::Cursor input({reinterpret_cast<const char*>(data), size});
    const auto read = [&](const std::string& /*name*/, std::optional<Range> range) {
        if (range && (range->start < 0 || range->size() < 0)) std::abort();
        const uint64_t form = input.littleEndian(1);
        const uint64_t length = input.littleEndian(2);
        const std::string_view body = input.bytes(std::min<uint64_t>(length, input.rest().size()));
        if (form > 1) return std::string(body);
        return wrapped(range ? ocdbt::nodeMagic : ocdbt::manifestMagic, static_cast<char>(form), body);
    };
    const std::vector<std::string> keys{"", "layer.0/.zarray", "layer.10/.zarray", "layer.43/.zarray", "layer.9", "z"};
    try {
        for (const auto& [key, value] : ocdbt::lookUp(read, keys)) {
            if (std::ranges::count(keys, key) != 1) std::abort();
        }
    } catch (const Error&) {
        // A refusal is a right answer.
    }
    input = ocdbt::Cursor({reinterpret_cast<const char*>(data), size});
    try {
        const ocdbt::Contents contents(read, {});
        for (const std::string& key : contents.keysEndingIn("")) {
            if (!contents.find(key)) std::abort();
        }
    } catch (const Error&) {
        // Here too.
    }
    return 0;
}
