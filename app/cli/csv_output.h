#pragma once

#include "model/core/error.h"
#include "model/core/table.h"

namespace shardscope::cli {

inline void requireOneFormat(bool json, bool csv) {
    if (json && csv) fail("give either --json or --csv, not both");
}

inline void printCsv(const Table& table) {
    fmt::print("{}", csvText(table));
}

}  // namespace shardscope::cli
