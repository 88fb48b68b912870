#include "model/paths/name_matching.h"

#include <re2/re2.h>

#include <array>
#include <unordered_map>

#include "model/core/error.h"
#include "model/paths/levels.h"

namespace shardscope {
namespace {

constexpr auto wrapperLevels =
    std::to_array<std::string_view>({"module", "_orig_mod", "_checkpoint_wrapped_module", "_fsdp_wrapped_module"});

/// The arrays of each side that are still unmatched and have one canonical path.
struct Namesakes {
    std::vector<ArrayRow> first;
    std::vector<ArrayRow> second;
};

}  // namespace

std::string canonicalPath(std::string_view path) {
    const std::string_view unmarked = withoutProcessMark(path);
    std::string_view name = unmarked;
    constexpr std::string_view flaxLeaf = "/value";
    while (name.ends_with(flaxLeaf)) name.remove_suffix(flaxLeaf.size());
    std::string canonical;
    for (size_t start = 0;;) {
        const size_t end = levelEnd(name, start);
        const std::string_view level = name.substr(start, end - start);
        if (end == name.size()) return canonical.append(level).append(path.substr(unmarked.size()));
        if (std::ranges::count(wrapperLevels, level) == 0) canonical.append(level) += '/';
        start = end + 1;
    }
}

Renames::Renames(const std::vector<std::string>& rules) {
    for (const std::string& text : rules) {
        const size_t split = text.rfind('=');
        if (split == std::string::npos) fail("the rule '{}' is not of the form REGEX=REPLACEMENT", text);
        Rule rule{std::make_shared<const RE2>(text.substr(0, split), RE2::Quiet), text.substr(split + 1)};
        if (!rule.pattern->ok())
            fail("'{}' is not a regular expression: {}", rule.pattern->pattern(), rule.pattern->error());
        if (std::string cause; !rule.pattern->CheckRewriteString(rule.replacement, &cause))
            fail("'{}' cannot replace '{}': {}", rule.replacement, rule.pattern->pattern(), cause);
        rules_.push_back(std::move(rule));
    }
}

std::string Renames::apply(std::string path) const {
    for (const Rule& rule : rules_) RE2::GlobalReplace(&path, *rule.pattern, rule.replacement);
    return path;
}

std::vector<std::string> Renames::unusedOn(const std::vector<Array>& arrays) const {
    if (rules_.empty()) return {};
    std::vector<int64_t> uses(rules_.size());
    for (const Array& array : arrays) {
        std::string path = array.path;
        for (size_t n = 0; n < rules_.size(); ++n)
            uses[n] += RE2::GlobalReplace(&path, *rules_[n].pattern, rules_[n].replacement);
    }
    std::vector<std::string> warnings;
    for (size_t n = 0; n < rules_.size(); ++n) {
        if (uses[n] == 0)
            warnings.push_back(fmt::format("the rename rule '{}' matches no path", rules_[n].pattern->pattern()));
    }
    return warnings;
}

std::vector<std::optional<ArrayRow>> matchArrays(const std::vector<Array>& first, const std::vector<Array>& second,
                                                 const Renames& renames) {
    std::vector<std::optional<ArrayRow>> matches(first.size());
    // Two captures of one job mostly list the same arrays in the same order.
    const auto areNamesakes = [&](const Array& one, const Array& other) {
        return renames.apply(one.path) == other.path;
    };
    if (std::ranges::equal(first, second, areNamesakes)) {
        for (ArrayRow row = 0; row < first.size(); ++row) matches[row] = row;
        return matches;
    }
    std::unordered_map<std::string_view, ArrayRow> unmatched;
    unmatched.reserve(second.size());
    for (ArrayRow row = 0; row < second.size(); ++row) unmatched.emplace(second[row].path, row);

    std::unordered_map<std::string, Namesakes> byCanonicalPath;
    for (ArrayRow row = 0; row < first.size(); ++row) {
        const std::string path = renames.apply(first[row].path);
        if (const auto found = unmatched.find(path); found != unmatched.end()) {
            matches[row] = found->second;
            unmatched.erase(found);
        } else {
            byCanonicalPath[canonicalPath(path)].first.push_back(row);
        }
    }
    if (byCanonicalPath.empty()) return matches;
    for (const auto& [path, row] : unmatched) byCanonicalPath[canonicalPath(path)].second.push_back(row);
    for (const auto& [path, rows] : byCanonicalPath) {
        if (rows.first.size() == 1 && rows.second.size() == 1) matches[rows.first.front()] = rows.second.front();
    }
    return matches;
}

}  // namespace shardscope
