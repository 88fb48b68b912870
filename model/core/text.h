#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace shardscope {

/// Whether it is an ASCII digit, whatever the locale.
inline bool isDigit(char c) {
    return c >= '0' && c <= '9';
}
/// Lowers ASCII letters only, whatever the locale.
std::string lowerCase(std::string_view text);

/// Nothing unless all of the text is a decimal number that fits.
std::optional<int64_t> parseInteger(std::string_view text);

size_t characterCount(std::string_view utf8);
/// At most so many bytes of whole characters, and `…` if that is not all.
std::string shortened(std::string_view utf8, size_t mostBytes);
/// The text as one word of a shell command, quoted only if it must be.
std::string shellWord(const std::string& word);

/// Bytes that are not UTF-8 are taken as Latin-1, which is what old writers mostly meant.
std::string asUtf8(std::string_view text);
/// Makes control characters, marks of direction and bytes that are not UTF-8 visible, so that a name from a file can
/// neither drive a terminal nor reorder its line.
std::string printable(std::string_view text);

}  // namespace shardscope
