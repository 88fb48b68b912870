#include "model/hdf5/json_text.h"

#include <nlohmann/json.hpp>

#include "model/core/limits.h"

namespace shardscope::h5 {

// Counted here and not by the parser, which stops at the NaN and Infinity that Python writes.
void requireShallowJson(std::string_view text) {
    int64_t depth = 0;
    bool quoted = false;
    for (size_t n = 0; n < text.size(); ++n) {
        if (text[n] == '"') quoted = !quoted;
        if (quoted) {
            if (text[n] == '\\') ++n;
        } else if (text[n] == '[' || text[n] == '{') {
            limits::require(++depth, limits::jsonDepth, "levels of JSON");
        } else if (text[n] == ']' || text[n] == '}') {
            --depth;
        }
    }
}

nlohmann::ordered_json readJson(const Data& attribute) {
    const std::string text = attribute.text();
    within(attribute.place(), [&] { requireShallowJson(text); });
    auto json = nlohmann::ordered_json::parse(text, nullptr, false);
    if (json.is_discarded()) attribute.refuse("it is not JSON: {:.60}", text);
    return json;
}

}  // namespace shardscope::h5
