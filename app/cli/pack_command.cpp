#include "model/io/write/pack.h"

#include <fmt/format.h>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/inputs.h"
#include "model/core/wording.h"
#include "model/io/write/function_map.h"

namespace shardscope::cli {
namespace {

struct ConversionOptions {
    Inputs inputs;
    std::string output;
    bool noValues = false;
};

int packSource(const ConversionOptions& options) {
    const Bindings bindings = options.inputs.sizes();
    const SourcePtr source = options.inputs.open();
    warn(pack(*source, options.output, bindings, {}, options.noValues ? PackedValues::LeftOut : PackedValues::Kept));
    const RunInfo& runInfo = withEveryFileListed(*source).runInfo();
    printLine(fmt::format("Wrote {}: {}, {}, {}", options.output, countText(std::ssize(runInfo.captures), "capture"),
                          countText(std::ssize(runInfo.logs), "memory log"),
                          bytesText(static_cast<int64_t>(std::filesystem::file_size(options.output)))));
    return 0;
}

int writeFunctions(const ConversionOptions& options) {
    Table table{.header = {"Method", "Size"}};
    for (const WrittenFunction& function : writeFunctionMap(*options.inputs.open(), options.output)) {
        table.rows.push_back({function.key, Bytes{function.bytes}});
    }
    printTable(table);
    printLine(fmt::format("Wrote {} to {}", countText(std::ssize(table.rows), "function"), options.output));
    return 0;
}

}  // namespace

Command packCommand() {
    const auto options = std::make_shared<ConversionOptions>();
    return {"pack",
            "Write whatever opens as one snapshot",
            {"runs/a -o a.h5", "checkpoints -o checkpoints.h5", "exported --bind b=32 -o exported.h5"},
            {options->inputs.pathsFlag(),
             options->inputs.bindFlag(),
             {"--no-values", "Leave the arrays' values out", &options->noValues},
             {"-o,--output", "The snapshot to write", &options->output, true}},
            [options] { return packSource(*options); }};
}

Command functionsCommand() {
    const auto options = std::make_shared<ConversionOptions>();
    return {"functions",
            "Write exported JAX functions as an apply-function map",
            {"exported.h5 -o exported"},
            {{"PATH", "A snapshot that holds exported functions, or such a map", &options->inputs.paths, true},
             {"-o,--output", "The folder to make; it must not exist", &options->output, true}},
            [options] { return writeFunctions(*options); }};
}

}  // namespace shardscope::cli
