#include "app/cli/console.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "model/core/text.h"

namespace shardscope::cli {

Json knownOrNull(int64_t value) {
    return value < 0 ? Json() : Json(value);
}

void printJson(const Json& json) {
    fmt::print("{}\n", json.dump(-1, ' ', false, Json::error_handler_t::replace));
}

void printLine(std::string_view text) {
    fmt::print("{}\n", printable(text));
}

void printTable(const Table& table) {
    fmt::print("{}", plainText(table));
}

void warn(const std::vector<std::string>& warnings) {
    for (const std::string& warning : warnings) fmt::print(stderr, "shardscope: warning: {}\n", printable(warning));
}

}  // namespace shardscope::cli
