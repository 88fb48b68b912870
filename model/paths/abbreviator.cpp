#include "model/paths/abbreviator.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "model/paths/levels.h"

namespace shardscope {
namespace {

std::string joinKeptLevels(std::string_view path, const std::vector<std::string_view>& levels,
                           const std::vector<bool>& isKept) {
    std::string text;
    for (size_t n = 0; n < levels.size(); ++n) {
        if (n > 0 && !isKept[n] && !isKept[n - 1]) continue;
        const auto start = static_cast<size_t>(levels[n].data() - path.data());
        // A dot beside an ellipsis would read as part of it.
        if (n > 0 && (path[start - 1] != '.' || (isKept[n] && isKept[n - 1]))) text += path[start - 1];
        text += isKept[n] ? levels[n] : "…";
    }
    return text;
}

}  // namespace

void PathAbbreviator::add(std::string_view path) {
    for (const std::string_view level : levelsOf(path)) ++uses_[std::string(level)];
}

std::string PathAbbreviator::shorten(std::string_view path, const std::function<bool(const std::string&)>& fits) const {
    constexpr size_t mostLevels = 64;
    std::string text(path);
    if (path.find(' ') != std::string_view::npos || fits(text)) return text;
    const std::vector<std::string_view> levels = levelsOf(path);
    if (levels.size() > mostLevels) return text;

    std::vector<int64_t> uses;
    uses.reserve(levels.size());
    for (const std::string_view level : levels) {
        const auto found = uses_.find(level);
        // Wrappers add levels such as `_orig_mod`, which say least of all.
        const bool isWrapper = level.starts_with('_');
        uses.push_back(isWrapper ? INT64_MAX : found == uses_.end() ? 0 : found->second);
    }
    std::vector<size_t> commonestFirst(levels.size());
    std::iota(commonestFirst.begin(), commonestFirst.end(), 0);
    // Of two levels that are as common, the longer says more.
    std::ranges::stable_sort(commonestFirst, {},
                             [&](size_t level) { return std::pair(-uses[level], levels[level].size()); });

    std::vector<bool> isKept(levels.size(), true);
    size_t dropped = 0;
    do {
        if (dropped + 1 == levels.size()) return joinKeptLevels(path, levels, isKept);
        isKept[commonestFirst[dropped++]] = false;
    } while (!fits(joinKeptLevels(path, levels, isKept)));

    // Leaving out a long level may have made room again for short ones.
    while (dropped-- > 0) {
        isKept[commonestFirst[dropped]] = true;
        if (!fits(joinKeptLevels(path, levels, isKept))) isKept[commonestFirst[dropped]] = false;
    }
    return joinKeptLevels(path, levels, isKept);
}

}  // namespace shardscope
