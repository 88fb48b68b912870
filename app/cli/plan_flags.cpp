#include "app/cli/plan_flags.h"

#include "model/notation/sizes.h"
#include "model/notation/text_error.h"

namespace shardscope::cli {

std::vector<Flag> PlanFlags::flags(std::vector<Flag> more) {
    more.insert(
        more.begin(),
        {{"--mesh", "The planned mesh, such as data=4,model=2; the recorded ones by default", &mesh},
         {"--rule", "REGEX=SPEC; the first rule found in a path gives it that spec", &rules},
         {"--limit", "Each device's memory in the plan, such as 80GiB; the recorded limits by default", &limit}});
    return more;
}

Plan PlanFlags::plan() const {
    Plan plan;
    if (!mesh.empty()) plan.mesh = parsePlannedMesh(mesh, "--mesh");
    for (const std::string& rule : rules) plan.rules.push_back(within("--rule", [&] { return parseRule(rule); }));
    if (!limit.empty()) plan.memoryLimit = within("--limit", [&] { return parseByteSize(limit); });
    return plan;
}

}  // namespace shardscope::cli
