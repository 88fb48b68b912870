#include "model/analysis/plan/logical_rules.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <set>

#include "model/notation/literal.h"
#include "model/notation/print.h"

namespace shardscope {
namespace {

using notation::Literal;

void collectMeshAxes(const notation::PastedText& text, const Literal& value, std::vector<std::string>& names) {
    const std::string word = value.kind == Literal::Kind::Word ? lowerCase(value.text) : "";
    if (value.isNumber()) text.failAt(value.span, "expected the name of a mesh axis");
    if (value.isName() && word != "none" && word != "null") {
        if (std::ranges::count(names, value.text) > 0)
            text.failAt(value.span, fmt::format("mesh axis '{}' is used twice", value.text));
        names.push_back(value.text);
    }
    for (const Literal& item : value.items) {
        if (item.key) text.failAt(item.span, "expected the name of a mesh axis, not a key and a value");
        collectMeshAxes(text, item, names);
    }
}

bool isPair(const Literal& item) {
    return item.items.size() == 2 && item.items[0].isName() && !item.items[0].key && !item.items[1].key;
}

void collectRules(const notation::PastedText& text, const Literal& list, std::vector<LogicalRule>& rules) {
    for (const Literal& item : list.items) {
        // A list of pairs may come with the name that it has in a configuration or in Python.
        const bool isList =
            item.isGroup() &&
            std::ranges::any_of(item.items, [](const Literal& inner) { return inner.key || isPair(inner); }) &&
            (item.key || !isPair(item));
        if (isList) {
            collectRules(text, item, rules);
        } else if (item.key) {
            collectMeshAxes(text, item, rules.emplace_back(LogicalRule{*item.key}).meshAxes);
        } else if (isPair(item)) {
            collectMeshAxes(text, item.items[1],
                            rules.emplace_back(LogicalRule{item.items[0].text, {}, true}).meshAxes);
        } else {
            text.failAt(item.span,
                        "expected a logical axis and its mesh axes, as in embed=fsdp or mlp=(tensor,expert)");
        }
    }
}

std::string nameText(const std::string& name) {
    static const RE2 plain(R"([A-Za-z_]\w*)");
    return RE2::FullMatch(name, plain) ? name : pythonString(name);
}

std::string ruleText(const LogicalRule& rule) {
    std::vector<std::string> names(rule.meshAxes.size());
    std::ranges::transform(rule.meshAxes, names.begin(), nameText);
    const std::string listed = names.empty() ? "None" : fmt::format("{}", fmt::join(names, ","));
    const std::string value = names.size() > 1 ? "(" + listed + ")" : listed;
    return rule.isPasted ? fmt::format("({},{})", nameText(rule.axis), value) : nameText(rule.axis) + "=" + value;
}

std::set<std::string> logicalAxesOf(const std::vector<Array>& arrays) {
    std::set<std::string_view> lists;
    std::set<std::string> names;
    for (const Array& array : arrays) {
        if (!lists.insert(array.axisNames).second) continue;
        for (size_t axis = 0; axis < array.shape.size(); ++axis) names.insert(array.axisName(axis));
    }
    names.erase("");
    return names;
}

}  // namespace

std::vector<LogicalRule> parseLogicalRules(std::string_view text, std::string_view fieldName) {
    // Comments become blanks, so that the places in messages stay true.
    std::string plain(text);
    for (size_t at = plain.find('#'); at != std::string::npos; at = plain.find('#', at)) {
        for (; at < plain.size() && plain[at] != '\n' && plain[at] != '\r'; ++at) plain[at] = ' ';
    }
    try {
        const notation::PastedText pasted(plain, TextField::Sharding);
        notation::Scanner scanner(pasted);
        std::vector<LogicalRule> rules;
        collectRules(pasted, notation::readLiterals(scanner), rules);
        return rules;
    } catch (const TextError& error) {
        throw Error(faultText(error, fieldName, plain));
    }
}

std::vector<std::string> logicalRulesTexts(const std::vector<LogicalRule>& rules) {
    std::vector<std::string> texts;
    for (size_t n = 0; n < rules.size(); ++n) {
        if (n == 0 || rules[n].isPasted != rules[n - 1].isPasted) texts.emplace_back();
        texts.back() += (texts.back().empty() ? "" : ",") + ruleText(rules[n]);
    }
    return texts;
}

std::optional<std::vector<std::vector<std::string>>> logicalSpec(const std::vector<LogicalRule>& rules,
                                                                 const Array& array) {
    std::vector<std::string> open(array.shape.size());
    for (size_t axis = 0; axis < open.size(); ++axis) open[axis] = array.axisName(axis);
    std::optional<std::vector<std::vector<std::string>>> spec;
    std::set<std::string_view> taken;
    for (const LogicalRule& rule : rules) {
        const auto place = std::ranges::find(open, rule.axis);
        if (place == open.end() || rule.axis.empty()) continue;
        if (!spec) spec.emplace(open.size());
        if (std::ranges::any_of(rule.meshAxes, [&](const std::string& name) { return taken.contains(name); })) continue;
        taken.insert(rule.meshAxes.begin(), rule.meshAxes.end());
        (*spec)[place - open.begin()] = rule.meshAxes;
        place->clear();
    }
    return spec;
}

std::vector<std::string> meshAxesInUse(const std::vector<LogicalRule>& rules, const std::vector<Array>& arrays) {
    const std::set<std::string> known = logicalAxesOf(arrays);
    std::vector<std::string> names;
    for (const LogicalRule& rule : rules) {
        for (const std::string& name : rule.meshAxes) {
            if (known.contains(rule.axis) && std::ranges::count(names, name) == 0) names.push_back(name);
        }
    }
    return names;
}

std::vector<std::string> checkLogicalRules(const std::vector<LogicalRule>& rules, const std::vector<Array>& arrays,
                                           const Mesh* mesh) {
    if (rules.empty()) return {};
    const std::set<std::string> known = logicalAxesOf(arrays);
    if (known.empty())
        return {"the logical rules change nothing, since no array has names for its axes; record them with axis_names"};
    if (!mesh) throw PlanError("the logical rules need a mesh, such as fsdp=16,tensor=4", std::nullopt, {});
    std::vector<std::string> warnings;
    std::set<std::string> lacking;
    for (const LogicalRule& rule : rules) {
        if (!known.contains(rule.axis) && !rule.isPasted) {
            warnings.push_back(
                fmt::format("no array has the logical axis '{}'; they have '{}'", rule.axis, fmt::join(known, "', '")));
        }
        for (const std::string& name : rule.meshAxes) {
            if (!known.contains(rule.axis) || mesh->axisNamed(name)) continue;
            lacking.insert(name);
            if (rule.isPasted) continue;
            throw PlanError(fmt::format("the logical rule {}: the mesh has no axis '{}'; it has '{}'", ruleText(rule),
                                        name, fmt::join(mesh->axisNames, "', '")),
                            std::nullopt, {});
        }
    }
    if (!lacking.empty()) {
        warnings.push_back(fmt::format("the logical rules name axes that the mesh lacks, which count as size 1: {}",
                                       fmt::join(lacking, ", ")));
    }
    return warnings;
}

}  // namespace shardscope
