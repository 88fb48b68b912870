#include "app/cli/console.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "model/core/error.h"
#include "model/core/text.h"

namespace shardscope::cli {

Json knownOrNull(int64_t value) {
    return value < 0 ? Json() : Json(value);
}

Json textOrNull(std::string_view text) {
    return text.empty() ? Json() : Json(text);
}

void requireOneFormat(bool json, bool csv) {
    if (json && csv) fail("give either --json or --csv, not both");
}

void printCsv(const Table& table) {
    fmt::print("{}", csvText(table));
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

void printSection(const Table& table, std::string_view heading) {
    if (table.rows.empty()) return;
    if (!heading.empty()) printLine(heading);
    printTable(table);
    printLine();
}

void warn(const std::vector<std::string>& warnings) {
    for (const std::string& warning : warnings) fmt::print(stderr, "shardscope: warning: {}\n", printable(warning));
}

}  // namespace shardscope::cli
