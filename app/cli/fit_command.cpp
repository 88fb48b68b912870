#include "app/cli/fit_command.h"

#include <nlohmann/json.hpp>

#include "app/cli/console.h"
#include "app/cli/inputs.h"
#include "app/cli/plan_flags.h"
#include "model/analysis/plan/fewest_changes.h"
#include "model/analysis/plan/rules_file.h"
#include "model/analysis/plan/search.h"
#include "model/analysis/plan/step_peaks.h"
#include "model/core/text.h"
#include "model/core/wording.h"

namespace shardscope::cli {
namespace {

struct FitOptions {
    Inputs inputs;
    PlanFlags changes;
    std::string axes;
    bool keep = false;
    int64_t top = 12;
    std::string format;
    bool json = false;
    bool csv = false;
};

SearchQuery queryOf(const FitOptions& options) {
    if (!options.axes.empty() && !options.changes.mesh.empty()) fail("give either --axes or --mesh, not both");
    SearchQuery query{options.changes.stated(), options.changes.devices, options.keep};
    std::vector<PlannedAxis>& mesh = query.plan.mesh;
    if (!options.axes.empty()) {
        mesh = within("--axes", [&] { return parseAxisNames(options.axes); });
    } else if (options.changes.mesh.empty()) {
        // A rules file's mesh is the one that it was last used with, so only its axes count here.
        for (PlannedAxis& axis : mesh) axis.size = freeSize;
    }
    return query;
}

/// What to write after `shardscope plan PATH` to get the same plan.
std::vector<std::string> replayArguments(const Inputs& inputs, const Plan& plan) {
    std::vector<std::string> arguments = planArguments(plan);
    if (!inputs.capture.empty()) arguments.insert(arguments.end(), {"--capture", inputs.capture});
    for (const std::string& binding : inputs.bindings) arguments.insert(arguments.end(), {"--bind", binding});
    return arguments;
}

std::string replayCommand(const Inputs& inputs, const Plan& plan) {
    std::string text = "  shardscope plan";
    for (const std::string& path : inputs.paths) text += " " + shellWord(path);
    for (const std::string& argument : replayArguments(inputs, plan)) text += " " + shellWord(argument);
    return text;
}

Json searchJson(const SearchResult& result, const std::optional<FewestChanges>& changes, const Inputs& inputs) {
    Records plans = candidateRecords(result, result.candidates.size());
    plans.add({"flags", "", [&](size_t n) { return replayArguments(inputs, result.planFor(result.candidates[n])); }});
    Json json{{"prediction", true},
              {"devices", knownOrNull(result.devices)},
              {"limit", result.plan.memoryLimit},
              {"automatic", result.plan.automatic},
              {"not_counted", textOrNull(result.missingState)},
              {"verdict", searchVerdictText(result)},
              {"plans", recordsJson(plans)},
              {"fewest_changes", nullptr}};
    if (changes) {
        json["fewest_changes"] = {{"changes", recordsJson(changeRecords(*changes))},
                                  {"bytes_per_device", changes->bytesAfter},
                                  {"fits", changes->suffices},
                                  {"step_peak_bytes", knownOrNull(changes->peak ? changes->peak->bytes : -1)},
                                  {"flags", replayArguments(inputs, changes->plan)}};
    }
    return json;
}

void printSearch(const SearchResult& result, const FitOptions& options) {
    const size_t shown = std::min(static_cast<size_t>(options.top), result.candidates.size());
    if (shown > 0) {
        printTable(candidateRecords(result, shown).table());
        const auto rest = std::span(result.candidates).subspan(shown);
        if (!rest.empty()) {
            printLine(fmt::format("{} not shown, of which {} fit; --top shows more.",
                                  countText(std::ssize(rest), "mesh is", "meshes are"),
                                  std::ranges::count_if(rest, &Candidate::fits)));
        }
        printLine();
        printLine(countedText(result.candidates.front().cost.byRole, result.missingState));
    }
    if (result.plan.automatic) printLine(automaticNotice);
    if (result.best() && options.changes.devices < 0)
        printLine(fmt::format("The fewest devices that hold the state are {}.", countText(result.devices)));
    printLine(searchVerdictText(result));
    printLine(noticeFor(shown > 0 ? result.candidates.front().peak : std::nullopt));
    if (!result.best()) return;
    printLine(rankingNotice);
    printLine("To see the first in full, or with --as to get it as code:");
    printLine(replayCommand(options.inputs, result.planFor(*result.best())));
}

void printChanges(const FewestChanges& changes, const Inputs& inputs) {
    printLine();
    printLine(fewestChangesText(changes));
    if (!changes.suffices || changes.changes.empty()) return;
    printTable(changeRecords(changes).table());
    printLine(replayCommand(inputs, changes.plan));
}

int runFit(const FitOptions& options) {
    requireOneFormat(options.json, options.csv);
    if (!options.format.empty() && (options.json || options.csv)) fail("--as goes with neither --json nor --csv");
    if (options.top < 1) fail("--top must be 1 or more");
    const SearchQuery query = queryOf(options);
    const SourcePtr source = options.inputs.open();
    const MeasuredCapturePtr recorded = options.inputs.load(*source);
    const StepPeaks steps = stepPeaksOf({source, recorded});
    warn(steps.warnings);
    const SearchResult result =
        within(options.inputs.paths.front(), [&] { return searchMeshes(*recorded, query, {}, steps.peaks); });
    warn(result.warnings);
    if (options.csv) {
        printCsv(candidateRecords(result, result.candidates.size()).table());
    } else if (options.json) {
        printJson(searchJson(result, fewestChanges(*recorded, result.plan, {}, steps.peaks), options.inputs));
    } else if (options.format.empty()) {
        printSearch(result, options);
        if (const auto changes = fewestChanges(*recorded, result.plan, {}, steps.peaks))
            printChanges(*changes, options.inputs);
    } else {
        // The verdict goes beside the code, which may be on its way to a file.
        printError(searchVerdictText(result));
        if (const Candidate* best = result.best()) {
            const Plan plan = result.planFor(*best);
            printPlanCode(*recorded, plan, predict(*recorded, plan), options.format);
        }
    }
    return result.best() ? 0 : 1;
}

}  // namespace

Command fitCommand() {
    const auto options = std::make_shared<FitOptions>();
    return {"fit",
            "Try every mesh of a number of devices, and list those on which the state fits",
            {"model.h5 --devices 256 --limit h100 --with gradients,adam",
             "model.h5 --limit v5p --axes data,fsdp,tensor --logical embed=fsdp,mlp=tensor --as jax"},
            options->inputs.flags(options->changes.flags(
                {{"--axes", "The mesh axes to search, such as data,fsdp,tensor; by default those that the rules name",
                  &options->axes},
                 {"--keep", "Without rules, keep the recorded specs in place of the automatic rule", &options->keep},
                 {"--top", "How many meshes the table shows", &options->top},
                 planFormatFlag(&options->format),
                 {"--json", "Print JSON", &options->json},
                 {"--csv", "Print every mesh as CSV", &options->csv}})),
            [options] { return runFit(*options); }};
}

}  // namespace shardscope::cli
