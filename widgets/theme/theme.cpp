#include "widgets/theme/theme.h"

#include <cmath>

namespace shardscope {
namespace {

std::array<QRgb, 256> gradient(const std::vector<QRgb>& stops) {
    std::array<QRgb, 256> table{};
    for (size_t n = 0; n < table.size(); ++n) {
        const double place = static_cast<double>(n * (stops.size() - 1)) / 255;
        const size_t first = std::min(static_cast<size_t>(place), stops.size() - 2);
        table[n] = blend(stops[first], stops[first + 1], place - static_cast<double>(first)).rgb();
    }
    return table;
}

/// Eight hues that people with any common colour blindness can tell from their neighbours, then a deeper set of them.
std::array<QRgb, Tint::categoryCount> categoryColors(const QColor& toward, double first, double second) {
    constexpr std::array<QRgb, 8> hues{0x3b7fc4, 0xe8862e, 0x1f9e7e, 0xd9577e, 0xd8bb2a, 0x7d62c4, 0x45bbdd, 0x8f7358};
    std::array<QRgb, Tint::categoryCount> colors{};
    for (size_t n = 0; n < hues.size(); ++n) {
        colors[n] = blend(hues[n], toward, first).rgb();
        colors[n + hues.size()] = blend(hues[n], toward, second).rgb();
    }
    return colors;
}

Theme makeLight() {
    return {.paper = QRgb{0xffffff},
            .panel = QRgb{0xf3f4f6},
            .ink = QRgb{0x1b2029},
            .mutedInk = QRgb{0x5c6675},
            .rule = QRgb{0xd9dde3},
            .neutral = QRgb{0xe6e9ee},
            .accent = QRgb{0x1f5fd1},
            .warning = QRgb{0xa86400},
            .danger = QRgb{0xc92a2a},
            .categories = categoryColors(Qt::white, 0.42, 0),
            .sequential = gradient({0xe3f2df, 0xa6dbc4, 0x55b5c1, 0x2b7cb3, 0x20408c}),
            .diverging = gradient({0x1c4f9c, 0x6ba3d6, 0xf5f3ef, 0xeba25a, 0xa8480b})};
}

Theme makeDark() {
    const QColor paper(QRgb{0x171a20});
    return {.isDark = true,
            .paper = paper,
            .panel = QRgb{0x22262e},
            .ink = QRgb{0xe6e9ef},
            .mutedInk = QRgb{0x9aa4b3},
            .rule = QRgb{0x383e49},
            .neutral = QRgb{0x303641},
            .accent = QRgb{0x74a9ff},
            .warning = QRgb{0xf0b03f},
            .danger = QRgb{0xff7070},
            .categories = categoryColors(paper, 0.34, 0),
            .sequential = gradient({0x26385f, 0x27628f, 0x2f96a3, 0x74c9a4, 0xe6f3b4}),
            .diverging = gradient({0x9ccbff, 0x3a70b0, 0x24272d, 0xb06a24, 0xffc784})};
}

Theme makeGreyscale() {
    Theme theme = makeLight();
    theme.ink = theme.accent = theme.warning = theme.danger = Qt::black;
    theme.mutedInk = QRgb{0x555555};
    theme.rule = QRgb{0xd4d4d4};
    theme.neutral = theme.panel = QRgb{0xf0f0f0};
    for (int n = 0; n < std::ssize(theme.categories); ++n) {
        // A stride of three keeps neighbours far apart.
        const int grey = 0xe0 - 22 * (n * 3 % 8) - 11 * (n / 8);
        theme.categories[n] = qRgb(grey, grey, grey);
    }
    theme.sequential = theme.diverging = gradient({0xe8e8e8, 0x202020});
    return theme;
}

}  // namespace

Tint Tint::ofRole(Role role) {
    constexpr std::array<size_t, roleCount> categoryOfRole{7, 0, 3, 1, 5, 2, 6, 4, 7};
    return category(categoryOfRole.at(static_cast<size_t>(role)));
}

const Theme& Theme::light() {
    static const Theme theme = makeLight();
    return theme;
}

const Theme& Theme::dark() {
    static const Theme theme = makeDark();
    return theme;
}

const Theme& Theme::greyscale() {
    static const Theme theme = makeGreyscale();
    return theme;
}

QRgb Theme::fill(Tint tint) const {
    const auto onScale = [&] { return tint.value > 0 ? static_cast<size_t>(std::min(tint.value, 1.0F) * 255) : 0; };
    switch (tint.kind) {
        case Tint::Kind::Category:
            return categories[static_cast<size_t>(tint.value)];
        case Tint::Kind::Sequential:
            return sequential[onScale()];
        case Tint::Kind::Diverging:
            return diverging[onScale()];
        case Tint::Kind::Danger:
            return danger.rgb();
        case Tint::Kind::Neutral:
            break;
    }
    return neutral.rgb();
}

QColor Theme::line(size_t category) const {
    constexpr size_t hueCount = Tint::categoryCount / 2;
    const QColor hue(categories[hueCount + category % hueCount]);
    return blend(hue, ink, category % Tint::categoryCount < hueCount ? 0.08 : 0.42);
}

QColor Theme::inkOn(QRgb fill) {
    const double luma = 0.299 * qRed(fill) + 0.587 * qGreen(fill) + 0.114 * qBlue(fill);
    return luma > 138 ? QColor(0x16, 0x16, 0x16) : QColor(Qt::white);
}

QColor blend(const QColor& from, const QColor& to, double fraction) {
    const auto mix = [&](int a, int b) { return static_cast<int>(std::lround(std::lerp(a, b, fraction))); };
    return {mix(from.red(), to.red()), mix(from.green(), to.green()), mix(from.blue(), to.blue())};
}

QColor translucent(QColor color, double opacity) {
    color.setAlphaF(static_cast<float>(opacity));
    return color;
}

}  // namespace shardscope
