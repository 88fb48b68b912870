#include "model/analysis/path_pattern.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <vector>

namespace shardscope {
namespace {

bool isPathDigit(char c) {
    return c >= '0' && c <= '9';
}

/// Takes the text up to the next run of digits off `rest`, and then that run, which it gives.
std::string_view takeDigits(std::string_view& rest) {
    const auto* first = std::ranges::find_if(rest, isPathDigit);
    const std::string_view digits(first, std::find_if_not(first, rest.end(), isPathDigit));
    rest = {digits.end(), rest.end()};
    return digits;
}

std::string numbersText(const std::vector<std::string_view>& texts) {
    if (std::ranges::count(texts, texts.front()) == std::ssize(texts)) return std::string(texts.front());
    std::vector<uint64_t> numbers(texts.size());
    for (size_t n = 0; n < texts.size(); ++n) {
        if (std::from_chars(texts[n].begin(), texts[n].end(), numbers[n]).ec != std::errc()) return "*";
    }
    std::ranges::sort(numbers);
    numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
    if (numbers.back() - numbers.front() == numbers.size() - 1) {
        return fmt::format("{{{}..{}}}", numbers.front(), numbers.back());
    }
    return numbers.size() <= 4 ? fmt::format("{{{}}}", fmt::join(numbers, ",")) : "*";
}

}  // namespace

void writePathPattern(std::string_view path, std::string& pattern) {
    pattern.clear();
    for (const char c : path) {
        if (!isPathDigit(c)) {
            pattern += c;
        } else if (pattern.empty() || pattern.back() != '0') {
            pattern += '0';
        }
    }
}

std::string foldedPath(std::span<const std::string_view> paths) {
    if (paths.empty()) return {};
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
        folded += numbersText(numbers);
    }
    return folded;
}

}  // namespace shardscope
