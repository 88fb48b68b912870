#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "app/cli/inputs.h"
#include "app/cli/value_listing.h"
#include "model/analysis/lookup/pooling.h"
#include "model/analysis/lookup/reads.h"
#include "model/analysis/lookup/summed_bags.h"
#include "model/core/limits.h"
#include "model/core/wording.h"
#include "model/io/write/onnx_export.h"

namespace shardscope::cli {
namespace {

struct LookupOptions {
    Inputs inputs;
    std::string name;
    std::string onnx;
    std::string sum = "none";
    int64_t bag = -1;
    int64_t hot = 10;
    bool json = false;
    bool csv = false;
};

/// All the bags of a lookup, or the chosen one, worked out.
struct LookupAnswer {
    LookupAnswer(const Source& from, const MeasuredCapture& measured, const Bags& checked, const LookupOptions& options)
        : source(from),
          bags(checked),
          isSum(options.sum != "none"),
          table(measured.arrays()[bags.table]),
          which(options.bag < 0 ? Range{0, static_cast<int64_t>(bags.count())}
                                : Range{options.bag, checkedAdd(options.bag, 1)}),
          reads(options.bag < 0 ? Reads(bags) : Reads(bags, static_cast<size_t>(options.bag))),
          hot(reads.hottest(static_cast<size_t>(options.hot))) {
        if (!table.sharding) return;
        layout.emplace(*table.sharding, table.shape);
        load = readLoad(reads, *layout);
    }

    /// Nothing for a sum of calls, and where none of the table's values was recorded.
    std::optional<Values> output(Range some) const {
        if (isSum) return std::nullopt;
        const ValueReader reader(source, table);
        if (reader.buffers().empty()) return std::nullopt;
        limits::require(checkedMultiply(some.size(), std::max<int64_t>(bags.width, 1)), limits::printedValues,
                        "values of output (choose one bag with --bag)");
        return pooledOutput(bags, some, reader);
    }

