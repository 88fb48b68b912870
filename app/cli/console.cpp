#include "app/cli/console.h"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "model/core/error.h"
#include "model/core/text.h"
#include "model/core/wording.h"
#include "model/paths/folded_table.h"

namespace shardscope::cli {
namespace {

bool printsToTerminal() {
    return isatty(STDOUT_FILENO) != 0;
}

struct JsonOfValue {
    Json operator()(std::monostate /*unknown*/) const { return nullptr; }
    Json operator()(Bytes bytes) const { return bytes.count; }
    Json operator()(const FieldValue::Nested& records) const { return recordsJson(*records); }
    Json operator()(const FieldValue::List& items) const {
        Json list = Json::array();
        for (const FieldValue& item : items) list.push_back(fieldJson(item));
        return list;
    }
    Json operator()(const FieldValue::Object& members) const {
        Json object = Json::object();
        for (const auto& [name, value] : members) object[name] = fieldJson(value);
        return object;
    }
    template <typename Plain>
    Json operator()(const Plain& value) const {
        return value;
    }
};

}  // namespace

Json knownOrNull(int64_t value) {
    return value < 0 ? Json() : Json(value);
}

Json textOrNull(std::string_view text) {
    return text.empty() ? Json() : Json(text);
}

Json fieldJson(const FieldValue& value) {
    return std::visit(JsonOfValue(), value.data());
}

Json recordsJson(const Records& records) {
    Json list = Json::array();
    for (size_t n = 0; n < records.size(); ++n) {
        auto& entry = list.emplace_back(Json::object()).get_ref<Json::object_t&>();
        // Growing an ordered object copies all that it holds.
        entry.reserve(records.fields().size());
        for (const Field<size_t>& field : records.fields()) {
            if (field.key.empty()) continue;
            const FieldValue value = field.value(n);
            if (value.isKnown() || !field.omitUnknown) entry.emplace_back(field.key, fieldJson(value));
        }
    }
    return list;
}

void requireOneFormat(bool json, bool csv) {
    if (json && csv) fail("give either --json or --csv, not both");
}

void printCsv(const Table& table) {
    if (!printsToTerminal()) return fmt::print("{}", csvText(table));
    Table shown = table;
    for (std::string& header : shown.header) header = printable(header);
    for (auto& row : shown.rows) {
        for (Table::Cell& cell : row) {
            if (auto* text = std::get_if<std::string>(&cell)) *text = printable(*text);
        }
    }
    fmt::print("{}", csvText(shown));
}

void printJson(const Json& json) {
    // Escapes mean the same to a parser, and keep a name from reordering a terminal's line.
    const bool onlyAscii = printsToTerminal();
    fmt::print("{}\n", json.dump(-1, ' ', onlyAscii, Json::error_handler_t::replace));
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

Flag allFlag(bool* all) {
    return {"--all", "On a terminal, print every row instead of folding like layers and devices", all};
}

void printFolded(Table table, const std::vector<std::string>& naming, bool all) {
    constexpr int64_t mostUnfolded = 16;
    const int64_t rows = std::ssize(table.rows);
    if (!all && rows > mostUnfolded && printsToTerminal()) table = foldedTable(std::move(table), naming);
    printTable(table);
    if (std::ssize(table.rows) == rows) return;
    printLine(fmt::format("{} are folded into {}, with sizes for one member each; --all lists them all.",
                          countText(rows, "row"), countText(std::ssize(table.rows))));
}

void printError(std::string_view text) {
    (void)std::fputs(fmt::format("shardscope: {}\n", printable(text)).c_str(), stderr);
}

Job progressJob(std::string title) {
    if (isatty(STDERR_FILENO) == 0) return {};
    return {{}, [title = std::move(title), shown = std::make_shared<std::atomic<int>>(-1)](double fraction) {
                const int percent = static_cast<int>(fraction * 100);
                if (*shown == 100 || shown->exchange(percent) == percent) return;
                const std::string line = percent >= 100 ? "\r\x1b[K" : fmt::format("\r{}: {}%", title, percent);
                (void)std::fputs(line.c_str(), stderr);
            }};
}

void warn(const std::vector<std::string>& warnings) {
    for (const std::string& warning : warnings) printError("warning: " + warning);
}

}  // namespace shardscope::cli
