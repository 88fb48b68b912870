#pragma once

#include "app/cli/command.h"
#include "model/snapshot/source.h"

namespace shardscope::cli {

/// The arguments that most commands share, and their opening. Warnings are printed as they come.
struct Inputs {
    std::vector<std::string> paths;
    std::string capture;
    std::vector<std::string> bindings;

    /// PATH…, --capture and --bind, followed by `more`.
    std::vector<Flag> flags(const std::vector<Flag>& more);
    SourcePtr open() const;
    InventoryPtr load(const Source& source) const;
};

/// `b=4`, or several with commas.
Bindings parseBindings(const std::vector<std::string>& texts);

}  // namespace shardscope::cli
