#include "model/analysis/param_groups.h"

#include <array>
#include <nlohmann/json.hpp>

#include "model/core/limits.h"

namespace shardscope {
namespace {

using OrderedJson = nlohmann::ordered_json;

/// The length of the string literal at the start of `text`.
size_t literalLength(std::string_view text) {
    size_t end = 1;
    while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
    return std::min(end + 1, text.size());
}

/// Python writes numbers that are not finite as bare words, which JSON lacks. This also bounds the nesting.
std::string withNonfiniteQuoted(std::string_view text) {
    using Spelling = std::pair<std::string_view, std::string_view>;
    constexpr std::array<Spelling, 3> words{
        {{"NaN", R"("nan")"}, {"Infinity", R"("inf")"}, {"-Infinity", R"("-inf")"}}};
    std::string quoted;
    int64_t depth = 0;
    while (!text.empty()) {
        depth += std::ranges::count("[{", text.front()) - std::ranges::count("]}", text.front());
        limits::require(depth, limits::jsonDepth, "levels of JSON");
        const auto* word =
            std::ranges::find_if(words, [&](const Spelling& one) { return text.starts_with(one.first); });
        const size_t length = word != words.end() ? word->first.size() : text.front() == '"' ? literalLength(text) : 1;
        quoted += word != words.end() ? word->second : text.substr(0, length);
        text.remove_prefix(length);
    }
    return quoted;
}

ParameterGroup parseGroup(const OrderedJson& object) {
    if (!object.is_object()) fail("a group is not a JSON object");
    const auto params = object.find("params");
    if (params == object.end() || !params->is_array()) fail("a group has no list 'params'");
    ParameterGroup group;
    for (const OrderedJson& path : *params) {
        if (!path.is_string()) fail("'params' holds a {}, not an array's path", path.type_name());
        group.parameters.push_back({path.get<std::string>()});
    }
    for (const auto& item : object.items()) {
        if (item.key() != "params") group.settings.push_back({item.key(), item.value().dump()});
    }
    return group;
}

}  // namespace

std::vector<ParameterGroup> parseParamGroups(std::string_view json) {
    if (json.empty()) return {};
    const OrderedJson list = OrderedJson::parse(withNonfiniteQuoted(json), nullptr, false);
    if (!list.is_array()) fail("it is not a JSON list");
    std::vector<ParameterGroup> groups;
    for (const OrderedJson& object : list) groups.push_back(parseGroup(object));
    return groups;
}

}  // namespace shardscope
