#include <cmath>
#include <future>
#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "app/cli/inputs.h"
#include "app/cli/listing.h"
#include "model/analysis/checks/findings.h"
#include "model/analysis/checks/previous_capture.h"
#include "model/analysis/plan/expectations.h"
#include "model/core/error.h"
#include "model/core/wording.h"
#include "model/data/checkpoint_facts.h"
#include "model/notation/chips.h"

namespace shardscope::cli {
namespace {

struct CheckOptions {
    Inputs inputs;
    std::string failOn = "error";
    double replicatedMib = static_cast<double>(Thresholds().replicatedBytes) / mebibyte;
    double imbalanceRatio = Thresholds().imbalanceRatio;
    double imbalanceMib = static_cast<double>(Thresholds().imbalanceBytes) / mebibyte;
    double growthMib = static_cast<double>(Thresholds().growthBytes) / mebibyte;
    double nearLimitPercent = Thresholds().nearLimitShare * 100;
    std::string limit;
    std::vector<std::string> expectations;
    bool allValues = false;
    bool json = false;
    bool csv = false;
};

double atLeast(double least, double value, std::string_view flag) {
    if (std::isnan(value) || value < least) fail("{}: {} is not {} or more", flag, value, least);
    return value;
}

Thresholds thresholdsOf(const CheckOptions& options) {
    const auto bytes = [](double mib, std::string_view flag) {
        return static_cast<int64_t>(std::min(std::ceil(atLeast(0, mib, flag) * mebibyte), 0x1p62));
    };
    return {bytes(options.replicatedMib, "--replicated-mib"),
            atLeast(1, options.imbalanceRatio, "--imbalance-ratio"),
            bytes(options.imbalanceMib, "--imbalance-mib"),
            bytes(options.growthMib, "--growth-mib"),
            atLeast(0, options.nearLimitPercent, "--near-limit-percent") / 100,
            options.limit.empty() ? -1 : within("--limit", [&] { return parseMemoryLimit(options.limit); })};
}

/// Scripts get every array and device in `findings`; `groups` is the folded list that people see.
Json findingsJson(const Findings& findings, const RunContext& context) {
    Json json = Json::object();
    json["findings"] = recordsJson(occurrenceRecords(findings, *context.measured));
    json["groups"] = recordsJson(findingRecords(findings));
    json["unjudged"] = findings.unjudged;
    addCapturesJson(json, context.runInfo(), *context.measured);
    return json;
}

void printFindings(const Findings& findings, const RunContext& context) {
    printSection(findingsTable(findings));
    const CaptureInfo& capture = context.measured->capture().info;
    const std::string place = context.runInfo().title + (capture.name.empty() ? "" : ", " + captureText(capture));
    printLine(findings.summary(place) + (findings.unjudged.empty() ? "." : ":"));
    for (const std::string& sentence : findings.unjudged) printLine("  " + sentence);
}

bool failsOn(std::string_view name, std::optional<Severity> worst) {
    for (const Severity severity : {Severity::Note, Severity::Warning, Severity::Error}) {
        if (name == severityName(severity)) return worst >= severity;
    }
    return false;
}

/// Freeing 100,000 arrays and their findings one by one takes a tenth of the command's time.
void keepUntilExit(std::shared_ptr<const void> large) {
    static auto* const kept = new std::vector<std::shared_ptr<const void>>();
    kept->push_back(std::move(large));
}

/// Reads the capture that is checked, and meanwhile the one before it, which the source then keeps for the checks.
MeasuredCapturePtr loadWithPrevious(const Inputs& inputs, const Source& source) {
    const RunInfo& runInfo = source.runInfo();
    const auto usual = defaultCapture(runInfo);
    const auto previous =
        previousCaptureOf(runInfo, inputs.capture.empty() && usual ? runInfo.captures[*usual].name : inputs.capture);
    if (!previous || std::ranges::any_of(*runInfo.devices, isWritingRank)) return inputs.load(source);
    auto ahead = std::async(std::launch::async, [&] { return source.measuredCapture(*previous, inputs.sizes(), {}); });
    MeasuredCapturePtr measured = inputs.load(source);
    try {
        keepUntilExit(ahead.get());
    } catch (const Error&) {
        // The checks read it again, and say why it cannot be read.
    }
    return measured;
}

int check(const CheckOptions& options) {
    requireOneFormat(options.json, options.csv);
    const Thresholds thresholds = thresholdsOf(options);
    const Plan expected = within("--expect", [&] { return parseExpectations(options.expectations); });
    RunContext context{options.inputs.open()};
    context.measured = loadWithPrevious(options.inputs, *context.source);
    context.timeline =
        std::make_shared<const Timeline>(context.source->timeline(perLogQuery(context.runInfo().logs), {}));
    warn(context.timeline->warnings());
    Findings findings = findingsOf(context, thresholds, options.allValues ? progressJob("Reading values") : Job(),
                                   options.allValues ? INT64_MAX : defaultValueBudget,
                                   options.expectations.empty() ? nullptr : &expected);
    if (options.json) {
        printJson(findingsJson(findings, context));
    } else if (options.csv) {
        printCsv(occurrencesTable(findings, *context.measured));
    } else {
        printFindings(findings, context);
    }
    const bool fails = failsOn(options.failOn, findings.worst());
    keepUntilExit(context.measured);
    keepUntilExit(std::make_shared<const Findings>(std::move(findings)));
    return fails ? 1 : 0;
}

}  // namespace

Command checkCommand() {
    const auto options = std::make_shared<CheckOptions>();
    return {
        "check",
        "Find what is wrong with a run, ranked by the bytes at stake",
        {"runs/a", "runs/a --fail-on warning --replicated-mib 64 --json",
         R"x(runs/a --expect "up$=P('fsdp', 'tensor')" --limit 80GiB)x"},
        options->inputs.flags({
            {"--fail-on",
             "Exit with status 1 at this severity or above",
             &options->failOn,
             false,
             {"error", "warning", "note", "never"}},
            {"--expect", "REGEX=SPEC, or a file of such rules; an array must meet the first that matches it",
             &options->expectations},
            {"--limit", "Each device's memory, such as 80GiB or h100; the recorded limits by default", &options->limit},
            {"--replicated-mib", "The smallest shard whose copies are reported", &options->replicatedMib},
            {"--imbalance-ratio", "Report a device that holds over this times the median", &options->imbalanceRatio},
            {"--imbalance-mib", "… and at least this much more", &options->imbalanceMib},
            {"--growth-mib", "The least rise of a device's memory floor that is reported", &options->growthMib},
            {"--near-limit-percent", "Report a peak at this share of the device's limit", &options->nearLimitPercent},
            {"--values,--all-values", "Where stats are lacking, read all recorded values, however many",
             &options->allValues},
            {"--json", "Print JSON, with every array and device", &options->json},
            {"--csv", "Print CSV, with every array and device", &options->csv},
        }),
        [options] { return check(*options); }};
}

}  // namespace shardscope::cli
