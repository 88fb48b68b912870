#include "model/core/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <charconv>
#include <locale>

namespace shardscope {
namespace {

using Utf8 = boost::locale::utf::utf_traits<char>;

struct Character {
    std::string_view bytes;
    uint32_t code = 0;  ///< The byte itself where it begins no valid character.
    bool isValid = true;
};

Character takeCharacter(std::string_view& text) {
    const char* end = text.data();
    const uint32_t code = Utf8::decode(end, text.data() + text.size());
    const Character character = boost::locale::utf::is_valid_codepoint(code)
                                    ? Character{{text.data(), end}, code}
                                    : Character{text.substr(0, 1), static_cast<unsigned char>(text.front()), false};
    text.remove_prefix(character.bytes.size());
    return character;
}

/// Unicode's marks, embeddings, overrides and isolates of direction, and its line and paragraph separators.
bool reordersText(uint32_t code) {
    return code == 0x061C || code == 0x200E || code == 0x200F || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

std::string lowerCase(std::string_view text) {
    static const auto& ascii = std::use_facet<std::ctype<char>>(std::locale::classic());
    std::string lower(text);
    ascii.tolower(lower.data(), lower.data() + lower.size());
    return lower;
}

std::optional<int64_t> parseInteger(std::string_view text) {
    int64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

size_t characterCount(std::string_view utf8) {
    return std::ranges::count_if(utf8, Utf8::is_lead);
}

std::string shortened(std::string_view utf8, size_t mostBytes) {
    if (utf8.size() <= mostBytes) return std::string(utf8);
    while (mostBytes > 0 && Utf8::is_trail(utf8[mostBytes])) --mostBytes;
    return std::string(utf8.substr(0, mostBytes)) + "…";
}

std::string shellWord(const std::string& word) {
    if (!word.empty() &&
        word.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=,./:@") ==
            std::string::npos)
        return word;
    // Specs are full of single quotes, so double ones read better, but no backslash protects a `!` within them.
    std::string quoted = "\"";
    for (const char c : word) {
        if (std::string_view("\"$`\\").find(c) != std::string_view::npos) quoted += '\\';
        quoted += c == '!' ? std::string(R"("'!'")") : std::string(1, c);
    }
    return quoted + "\"";
}

std::string asUtf8(std::string_view text) {
    std::string valid;
    while (!text.empty()) Utf8::encode(takeCharacter(text).code, std::back_inserter(valid));
    return valid;
}

std::string printable(std::string_view text) {
    std::string shown;
    shown.reserve(text.size());
    while (!text.empty()) {
        const auto [bytes, code, isValid] = takeCharacter(text);
        if (!isValid || code < 0x20 || code == 0x7F) {
            shown += fmt::format("\\x{:02x}", code);
        } else if ((code >= 0x80 && code < 0xA0) || reordersText(code)) {
            shown += fmt::format("\\u{:04x}", code);
        } else {
            shown += bytes;
        }
    }
    return shown;
}

}  // namespace shardscope
