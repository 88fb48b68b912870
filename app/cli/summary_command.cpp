#include "app/cli/summary_command.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "app/cli/inputs.h"
#include "app/cli/listing.h"
#include "model/analysis/checks/findings.h"
#include "model/analysis/memory/attribution.h"
#include "model/analysis/peak/histories.h"
#include "model/analysis/peak/peak_summary.h"
#include "model/analysis/programs/programs.h"
#include "model/analysis/summary/summary.h"
#include "model/core/error.h"
#include "model/core/wording.h"

namespace shardscope::cli {
namespace {

constexpr int64_t screenLines = 40;

struct SummaryOptions {
    Inputs inputs;
    bool all = false;
    bool json = false;
};

std::string meshesLine(const MeasuredCapture& measured) {
    constexpr size_t mostNamed = 4;
    const Table meshes = meshRecords(measured).table();
    if (meshes.rows.empty()) return "No array is on a mesh.";
    std::vector<std::string> names;
    for (const auto& row : std::span(meshes.rows).first(std::min(meshes.rows.size(), mostNamed))) {
        const int64_t count = std::get<int64_t>(row[1]);
        names.push_back(cellText(row[0]) +
                        (count > 1 ? fmt::format(" (on {} sets of devices)", countText(count)) : ""));
    }
    if (meshes.rows.size() > mostNamed) names.push_back(fmt::format("{} more", meshes.rows.size() - mostNamed));
    return fmt::format("{}: {}", names.size() == 1 ? "Mesh" : "Meshes", fmt::join(names, "; "));
}

std::string ofLimitText(int64_t bytes, int64_t limit) {
    if (limit <= 0) return bytesText(bytes);
    return fmt::format("{}, {:.0f}% of its {}", bytesText(bytes),
                       std::floor(100 * static_cast<double>(bytes) / static_cast<double>(limit)), bytesText(limit));
}

/// A line for the worst allocation history and one for the largest program, where the run has them.
std::vector<std::string> historyLines(const RunContext& context) {
    std::vector<std::string> lines;
    const auto add = [&](const HistoryPtr& history) {
        const PeakSummary peak = summarisePeak(history, 0);
        lines.push_back(
            fmt::format("Peak of {}: {}; {}", peak.name, labelledBytes(*history, peak.peak.bytes), peak.line));
    };
    try {
        if (const auto worst = worstHistory(context))
            add(loadHistory(*context.source, *recordedHistories(context.runInfo()).at(*worst)));
        if (const auto programs = programHistories(*context.source); !programs.empty()) add(programs.front());
    } catch (const Error& error) {
        warn({error.what()});
    }
    return lines;
}

std::vector<std::string> memoryLines(const RunContext& context) {
    const MeasuredCapture& measured = *context.measured;
    std::vector<std::string> lines;
    if (const auto fullest = leadingDevice(measured); fullest && measured.knowsDeviceBytes()) {
        lines.push_back(fmt::format(
            "Fullest: device {}, whose arrays take {}{}.", *fullest, measured.unplacedArrays() > 0 ? "at least " : "",
            ofLimitText(measured.bytesOn(*fullest), measured.devices().find(*fullest)->memoryLimit)));
    }
    const std::optional<Peak> peak = worstPeak(context.runInfo(), *context.timeline);
    // An allocator snapshot's log is made from its history, which has a line of its own.
    const bool isOfHistory =
        hasHistories(context.runInfo()) &&
        std::ranges::all_of(context.runInfo().logs, [](const MemoryLog& log) { return log.launch < 0; });
    if (peak && !isOfHistory) {
        lines.push_back(fmt::format("Peak: device {}, {}, {} into the run.", peak->device,
                                    ofLimitText(peak->bytes, peak->limit),
                                    durationText(peak->time - context.timeline->query().from)));
    }
    std::vector<std::string> histories = historyLines(context);
    if (!peak && histories.empty()) lines.emplace_back("Peak: unknown, since there are no memory samples.");
    std::ranges::move(histories, std::back_inserter(lines));
    return lines;
}

std::vector<std::string> verdictLines(const Findings& findings, bool all) {
    constexpr size_t mostFindings = 5;
    constexpr size_t mostUnjudged = 3;
    const size_t shown = all ? findings.ranked.size() : std::min(findings.ranked.size(), mostFindings);
    const size_t reasons = all ? findings.unjudged.size() : std::min(findings.unjudged.size(), mostUnjudged);
    const bool isCut = shown < findings.ranked.size() || reasons < findings.unjudged.size();
    std::vector<std::string> lines{findings.summary() + (isCut ? "; `check` lists them all." : ".")};
    for (const Finding& finding : std::span(findings.ranked).first(shown)) {
        lines.push_back(fmt::format("  {} {}: {}{}", severityName(finding.severity()), kindName(finding.kind),
                                    finding.subject,
                                    finding.bytes > 0 ? fmt::format(", {} at stake", bytesText(finding.bytes)) : ""));
    }
    for (const std::string& sentence : std::span(findings.unjudged).first(reasons)) lines.push_back("  " + sentence);
    return lines;
}

void printFamilies(const MeasuredCapture& measured, int64_t room) {
    std::vector<ArrayFamily> families = arrayFamilies(measured);
    if (families.empty()) return;
    const int64_t count = std::ssize(families);
    const int64_t shown = count <= room ? count : room - 1;
    printTable(familyRecords(measured, largestFamilies(std::move(families), static_cast<size_t>(shown))).table());
    if (shown < count)
        printLine(fmt::format("… and {}; --all lists them.",
                              countText(count - shown, "smaller kind of array", "smaller kinds of array")));
    printLine();
}

void printSummary(const RunContext& context, const Findings& findings, bool all) {
    const MeasuredCapture& measured = *context.measured;
    const RunInfo& run = context.runInfo();
    const Table roles = roleRecords(measured).table();
    std::vector<std::string> closing = memoryLines(context);
    std::ranges::move(verdictLines(findings, all), std::back_inserter(closing));

    printLine(fmt::format("{}: {}, {}{}", run.title, countText(std::ssize(measured.devices()), "device"),
                          countText(std::ssize(run.captures), "capture"),
                          run.captures.empty() ? ""
                                               : fmt::format("; {} has {}", captureText(measured.capture().info),
                                                             countText(std::ssize(measured.arrays()), "array"))));
    if (!measured.arrays().empty()) printLine(meshesLine(measured));
    printLine();
    printSection(roles);
    // Three lines of heading, and a header and an empty line for each of the two tables.
    constexpr int64_t frameLines = 7;
    printFamilies(measured, all ? INT64_MAX : screenLines - frameLines - std::ssize(roles.rows) - std::ssize(closing));
    for (const std::string& line : closing) printLine(line);
}

Json summaryJson(const RunContext& context, const Findings& findings) {
    const MeasuredCapture& measured = *context.measured;
    Json json = Json::object();
    json["title"] = context.runInfo().title;
    addCapturesJson(json, context.runInfo(), measured);
    json["device_count"] = measured.devices().size();
    json["meshes"] = recordsJson(meshRecords(measured));
    json["roles"] = recordsJson(roleRecords(measured));
    json["arrays"] = recordsJson(familyRecords(measured, arrayFamilies(measured)));
    json["peak"] = nullptr;
    if (const std::optional<Peak> peak = worstPeak(context.runInfo(), *context.timeline)) {
        json["peak"] = {{"device", peak->device},
                        {"bytes", peak->bytes},
                        {"time", peak->time},
                        {"memory_limit", knownOrNull(peak->limit)}};
    }
    json["groups"] = recordsJson(findingRecords(findings));
    json["unjudged"] = findings.unjudged;
    return json;
}

int summariseRun(const SummaryOptions& options) {
    const RunContext context = options.inputs.context();
    const Findings findings = findingsOf(context);
    if (options.json) {
        printJson(summaryJson(context, findings));
    } else {
        printSummary(context, findings, options.all);
    }
    return 0;
}

}  // namespace

Command summaryCommand() {
    const auto options = std::make_shared<SummaryOptions>();
    return {"summary",
            "Put a run in a screenful: meshes, bytes by role, kinds of array, the peak and the findings",
            {"runs/a", "checkpoints/1000 --all"},
            options->inputs.flags({{"--all", "List every kind of array and every finding", &options->all},
                                   {"--json", "Print JSON", &options->json}}),
            [options] { return summariseRun(*options); }};
}

}  // namespace shardscope::cli