    const Source& source;
    const Bags& bags;
    bool isSum;
    const Array& table;
    Range which;
    Reads reads;
    std::vector<RowReads> hot;
    std::optional<Layout> layout;
    ReadLoad load;
};

Json lookupJson(const LookupAnswer& answer) {
    Json json = Json::object();
    json["name"] = answer.bags.lookup.name;
    json["table"] = answer.table.path;
    json["mode"] = modeName(answer.bags.lookup.mode);
    json["bags"] = answer.which.size();
    json["rows_read"] = answer.reads.total();
    json["distinct_rows"] = answer.reads.distinctRows();
    json["padding"] = answer.reads.padding();
    json["imbalance"] = answer.load.imbalance ? Json(*answer.load.imbalance) : Json();
    json["devices"] = answer.layout ? recordsJson(readLoadRecords(answer.load, answer.reads)) : Json();
    json["hot_rows"] = recordsJson(rowReadsRecords(answer.hot, answer.reads, nullptr));
    const std::optional<Values> output = answer.output(answer.which);
    Json& rows = json["output"] = output ? Json::array() : Json();
    for (int64_t bag = 0; output && bag < answer.which.size(); ++bag) {
        rows.push_back(valuesJson(*output, {bag * answer.bags.width, (bag + 1) * answer.bags.width}));
    }
    return json;
}

void printOutput(const LookupAnswer& answer) {
    constexpr int64_t mostValues = 128;
    const int64_t width = answer.bags.width;
    const int64_t shown = std::min(answer.which.size(), std::max<int64_t>(mostValues / std::max<int64_t>(width, 8), 1));
    const std::optional<Values> output = answer.output({answer.which.start, answer.which.start + shown});
    if (!output) return printLine("The table's values were not recorded, so there is no output.");
    if (output->size() == 0) return printLine("The output is empty.");
    const bool isOne = answer.which.size() == 1;
    printLine(shown < answer.which.size() ? fmt::format("Output of the first {}", countText(shown, "bag")) : "Output");
    printTable(valuesTable(*output, isOne ? Shape{width} : Shape{shown, width}, answer.table.dtype));
}

void printLookup(const LookupAnswer& answer, bool oneBag) {
    const Lookup& lookup = answer.bags.lookup;
    const Reads& reads = answer.reads;
    printLine(fmt::format("{}: {} over {} {}, {}", lookup.name, modeName(lookup.mode), lookup.table,
                          answer.table.typeLabel(),
                          answer.layout ? tableSplitText(*answer.layout) : "of unspecified sharding"));
    printLine(fmt::format("{}: {} of {}{}",
                          oneBag ? fmt::format("Bag {}", answer.which.start) : countText(answer.which.size(), "bag"),
                          countText(reads.total(), "read"), countText(reads.distinctRows(), "distinct row"),
                          reads.padding() > 0 ? fmt::format(", and {} of padding", countText(reads.padding())) : ""));
    if (answer.load.busiest && answer.load.imbalance) {
        printLine(fmt::format("The busiest device, {}, serves {:.2f} times the mean", *answer.load.busiest,
                              *answer.load.imbalance));
    }
    printLine();
    printSection(readLoadTable(answer.load, reads));
    printSection(rowReadsTable(answer.hot, reads, answer.layout ? &*answer.layout : nullptr));
    if (!answer.isSum) printOutput(answer);
}

SumOver sumOverOf(const LookupOptions& options) {
    if (options.sum == "none") return SumOver::Nothing;
    if (options.sum != "ranks" && options.sum != "steps")
        fail("--sum: '{}' is none of: none; ranks; steps", options.sum);
    if (options.bag >= 0 || !options.onnx.empty()) fail("--sum: a sum of calls has no single bags and no ONNX form");
    return options.sum == "ranks" ? SumOver::Ranks : SumOver::Steps;
}

int showLookup(const LookupOptions& options) {
    const SumOver over = sumOverOf(options);
    requireOneFormat(options.json, options.csv);
    if (options.bag < -1) fail("--bag: {} is negative", options.bag);
    if (options.hot < 0) fail("--hot: {} is negative", options.hot);
    const SourcePtr source = options.inputs.open();
    const MeasuredCapturePtr measured = options.inputs.load(*source);
    const Lookup lookup =
        within(options.inputs.paths.front(), [&] { return requireLookup(measured->capture(), options.name); });
    if (!options.onnx.empty()) {
        warn(exportLookupToOnnx(*source, *measured, lookup, options.onnx));
        if (!options.json && !options.csv) {
            printLine("Wrote " + options.onnx);
            return 0;
        }
    }
    const SummedBags sum = sumBags(*source, *measured, lookup, over);
    const LookupAnswer answer(*source, *measured, sum.bags, options);
    if (options.json) {
        Json json = lookupJson(answer);
        json["calls"] = sum.calls;
        json["calls_left_out"] = sum.repeats + sum.onOtherTables;
        printJson(json);
    } else if (options.csv) {
        printCsv(readLoadTable(answer.load, answer.reads));
    } else {
        const int64_t otherRanks = otherRanksOf(measured->capture(), lookup);
        if (answer.isSum) printLine(sumText(sum));
        if (!answer.isSum && otherRanks > 0) printLine(otherRanksText(otherRanks) + " --sum ranks adds them up.");
        printLookup(answer, options.bag >= 0);
    }
    return 0;
}

}  // namespace

Command lookupCommand() {
    const auto options = std::make_shared<LookupOptions>();
    return {"lookup",
            "Show which rows and devices an embedding bag reads, and its output",
            {"runs/a --name clicks", "runs/a --name clicks --bag 3 --json", "runs/a --name clicks --onnx clicks.onnx"},
            options->inputs.flags({
                {"--name", "The lookup's name; not needed where there is only one", &options->name},
                {"--bag", "Only this bag, counted from 0; -1 is all", &options->bag},
                {"--sum", "ranks adds up this call of every process, and steps every call on its table", &options->sum},
                {"--hot", "How many of the most read rows to list", &options->hot},
                {"--onnx", "Write the lookup as an ONNX model, with the table and its sharding", &options->onnx},
                {"--json", "Print JSON", &options->json},
                {"--csv", "Print the rows read per device as CSV", &options->csv},
            }),
            [options] { return showLookup(*options); }};
}

}  // namespace shardscope::cli
