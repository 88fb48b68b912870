#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "model/core/table.h"

namespace shardscope::cli {

using Json = nlohmann::ordered_json;

/// Null for the negative number that stands for unknown.
Json knownOrNull(int64_t value);

/// Null for the empty text that stands for none.
Json textOrNull(std::string_view text);

void requireOneFormat(bool json, bool csv);
void printCsv(const Table& table);
void printJson(const Json& json);
void printLine(std::string_view text = {});
void printTable(const Table& table);
/// Under its heading, if any, and followed by an empty line; nothing for a table without rows.
void printSection(const Table& table, std::string_view heading = {});
/// To standard error.
void warn(const std::vector<std::string>& warnings);

}  // namespace shardscope::cli
