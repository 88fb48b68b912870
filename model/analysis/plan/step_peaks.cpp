#include "model/analysis/plan/step_peaks.h"

#include "model/analysis/peak/histories.h"
#include "model/analysis/programs/program_mesh.h"
#include "model/analysis/programs/programs.h"

namespace shardscope {
namespace {

void addPrograms(const RunContext& context, const Job& job, StepPeaks& found) {
    if (!hasPrograms(context.runInfo())) return;
    for (const ProgramPtr& program : loadPrograms(*context.source, {}, job)) {
        const ProgramMesh mesh = meshOfProgram(*program, context);
        if (mesh.axisSizes.empty()) continue;
        // A lower bound cannot show that a step fits.
        if (program->basis == Program::Basis::CutModule && program->reservedBytes < 0) {
            found.warnings.push_back(fmt::format("a step's peak is not counted: {} is cut short", program->name()));
            continue;
        }
        const bool isExact = program->reservedBytes >= 0 || program->history.isExact();
        StepPeak& peak =
            found.peaks.emplace_back(StepPeak{"the program " + program->name(), {}, neededBytes(*program), isExact});
        for (size_t axis = 0; axis < mesh.axisSizes.size(); ++axis)
            peak.mesh.push_back({mesh.axisNames[axis], mesh.axisSizes[axis]});
    }
}

/// A history does not name its mesh, which is that of the capture beside it.
void addDryRuns(const RunContext& context, const Job& job, StepPeaks& found) {
    const std::vector<PlannedAxis> mesh = startingMesh(*context.measured);
    for (const TableSetInfo* info : recordedHistories(context.runInfo())) {
        if (mesh.empty() || info->attributes.text("inexact").empty() ||
            info->launch != context.measured->capture().info.launch)
            continue;
        found.peaks.push_back(
            {"the dry run", mesh, peakOf(liveBytes(*loadHistory(*context.source, *info, job))).bytes, false});
    }
}

}  // namespace

StepPeaks stepPeaksOf(const RunContext& context, const Job& job) {
    StepPeaks found;
    for (const auto add : {addPrograms, addDryRuns}) {
        try {
            add(context, job, found);
        } catch (const Error& error) {
            found.warnings.push_back(fmt::format("a step's peak is not counted: {}", error.what()));
        }
    }
    return found;
}

}  // namespace shardscope
