#include "widgets/report/tooltip_regions.h"

#include <map>
#include <set>

namespace shardscope {
namespace {

constexpr int sampleSide = 3;

/// A scene answers only point by point, so it is asked on a grid.
struct TooltipSamples {
    using Lines = std::vector<std::string>;

    std::set<Lines> distinct;
    std::vector<std::vector<const Lines*>> rows;  ///< Null where there is no tooltip.

    TooltipSamples(const Scene& scene, QSize size) {
        for (int y = 0; y < size.height(); y += sampleSide) {
            std::vector<const Lines*>& row = rows.emplace_back();
            for (int x = 0; x < size.width(); x += sampleSide) {
                std::optional<Hit> hit = scene.hitAt({x + sampleSide / 2.0, y + sampleSide / 2.0});
                row.push_back(hit && !hit->lines.empty() ? &*distinct.insert(std::move(hit->lines)).first : nullptr);
            }
        }
    }
};

struct JoinedSamples {
    QRect box;
    const TooltipSamples::Lines* lines = nullptr;
};

/// Takes every `stride`th sample each way, and joins neighbours that have the same answer.
std::vector<JoinedSamples> joinSamples(const TooltipSamples& samples, size_t stride) {
    const int side = sampleSide * static_cast<int>(stride);
    std::vector<JoinedSamples> joined;
    std::map<int, size_t> above;  // by left edge, those that reach down to the row before
    int y = 0;
    for (size_t row = stride / 2; row < samples.rows.size(); row += stride, y += side) {
        std::vector<JoinedSamples> runs;
        int x = 0;
        for (size_t column = stride / 2; column < samples.rows[row].size(); column += stride, x += side) {
            const TooltipSamples::Lines* lines = samples.rows[row][column];
            if (runs.empty() || runs.back().lines != lines) runs.push_back({{x, y, 0, side}, lines});
            runs.back().box.adjust(0, 0, side, 0);
        }
        std::map<int, size_t> here;
        for (const JoinedSamples& run : runs) {
            if (!run.lines) continue;
            const auto found = above.find(run.box.left());
            const bool continues = found != above.end() && joined[found->second].box.width() == run.box.width() &&
                                   joined[found->second].lines == run.lines;
            here[run.box.left()] = continues ? found->second : joined.size();
            if (continues) joined[found->second].box.adjust(0, 0, 0, side);
            if (!continues) joined.push_back(run);
        }
        above = std::move(here);
    }
    return joined;
}

}  // namespace

std::vector<TooltipRegion> tooltipRegions(const Scene& scene, QSize size, size_t most) {
    const TooltipSamples samples(scene, size);
    std::vector<JoinedSamples> joined = joinSamples(samples, 1);
    for (size_t stride = 2; joined.size() > most; ++stride) joined = joinSamples(samples, stride);
    std::vector<TooltipRegion> regions;
    regions.reserve(joined.size());
    for (const auto& [box, lines] : joined) regions.push_back({box, *lines});
    return regions;
}

}  // namespace shardscope
