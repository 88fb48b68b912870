#include "model/core/python_json.h"

#include <algorithm>
#include <array>

#include "model/core/limits.h"

namespace shardscope {
namespace {

/// The length of the string literal at the start of `text`.
size_t literalLength(std::string_view text) {
    size_t end = 1;
    while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
    return std::min(end + 1, text.size());
}

}  // namespace

std::string strictJson(std::string_view text) {
    using Spelling = std::pair<std::string_view, std::string_view>;
    constexpr std::array<Spelling, 3> words{
        {{"NaN", R"("nan")"}, {"Infinity", R"("inf")"}, {"-Infinity", R"("-inf")"}}};
    std::string strict;
    strict.reserve(text.size());
    int64_t depth = 0;
    while (!text.empty()) {
        depth += std::ranges::count("[{", text.front()) - std::ranges::count("]}", text.front());
        limits::require(depth, limits::jsonDepth, "levels of JSON");
        const auto* word =
            std::ranges::find_if(words, [&](const Spelling& one) { return text.starts_with(one.first); });
        const size_t length = word != words.end() ? word->first.size() : text.front() == '"' ? literalLength(text) : 1;
        strict += word != words.end() ? word->second : text.substr(0, length);
        text.remove_prefix(length);
    }
    return strict;
}

}  // namespace shardscope
