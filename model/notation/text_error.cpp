#include "model/notation/text_error.h"

#include <algorithm>

#include "model/core/text.h"

namespace shardscope {

std::string placeText(std::string_view text, size_t offset) {
    const std::string_view before = text.substr(0, offset);
    const std::string_view line = before.substr(before.rfind('\n') + 1);
    const auto column = 1 + characterCount(line);
    const auto lineNumber = 1 + std::ranges::count(before, '\n');
    const bool oneLine = lineNumber == 1 && text.find('\n') >= text.find_last_not_of(" \t\r\n");
    return oneLine ? fmt::format("column {}", column) : fmt::format("line {}, column {}", lineNumber, column);
}

std::string faultText(const TextError& error, std::string_view fieldName, std::string_view text) {
    return fmt::format("{}{}: {}", fieldName, text.empty() ? "" : ", " + placeText(text, error.offset), error.what());
}

}  // namespace shardscope
