#include "app/cli/inputs.h"

#include "app/cli/console.h"
#include "model/core/error.h"
#include "model/notation/sizes.h"

namespace shardscope::cli {
namespace {

ReaderPtr& readerOfProgram() {
    static ReaderPtr reader = directReader();
    return reader;
}

}  // namespace

ReaderPtr programReader() {
    return readerOfProgram();
}

void setProgramReader(ReaderPtr reader) {
    readerOfProgram() = std::move(reader);
}

Flag Inputs::pathsFlag() {
    return {"PATH", "Files or folders of one run", &paths, true};
}

Flag Inputs::bindFlag() {
    return {"--bind", "A size for a symbol of symbolic shapes, such as b=4", &bindings};
}

std::vector<Flag> Inputs::flags(const std::vector<Flag>& more) {
    std::vector<Flag> all{
        pathsFlag(), {"--capture", "The capture's name; the last one by default", &capture}, bindFlag()};
    all.insert(all.end(), more.begin(), more.end());
    return all;
}

Bindings Inputs::sizes() const {
    return within("--bind", [&] { return parseBindings(bindings); });
}

SourcePtr Inputs::open() const {
    SourcePtr source = openSource(paths, programReader());
    warn(source->snapshot().warnings);
    return source;
}

InventoryPtr Inputs::load(const Source& source) const {
    const Bindings given = sizes();
    InventoryPtr inventory = loadCapture(source, capture, given);
    warn(inventory->capture().warnings);
    for (const auto& [symbol, size] : given) {
        if (inventory->capture().bindings.contains(symbol)) continue;
        warn({fmt::format("--bind: no shape in this capture has the symbol '{}'", symbol)});
    }
    return inventory;
}

Subject Inputs::subject() const {
    Subject subject{open()};
    subject.inventory = load(*subject.source);
    subject.timeline = overviewOf(*subject.source);
    warn(subject.timeline->warnings());
    return subject;
}

}  // namespace shardscope::cli
