#include "model/analysis/plan/rules_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <fstream>

#include "model/analysis/plan/logical_rules.h"
#include "model/analysis/plan/path_templates.h"
#include "model/analysis/plan/training_state.h"
#include "model/core/files.h"
#include "model/core/limits.h"
#include "model/core/text.h"
#include "model/notation/chips.h"

namespace shardscope {
namespace {

/// The text's lines without comments, and without the blanks at their ends.
std::vector<std::string> cleanLines(std::string_view text) {
    static const RE2 lineEnd(R"(\r\n?)");
    static const RE2 oddBlank(R"([\x{A0}\x{202F}\x{FEFF}\x{200B}])");
    // Shardy's `#sdy.sharding` is no comment.
    static const RE2 ends(R"(^\s*#.*|^\s+|\s+#([^s].*|s[^d].*|sd[^y].*|.?)$|\s+$)");
    if (text.find('\0') != std::string_view::npos)
        fail("it holds a zero byte, so it is binary or UTF-16; save it as UTF-8");
    std::string all = asUtf8(text);
    RE2::GlobalReplace(&all, lineEnd, "\n");
    RE2::GlobalReplace(&all, oddBlank, " ");
    std::vector<std::string> lines;
    for (size_t start = 0; start < all.size();) {
        const size_t end = std::min(all.find('\n', start), all.size());
        RE2::GlobalReplace(&lines.emplace_back(all, start, end - start), ends, "");
        start = end + 1;
    }
    return lines;
}

int64_t openBrackets(std::string_view text) {
    const auto count = [&](std::string_view brackets) {
        return std::ranges::count_if(text, [&](char c) { return brackets.find(c) != std::string_view::npos; });
    };
    return count("([{") - count(")]}");
}

void applySetting(const std::string& name, const std::string& value, Plan& plan) {
    if (name == "mesh") {
        plan.mesh = parsePlannedMesh(value, name, &plan.warnings);
    } else if (name == "with") {
        plan.training = parseTraining(value);
    } else if (name == "dtype") {
        plan.dtypes = parseRoleDtypes(value);
    } else if (name == "limit") {
        plan.memoryLimit = parseMemoryLimit(value);
    } else if (name == "automatic") {
        const std::string word = lowerCase(value);
        plan.automatic = word == "yes" || word == "true";
        if (!plan.automatic && word != "no" && word != "false") fail("automatic is yes or no, not '{}'", value);
    } else {
        const std::vector<LogicalRule> more = parseLogicalRules(value, name);
        plan.logical.insert(plan.logical.end(), more.begin(), more.end());
    }
}

std::vector<PlanRule> allRules(const Plan& plan) {
    std::vector<PlanRule> rules;
    rules.reserve(plan.specs.size());
    for (const auto& [path, spec] : plan.specs) rules.push_back({"^" + escapedPath(path) + "$", spec});
    rules.insert(rules.end(), plan.rules.begin(), plan.rules.end());
    return rules;
}

/// The plan's settings by name, which is also the name of their flag.
std::vector<std::pair<std::string_view, std::string>> settingsOf(const Plan& plan) {
    std::vector<std::pair<std::string_view, std::string>> settings;
    if (!plan.mesh.empty()) settings.emplace_back("mesh", axesText(plan.mesh, ","));
    for (const std::string& text : logicalRulesTexts(plan.logical)) settings.emplace_back("logical", text);
    if (!plan.training.empty()) settings.emplace_back("with", fmt::format("{}", fmt::join(plan.training, ",")));
    if (!plan.dtypes.empty()) settings.emplace_back("dtype", roleDtypesText(plan.dtypes));
    if (plan.memoryLimit >= 0) {
        const bool isRound = plan.memoryLimit % (1 << 20) == 0;
        settings.emplace_back(
            "limit", isRound ? fmt::format("{}MiB", plan.memoryLimit >> 20) : std::to_string(plan.memoryLimit));
    }
    return settings;
}

}  // namespace

Plan parseRulesText(std::string_view text) {
    static const RE2 setting(R"((?i)(mesh|logical(?:_axis_rules)?|automatic|with|dtype|limit)\s*:\s*(.*))");
    const std::vector<std::string> lines = cleanLines(text);
    Plan plan;
    std::map<std::string, size_t> firstLines;
    for (size_t n = 0; n < lines.size(); ++n) {
        if (lines[n].empty()) continue;
        within(fmt::format("line {}", n + 1), [&] {
            std::string name;
            std::string value;
            if (!RE2::FullMatch(lines[n], setting, &name, &value)) return plan.rules.push_back(parseRule(lines[n]));
            name = lowerCase(name);
            const auto [first, isFirst] = firstLines.try_emplace(name, n + 1);
            if (!isFirst && !name.starts_with("logical")) fail("{} is set on line {} already", name, first->second);
            for (int64_t open = openBrackets(value); open > 0 && n + 1 < lines.size(); open += openBrackets(lines[n]))
                value += "\n" + lines[++n];
            applySetting(name, value, plan);
        });
    }
    return plan;
}

Plan readRulesFile(const std::string& path) {
    return within(path, [&] {
        std::ifstream file(path, std::ios::binary);
        if (!file || isFolder(path)) fail("cannot read this rules file");
        std::string text(limits::pastedBytes + 1, '\0');
        file.read(text.data(), std::ssize(text));
        text.resize(static_cast<size_t>(file.gcount()));
        limits::require(std::ssize(text), limits::pastedBytes, "bytes of text");
        Plan plan = parseRulesText(text);
        if (plan == Plan()) fail("it has no rules");
        return plan;
    });
}

std::string rulesText(const Plan& plan) {
    std::string text;
    for (const auto& [name, value] : settingsOf(plan)) text += fmt::format("{}: {}\n", name, value);
    if (plan.automatic) text += "automatic: yes\n";
    for (const PlanRule& rule : allRules(plan))
        text += fmt::format("{} = {}\n", rule.pattern,
                            rule.spec.substr(std::min(rule.spec.find_first_not_of(' '), rule.spec.size())));
    return text;
}

std::vector<std::string> planArguments(const Plan& plan) {
    std::vector<std::string> arguments;
    for (const auto& [name, value] : settingsOf(plan))
        arguments.insert(arguments.end(), {fmt::format("--{}", name), value});
    for (const PlanRule& rule : allRules(plan))
        arguments.insert(arguments.end(), {"--rule", rule.pattern + "=" + rule.spec});
    if (plan.automatic) arguments.emplace_back("--auto");
    return arguments;
}

void addDefaults(Plan& plan, const Plan& lower) {
    if (plan.mesh.empty()) plan.mesh = lower.mesh;
    if (plan.training.empty()) plan.training = lower.training;
    if (plan.memoryLimit < 0) plan.memoryLimit = lower.memoryLimit;
    plan.automatic = plan.automatic || lower.automatic;
    plan.specs.insert(lower.specs.begin(), lower.specs.end());
    plan.dtypes.insert(lower.dtypes.begin(), lower.dtypes.end());
    plan.rules.insert(plan.rules.end(), lower.rules.begin(), lower.rules.end());
    plan.logical.insert(plan.logical.end(), lower.logical.begin(), lower.logical.end());
    plan.warnings.insert(plan.warnings.end(), lower.warnings.begin(), lower.warnings.end());
}

}  // namespace shardscope
