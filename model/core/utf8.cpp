#include "model/core/utf8.h"

#include <algorithm>
#include <array>
#include <bit>

namespace shardscope {

size_t utf8Length(std::string_view text) {
    const auto byte = [&](size_t n) { return n < text.size() ? static_cast<unsigned char>(text[n]) : 0; };
    const auto length = static_cast<size_t>(std::countl_one(static_cast<unsigned char>(byte(0))));
    if (length == 0) return 1;
    if (length == 1 || length > 4) return 0;
    int code = byte(0) & (0x7f >> length);
    for (size_t n = 1; n < length; ++n) {
        if ((byte(n) & 0xc0) != 0x80) return 0;
        code = code << 6 | (byte(n) & 0x3f);
    }
    const int least = std::array{0x80, 0x800, 0x10000}.at(length - 2);
    return code >= least && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? length : 0;
}

std::string asUtf8(std::string_view text) {
    std::string valid;
    while (!text.empty()) {
        const size_t length = utf8Length(text);
        const auto byte = static_cast<unsigned char>(text.front());
        valid += text.substr(0, length);
        if (length == 0) valid += {static_cast<char>(0xc0 | byte >> 6), static_cast<char>(0x80 | (byte & 0x3f))};
        text.remove_prefix(std::max<size_t>(length, 1));
    }
    return valid;
}

}  // namespace shardscope
