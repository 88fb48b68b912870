#include "app/cli/plan_flags.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/cli/console.h"
#include "model/analysis/plan/logical_rules.h"
#include "model/analysis/plan/rules_file.h"
#include "model/analysis/plan/training_state.h"
#include "model/notation/chips.h"

namespace shardscope::cli {

std::vector<Flag> PlanFlags::flags(std::vector<Flag> more) {
    more.insert(
        more.begin(),
        {{"--mesh", "The planned mesh, such as data=4,model=2 or fsdp=-1,tensor=8; the recorded ones by default",
          &mesh},
         {"--devices", "The number of devices, which a mesh size of -1 makes up", &devices},
         {"--rule", "REGEX=SPEC; the first rule found in a path gives it that spec", &rules},
         {"--logical", "Rules by logical axis, such as embed=fsdp,mlp=tensor, or a pasted logical_axis_rules",
          &logical},
         {"--rules", "A rules file, whose rules come after those of the flags", &rulesFile},
         {"--auto", "Split each large array that no rule places on an axis that divides", &automatic},
         {"--with", "Add what training needs: gradients, master, ema, and an optimizer such as adam", &training},
         {"--dtype", "New dtypes by role, such as parameters=bf16,optimizer=f32", &dtypes},
         {"--limit", "Each device's memory, such as 80GiB or h100; the recorded limits by default", &limit}});
    return more;
}

Plan PlanFlags::stated() const {
    const auto joined = [](const std::vector<std::string>& texts) { return fmt::format("{}", fmt::join(texts, ",")); };
    Plan plan{.automatic = automatic};
    if (!mesh.empty()) plan.mesh = parsePlannedMesh(mesh, "--mesh", &plan.warnings);
    for (const std::string& rule : rules) plan.rules.push_back(within("--rule", [&] { return parseRule(rule); }));
    for (const std::string& text : logical) addDefaults(plan, {.logical = parseLogicalRules(text, "--logical")});
    plan.training = within("--with", [&] { return parseTraining(joined(training)); });
    plan.dtypes = within("--dtype", [&] { return parseRoleDtypes(joined(dtypes)); });
    if (!limit.empty()) plan.memoryLimit = within("--limit", [&] { return parseMemoryLimit(limit); });
    if (!rulesFile.empty()) addDefaults(plan, readRulesFile(rulesFile));
    return plan;
}

Plan PlanFlags::plan() const {
    Plan plan = stated();
    within("--mesh and --devices", [&] { fillFreeSize(plan.mesh, devices); });
    return plan;
}

Flag planFormatFlag(std::string* format) {
    return {"--as",
            "Print the plan as JAX or PyTorch code, or as a rules file",
            format,
            false,
            {planFormatNames.begin(), planFormatNames.end()}};
}

void printPlanCode(const MeasuredCapture& recorded, const Plan& plan, const Prediction& prediction,
                   const std::string& format) {
    const auto chosen = static_cast<PlanFormat>(std::ranges::find(planFormatNames, format) - planFormatNames.begin());
    const PlanCode code = planCode(recorded, plan, prediction, chosen);
    warn(code.warnings);
    for (std::string_view rest = code.text; !rest.empty();) {
        const size_t end = std::min(rest.find('\n'), rest.size());
        printLine(rest.substr(0, end));
        rest.remove_prefix(std::min(end + 1, rest.size()));
    }
}

}  // namespace shardscope::cli
