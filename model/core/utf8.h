#pragma once

#include <string>
#include <string_view>

namespace shardscope {

/// The length of the UTF-8 character that `text` begins with; 0 if it begins with none.
size_t utf8Length(std::string_view text);

/// Bytes that are not UTF-8 are taken as Latin-1, which is what old writers mostly meant.
std::string asUtf8(std::string_view text);

}  // namespace shardscope
