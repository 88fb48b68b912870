#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/data/measured_capture.h"

/// What a device holds, with the same array of like layers taken together.
namespace shardscope {

/// Arrays whose paths differ only in their numbers, and that have one role and one size on the device. A layer that
/// takes more than the others thus stays apart.
struct HoldingFold {
    std::string path;  ///< `layers.{0..31}.up`
    std::vector<ArrayRow> arrays;
    int64_t bytesEach = 0;

    int64_t bytes() const { return bytesEach * std::ssize(arrays); }
};

/// The largest first.
std::vector<HoldingFold> foldHoldings(const MeasuredCapture& measured, std::span<const Holding> holdings);

/// Folds by the levels of their paths. A chain of levels with one child each is one node.
struct HoldingTree {
    struct Node {
        std::string name;  ///< The levels that `path` has beyond its parent's.
        std::string path;
        int64_t bytes = 0;
        std::optional<size_t> fold;    ///< For a leaf, its place in `folds`.
        std::vector<size_t> children;  ///< Places in `nodes`, largest first.
    };

    std::vector<HoldingFold> folds;
    std::vector<Node> nodes;  ///< The root first, and parents before their children.
    bool isWhole = true;      ///< False where it has only a branch.
};

/// `branch` begins the paths of arrays or of folds. One that begins neither gives the whole tree.
HoldingTree holdingTree(const MeasuredCapture& measured, std::span<const Holding> holdings,
                        std::string_view branch = {});

}  // namespace shardscope
