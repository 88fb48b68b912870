#pragma once

#include "app/cli/command.h"
#include "model/loading/open.h"

namespace shardscope::cli {

/// The reader that the commands and the window share. Until main() sets it, as in a test, it reads in this process.
ReaderPtr programReader();
void setProgramReader(ReaderPtr reader);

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
