#include "widgets/views/plan/requested_plan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/analysis/plan/logical_rules.h"
#include "model/analysis/plan/rules_file.h"
#include "model/analysis/plan/training_state.h"
#include "model/core/text.h"
#include "model/notation/chips.h"
#include "widgets/views/plan/plan_options.h"

namespace shardscope {
namespace {

/// A fault is told of by its flag on the command line, and by its field in the window.
std::string faultName(const ViewRequest& request, const Option& option) {
    return request.isStrict() ? option.flag : option.name;
}

Plan statedPlan(const ViewRequest& request) {
    const auto read = [&](const Option& option, const auto& parse) {
        return within(faultName(request, option), [&] { return parse(request.value(option)); });
    };
    Plan plan{.training = read(trainingOption, parseTraining), .dtypes = read(roleDtypesOption, parseRoleDtypes)};
    if (const std::string mesh = request.value(meshOption); !mesh.empty())
        plan.mesh = parsePlannedMesh(mesh, faultName(request, meshOption), &plan.warnings);
    if (!request.value(limitOption).empty()) plan.memoryLimit = read(limitOption, parseMemoryLimit);
    for (const std::string& rule : request.values(ruleOption))
        plan.rules.push_back(within(ruleOption.flag, [&] { return parseRule(rule); }));
    for (const std::string& text : request.values(logicalOption))
        addDefaults(plan, {.logical = parseLogicalRules(text, faultName(request, logicalOption))});
    addDefaults(plan, read(rulesTextOption, parseRulesText));
    const std::vector<std::string> specs = request.values(ownSpecsOption);
    for (size_t n = 0; n + 1 < specs.size(); n += 2) plan.specs[specs[n]] = specs[n + 1];
    return plan;
}

int64_t statedDevices(const ViewRequest& request) {
    const std::string text = request.value(plannedDevicesOption);
    const int64_t devices = text.empty() ? -1 : parseInteger(text).value_or(0);
    if (!text.empty() && devices < 1)
        fail("{}: '{}' is not a number of devices, such as 64", faultName(request, plannedDevicesOption), text);
    return devices;
}

/// -1 where a size is free.
int64_t deviceCountOf(const std::vector<PlannedAxis>& mesh) {
    int64_t count = 1;
    for (const PlannedAxis& axis : mesh) {
        if (axis.size == freeSize) return -1;
        count = checkedMultiply(count, axis.size);
    }
    return count;
}

std::string memoKey(const Plan& plan, int64_t devices) {
    return fmt::format("{}\n{}\n{}", devices, fmt::join(planArguments(plan), "\n"), fmt::join(plan.warnings, "\n"));
}

}  // namespace

RequestedPlan::RequestedPlan(ViewRequest& request)
    : request_(request),
      recorded_(request.recordedCapture()),
      steps_(request.remember<StepPeaks>(std::to_string(request.runInfo().tableSets.size()),
                                         [&] {
                                             return stepPeaksOf({request.context().source, recorded_}, request.job());
                                         })),
      plan_(statedPlan(request)),
      devices_(statedDevices(request)) {
    const bool isBare = recorded_->meshes().empty();
    const auto freeSizes = std::ranges::count(plan_.mesh, freeSize, &PlannedAxis::size);
    // In the window, a new number of devices beside the old mesh asks for that mesh's axes with other sizes.
    const bool isOutgrown =
        !request.isStrict() && freeSizes == 0 && devices_ > 0 && deviceCountOf(plan_.mesh) != devices_;
    if (plan_.mesh.empty()) {
        needsSearch_ = devices_ > 0 || (isBare && plan_.memoryLimit >= 0);
    } else {
        needsSearch_ = isOutgrown || freeSizes > 1 || (freeSizes == 1 && devices_ < 0);
        if (!needsSearch_) within(faultName(request, meshOption), [&] { fillFreeSize(plan_.mesh, devices_); });
    }
    const bool hasRules = !plan_.rules.empty() || !plan_.logical.empty();
    const bool hasMesh = needsSearch_ || !isBare || !plan_.mesh.empty();
    plan_.automatic =
        request.toggle(automaticOption, plan_.automatic || (needsSearch_ && isBare && !hasRules), hasMesh) && hasMesh;
}

bool RequestedPlan::canSearch() const {
    return limitFor(*recorded_, plan_) >= 0;
}

std::shared_ptr<const SearchResult> RequestedPlan::search() const {
    if (!canSearch())
        throw NothingToShow("No limit to search against", "Give each device's memory, such as 80 GiB or h100.");
    SearchQuery query{plan_, devices_, true};
    std::vector<PlannedAxis>& axes = query.plan.mesh;
    if (axes.empty() && !needsSearch_) axes = startingMesh(*recorded_);
    if (const int64_t count = deviceCountOf(axes); count > 0 && !axes.empty()) {
        if (query.devices < 0) query.devices = count;
        for (PlannedAxis& axis : axes) axis.size = freeSize;
    }
    return request_.remember<SearchResult>(memoKey(query.plan, query.devices),
                                           [&] { return searchMeshes(*recorded_, query, request_.job(), peaks()); });
}

Plan RequestedPlan::chosen() const {
    if (!needsSearch_) return plan_;
    const auto found = search();
    if (found->candidates.empty()) throw NothingToShow("No mesh fits", searchVerdictText(*found));
    return found->planFor(found->candidates.front());
}

std::shared_ptr<const Prediction> RequestedPlan::prediction() const {
    const Plan plan = chosen();
    return request_.remember<Prediction>(memoKey(plan, std::ssize(peaks())),
                                         [&] { return predict(*recorded_, plan, request_.job(), peaks()); });
}

}  // namespace shardscope
