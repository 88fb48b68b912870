#include "model/io/run/optimizer_merger.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <unordered_set>

#include "model/io/input/naming.h"

namespace shardscope {
namespace {

using GroupsJson = nlohmann::ordered_json;

/// Null unless the group has a list of parameters.
GroupsJson* paramsOf(GroupsJson& group) {
    return group.contains("params") && group["params"].is_array() ? &group["params"] : nullptr;
}

/// Adds the parameters that `groups` lacks to the group at the same position, and any further groups.
void addParams(GroupsJson& groups, GroupsJson more, std::unordered_set<std::string>& listed) {
    for (size_t n = 0; more.is_array() && n < more.size(); ++n) {
        GroupsJson* params = paramsOf(more[n]);
        if (!params) continue;
        GroupsJson offered = std::exchange(*params, GroupsJson::array());
        if (n >= groups.size()) groups.push_back(more[n]);
        GroupsJson* into = paramsOf(groups[std::min(n, groups.size() - 1)]);
        for (GroupsJson& param : offered) {
            if (into && param.is_string() && listed.insert(param.get<std::string>()).second)
                into->push_back(std::move(param));
        }
    }
}

std::string unitedGroups(std::string first, const std::vector<std::string>& others) {
    if (others.empty()) return first;
    GroupsJson groups = GroupsJson::parse(first, nullptr, false);
    if (!groups.is_array()) return first;
    std::unordered_set<std::string> listed;
    GroupsJson scratch = GroupsJson::array();
    addParams(scratch, groups, listed);
    for (const std::string& other : others) addParams(groups, GroupsJson::parse(other, nullptr, false), listed);
    return groups.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

void OptimizerMerger::add(Optimizer optimizer, int64_t stage) {
    const auto known = std::ranges::find_if(
        entries_, [&](const Entry& entry) { return entry.stage == stage && entry.optimizer.name == optimizer.name; });
    if (known == entries_.end()) {
        entries_.push_back({std::move(optimizer), stage});
    } else if (optimizer.paramGroups != known->optimizer.paramGroups) {
        known->otherGroups.push_back(std::move(optimizer.paramGroups));
    }
}

std::vector<Optimizer> OptimizerMerger::finish(
    const std::map<int64_t, std::map<std::string, std::string>>& newPaths) && {
    std::map<std::string, int> stagesOfName;
    for (const Entry& entry : entries_) ++stagesOfName[entry.optimizer.name];
    std::vector<Optimizer> optimizers;
    for (Entry& entry : entries_) {
        Optimizer& optimizer = optimizers.emplace_back(std::move(entry.optimizer));
        optimizer.paramGroups = unitedGroups(std::move(optimizer.paramGroups), entry.otherGroups);
        if (const auto paths = newPaths.find(entry.stage); paths != newPaths.end()) {
            optimizer.paramGroups = withRenamedParams(std::move(optimizer.paramGroups), paths->second);
        }
        if (entry.stage >= 0 && stagesOfName[optimizer.name] > 1) optimizer.name += fmt::format("@{}", entry.stage);
    }
    return optimizers;
}

}  // namespace shardscope
