#include "model/paths/path_pattern.h"

#include <algorithm>
#include <map>
#include <utility>

#include "model/core/text.h"
#include "model/core/wording.h"

namespace shardscope {
namespace {

/// Takes the text up to the next run of digits off `rest`, and then that run, which it gives.
std::string_view takeDigits(std::string_view& rest) {
    const auto* first = std::ranges::find_if(rest, isDigit);
    const std::string_view digits(first, std::find_if_not(first, rest.end(), isDigit));
    rest = {digits.end(), rest.end()};
    return digits;
}

}  // namespace

void writePathPattern(std::string_view path, std::string& pattern) {
    pattern.resize(path.size());
    char* end = pattern.data();
    bool isInNumber = false;
    for (const char c : path) {
        const bool wasInNumber = std::exchange(isInNumber, isDigit(c));
        if (!isInNumber || !wasInNumber) *end++ = isInNumber ? '0' : c;
    }
    pattern.resize(end - pattern.data());
}

std::string foldedPath(std::span<const std::string_view> paths) {
    if (paths.size() <= 1) return std::string(paths.empty() ? "" : paths.front());
    std::string pattern;
    writePathPattern(paths.front(), pattern);
    std::vector<std::string_view> rests(paths.begin(), paths.end());
    std::vector<std::string_view> numbers(paths.size());
    std::string folded;
    for (const char c : pattern) {
        if (c != '0') {
            folded += c;
            continue;
        }
        std::ranges::transform(rests, numbers.begin(), takeDigits);
        folded += numberSetText(numbers);
    }
    return folded;
}

std::vector<PathFold> foldPaths(std::span<const std::string_view> paths, std::span<const int64_t> kinds) {
    std::vector<PathFold> folds;
    std::map<std::pair<int64_t, std::string>, size_t> foldOfKey;
    std::pair<int64_t, std::string> key;
    for (size_t n = 0; n < paths.size(); ++n) {
        key.first = kinds.empty() ? 0 : kinds[n];
        writePathPattern(paths[n], key.second);
        const auto [entry, isNew] = foldOfKey.try_emplace(key, folds.size());
        if (isNew) folds.emplace_back();
        folds[entry->second].members.push_back(n);
    }
    std::vector<std::string_view> alike;
    for (PathFold& fold : folds) {
        alike.clear();
        for (const size_t n : fold.members) alike.push_back(paths[n]);
        fold.name = foldedPath(alike);
    }
    return folds;
}

}  // namespace shardscope
