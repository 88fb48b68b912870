#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "model/core/table.h"

namespace shardscope::cli {

using Json = nlohmann::ordered_json;

/// Null for the negative number that stands for unknown.
Json knownOrNull(int64_t value);

void printJson(const Json& json);
void printLine(std::string_view text = {});
void printTable(const Table& table);
/// To standard error.
void warn(const std::vector<std::string>& warnings);

}  // namespace shardscope::cli
