#pragma once

#include <string>
#include <string_view>

namespace shardscope {

/// Python writes numbers that are not finite as bare words, which JSON lacks; they become "nan", "inf" and "-inf".
/// Refuses nesting past the limit, whether or not the text is valid, since copying or printing parsed JSON recurses.
std::string strictJson(std::string_view text);

}  // namespace shardscope
