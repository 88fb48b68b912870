#include "model/core/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "model/core/text.h"
#include "model/core/wording.h"

namespace shardscope {
namespace {

/// A longer cell pushes the rest of its own row aside, instead of padding every other row.
constexpr size_t widestColumn = 120;

/// `-1.5e-09` or `-inf`, which no spreadsheet can take for a command.
bool isNegativeNumber(std::string_view text) {
    if (!text.starts_with('-')) return false;
    if (text == "-inf" || text == "-nan") return true;
    // libc++ before version 20 has no std::from_chars for floating point.
    std::istringstream stream{std::string(text)};
    stream.imbue(std::locale::classic());
    double number = 0;
    return stream >> number && stream.eof();
}

std::string csvField(std::string_view text) {
    if (isNegativeNumber(text)) return std::string(text);
    const size_t first = text.find_first_not_of(' ');
    const bool formula =
        first != std::string_view::npos && std::string_view("=+-@\t\r").find(text[first]) != std::string_view::npos;
    if (!formula && text.find_first_of(",;\"\n\r\t") == std::string_view::npos) return std::string(text);
    std::string field = formula ? "\"'" : "\"";
    for (const char c : text) field.append(c == '"' ? 2 : 1, c);
    return field + '"';
}

std::string csvCell(const Table::Cell& cell) {
    if (const auto* text = std::get_if<std::string>(&cell)) return csvField(*text);
    if (const auto* number = std::get_if<int64_t>(&cell)) return std::to_string(*number);
    if (const auto* bytes = std::get_if<Bytes>(&cell)) return std::to_string(bytes->count);
    return {};
}

}  // namespace

Table::Cell bytesCell(int64_t bytes) {
    return bytes < 0 ? Table::Cell() : Table::Cell(Bytes{bytes});
}

std::string cellText(const Table::Cell& cell) {
    if (const auto* text = std::get_if<std::string>(&cell)) return *text;
    if (const auto* number = std::get_if<int64_t>(&cell)) return std::to_string(*number);
    if (const auto* bytes = std::get_if<Bytes>(&cell)) {
        return bytes->count < 0 ? bytesChangeText(bytes->count) : bytesText(bytes->count);
    }
    return "–";
}

bool isNumeric(const Table& table, size_t column) {
    return std::ranges::none_of(table.rows,
                                [&](const auto& row) { return std::holds_alternative<std::string>(row[column]); });
}

std::string plainText(const Table& table) {
    std::vector<std::vector<std::string>> lines{table.header};
    for (std::string& name : lines.front()) name = printable(name);
    for (const auto& row : table.rows) {
        auto& line = lines.emplace_back();
        for (const auto& cell : row) line.push_back(printable(cellText(cell)));
    }
    std::vector<size_t> widths(table.header.size());
    std::vector<bool> numeric(widths.size());
    for (size_t column = 0; column < widths.size(); ++column) {
        numeric[column] = isNumeric(table, column);
        for (const auto& line : lines) {
            const size_t width = characterCount(line[column]);
            if (width <= widestColumn) widths[column] = std::max(widths[column], width);
        }
    }
    std::string text;
    for (const auto& line : lines) {
        for (size_t column = 0; column < widths.size(); ++column) {
            const std::string padding(widths[column] - std::min(widths[column], characterCount(line[column])), ' ');
            text += numeric[column] ? padding + line[column] : line[column] + padding;
            text += "  ";
        }
        text.erase(text.find_last_not_of(' ') + 1);
        text += '\n';
    }
    return text;
}

std::string csvText(const Table& table) {
    std::string text;
    const auto addLine = [&](const auto& cells) {
        for (size_t column = 0; column < cells.size(); ++column) {
            text += (column > 0 ? "," : "") + csvCell(cells[column]);
        }
        text += "\r\n";
    };
    addLine(table.header);
    for (const auto& row : table.rows) addLine(row);
    return text;
}

}  // namespace shardscope
