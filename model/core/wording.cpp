#include "model/core/wording.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cmath>

#include "model/core/sorted.h"
#include "model/core/text.h"

namespace shardscope {
namespace {

std::string threeDigits(double value) {
    return std::abs(value) >= 99.95 ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value);
}

/// Takes the digits off the front of `text` and gives them without leading zeros.
std::string_view takeNumber(std::string_view& text) {
    size_t end = 0;
    while (end < text.size() && isDigit(text[end])) ++end;
    std::string_view digits = text.substr(0, end);
    text.remove_prefix(end);
    while (!digits.empty() && digits.front() == '0') digits.remove_prefix(1);
    return digits;
}

}  // namespace

std::string bytesText(int64_t bytes) {
    constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    auto value = static_cast<double>(bytes);
    size_t unit = 0;
    for (; std::abs(value) >= 1023.5; ++unit) value /= 1024;
    return fmt::format("{} {}", threeDigits(value), units.at(unit));
}

std::string bytesChangeText(int64_t bytes) {
    if (bytes == 0) return bytesText(0);
    return (bytes > 0 ? "+" : "−") + bytesText(std::abs(bytes));
}

std::string exactBytesText(int64_t bytes) {
    if (std::abs(bytes) < 1024) return bytesText(bytes);
    return fmt::format("{} ({} bytes)", bytesText(bytes), countText(bytes));
}

std::string countText(int64_t count) {
    const auto digits = static_cast<uint64_t>(count);
    return fmt::format("{}{}", count < 0 ? "−" : "", fmt::group_digits(count < 0 ? 0 - digits : digits));
}

std::string countText(int64_t count, std::string_view singular, std::string_view plural) {
    if (count == 1) return fmt::format("1 {}", singular);
    return plural.empty() ? fmt::format("{} {}s", countText(count), singular)
                          : fmt::format("{} {}", countText(count), plural);
}

std::string shapeText(const Shape& shape) {
    return fmt::format("[{}]", fmt::join(shape, ","));
}

std::string idsText(std::vector<int64_t> ids, size_t mostRuns) {
    sortUnique(ids);
    std::string text;
    size_t first = 0;
    for (size_t runs = 0; first < ids.size() && runs < mostRuns; ++runs) {
        const int64_t stride = first + 1 < ids.size() ? ids[first + 1] - ids[first] : 0;
        size_t last = first;
        while (last + 1 < ids.size() && ids[last + 1] - ids[last] == stride) ++last;
        if (!text.empty()) text += ", ";
        if (stride == 1) {
            text += fmt::format("{}–{}", ids[first], ids[last]);
        } else if (last - first >= 4) {
            text += fmt::format("{}, {} … {}", ids[first], ids[first + 1], ids[last]);
        } else {
            text += std::to_string(ids[first]);
            last = first;
        }
        first = last + 1;
    }
    if (first < ids.size()) text += fmt::format(" and {} more", countText(static_cast<int64_t>(ids.size() - first)));
    return text;
}

std::string idsText(const std::vector<DeviceId>& ids, size_t mostRuns) {
    return idsText(std::vector<int64_t>(ids.begin(), ids.end()), mostRuns);
}

std::string devicesText(const std::vector<DeviceId>& devices, size_t mostRuns) {
    return (devices.size() == 1 ? "device " : "devices ") + idsText(devices, mostRuns);
}

std::string numberSetText(std::vector<std::string_view> numbers) {
    constexpr size_t mostRuns = 4;
    sortUnique(numbers);
    if (numbers.size() == 1) return std::string(numbers.front());
    std::ranges::sort(numbers, naturalLess);
    const auto followsOn = [&](size_t n) {
        const auto number = parseInteger(numbers[n]);
        return number && *number - 1 == parseInteger(numbers[n - 1]);
    };
    std::vector<std::string> runs;
    for (size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
        while (last + 1 < numbers.size() && followsOn(last + 1)) ++last;
        runs.push_back(last == first ? std::string(numbers[first])
                                     : fmt::format("{}..{}", numbers[first], numbers[last]));
    }
    if (runs.size() > mostRuns) runs = {runs[0], runs[1], "…", runs.back()};
    return fmt::format("{{{}}}", fmt::join(runs, ","));
}

std::string durationText(double seconds) {
    const double size = std::abs(seconds);
    if (size < 1e-6) return "0 s";
    if (size < 0.9995) return threeDigits(seconds * 1000) + " ms";
    if (size < 120) return threeDigits(seconds) + " s";
    if (size < 7200) return threeDigits(seconds / 60) + " min";
    return threeDigits(seconds / 3600) + " h";
}

bool naturalLess(std::string_view a, std::string_view b) {
    std::string_view restA = a;
    std::string_view restB = b;
    while (!restA.empty() && !restB.empty()) {
        if (isDigit(restA.front()) && isDigit(restB.front())) {
            const std::string_view numberA = takeNumber(restA);
            const std::string_view numberB = takeNumber(restB);
            if (numberA.size() != numberB.size()) return numberA.size() < numberB.size();
            if (numberA != numberB) return numberA < numberB;
        } else if (restA.front() != restB.front()) {
            return static_cast<unsigned char>(restA.front()) < static_cast<unsigned char>(restB.front());
        } else {
            restA.remove_prefix(1);
            restB.remove_prefix(1);
        }
    }
    return restA.empty() && restB.empty() ? a < b : restA.empty();
}

}  // namespace shardscope
