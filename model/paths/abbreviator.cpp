#include "model/paths/abbreviator.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "model/core/text.h"
#include "model/paths/levels.h"

namespace shardscope {
namespace {

/// Numbers and folds of numbers are left out, so that `layer_3` and `layer_{0..2}` count as one name.
std::string wordOfLevel(std::string_view level) {
    std::string word(level);
    std::erase_if(word,
                  [](char c) { return isDigit(c) || std::string_view("{}.,").find(c) != std::string_view::npos; });
    return word;
}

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
    for (const std::string_view level : levelsOf(path)) ++uses_[wordOfLevel(level)];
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
        const auto found = uses_.find(wordOfLevel(level));
        uses.push_back(found == uses_.end() ? 0 : found->second);
    }
    std::vector<size_t> commonestFirst(levels.size());
    std::iota(commonestFirst.begin(), commonestFirst.end(), 0);
    // Of two levels that are as common, the longer says more.
    std::ranges::stable_sort(commonestFirst, {},
                             [&](size_t level) { return std::pair(-uses[level], levels[level].size()); });

    std::vector<bool> isKept(levels.size(), true);
    for (size_t n = 0; n + 1 < levels.size(); ++n) {
        isKept[commonestFirst[n]] = false;
        text = joinKeptLevels(path, levels, isKept);
        if (fits(text)) return text;
    }
    return std::string(levels[commonestFirst.back()]);
}

}  // namespace shardscope
