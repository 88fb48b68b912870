#pragma once

#include "model/analysis/peak/flame.h"
#include "widgets/views/peak/peak_style.h"

namespace shardscope {

/// Ends each level of a flame graph's branch, as in the folded stacks of profilers.
constexpr std::string_view flameSeparator = ";";

/// A moment's live bytes as a flame graph that hangs from the top, in the colours of the chart's bands. `branch` names
/// the part to fill the width with; one that does not exist gives the deepest part of it that does.
FigurePtr flameFigure(StackedBytesPtr stacked, Moment moment, FlameKind kind, const std::string& branch);

/// The branch one level up; empty for the top.
std::string parentFlameBranch(const std::string& branch);

}  // namespace shardscope
