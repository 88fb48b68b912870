#pragma once

#include "model/data/measured_capture.h"

namespace shardscope {

/// Arrays of one shape whose paths differ in one number alone, as the same weight does from layer to layer.
struct SiblingSet {
    size_t number = 0;  ///< Which of the numbers in their paths that is, counted from 0.
    std::vector<ArrayRow> rows;
};

/// The sets of two or more siblings, for the paths of which not all numberings are cut alike. An array is in
/// a set for each of its numbers, the first number's first. Aliases and arrays without a sharding are in none.
std::vector<SiblingSet> mixedSiblings(const MeasuredCapture& measured);

/// Where the runs of digits in a path are, without that of a final `@3`.
std::vector<Range> numbersIn(std::string_view path);

}  // namespace shardscope
