#include "widgets/views/plan/meshes_figure.h"

#include <numeric>

#include "model/core/wording.h"
#include "widgets/canvas/axis.h"
#include "widgets/canvas/frame.h"
#include "widgets/views/plan/plan_options.h"

namespace shardscope {
namespace {

int64_t neededOn(const Candidate& candidate) {
    return std::max(candidate.cost.bytes, candidate.peak ? candidate.peak->bytes : 0);
}

class MeshesFigure : public Figure {
public:
    MeshesFigure(std::shared_ptr<const SearchResult> result, const std::vector<PlannedAxis>& chosen)
        : result_(std::move(result)),
          chosen_(std::ranges::find(result_->candidates, chosen, &Candidate::mesh) - result_->candidates.begin()) {}

    void draw(Canvas& canvas, const QRectF& bounds) const override {
        const QRectF room = drawFrame(canvas, bounds, frameIn(canvas.theme()));
        const double height = room.height() - tickRowHeight;
        const double pitch = std::clamp(height / static_cast<double>(all().size()), 18.0, 30.0);
        const std::vector<size_t> shown = shownIn(static_cast<size_t>(std::max(0.0, height + 0.01) / pitch));
        double labelWidth = 0;
        double noteWidth = 0;
        for (const size_t n : shown) {
            labelWidth = std::min(std::max(labelWidth, textWidth(axesText(all()[n].mesh), FontRole::Body) + 5),
                                  room.width() * 0.3);
            noteWidth =
                std::min(std::max(noteWidth, textWidth(noteOf(all()[n]), FontRole::Body) + 1), room.width() * 0.4);
        }
        const QRectF area(room.left() + labelWidth + 8, room.top(), room.width() - labelWidth - noteWidth - 20,
                          pitch * static_cast<double>(shown.size()));
        if (shown.empty() || area.width() < 20) return;
        const Scale across = Scale::across(area, 0, scaleEnd(shown));
        drawAxis(canvas, area, across, room);
        QRectF line(room.topLeft(), QSizeF(room.width(), pitch));
        for (const size_t n : shown) {
            const Candidate& candidate = all()[n];
            if (n == chosen_) canvas.fill(line, translucent(canvas.theme().accent, 0.14), 3);
            canvas.text({line.left() + 4, line.top(), labelWidth - 4, pitch}, axesText(candidate.mesh),
                        {.elision = Qt::ElideMiddle});
            drawBar(canvas, candidate, across, {area.left(), line.top() + 3, area.width(), pitch - 6});
            canvas.text({QPointF(area.right() + 12, line.top()), line.bottomRight()}, noteOf(candidate),
                        {.color = candidate.fits() ? canvas.theme().mutedInk : canvas.theme().danger});
            canvas.onHit(line, [this, &candidate, line](QPointF) { return hitOf(candidate, line); });
            line.translate(0, pitch);
        }
        if (static_cast<double>(limit()) <= across.to)
            canvas.line({across(limit()), area.top()}, {across(limit()), area.bottom()}, canvas.theme().danger, 1.5,
                        Qt::DashLine);
        if (shown.size() == all().size()) return;
        canvas.label({room.left() + 4, area.bottom() + 4, labelWidth - 16, 15},
                     "and " + countText(std::ssize(all()) - std::ssize(shown)) + " more",
                     {FontRole::Small, canvas.theme().mutedInk});
    }

private:
    const std::vector<Candidate>& all() const { return result_->candidates; }
    int64_t limit() const { return result_->plan.memoryLimit; }

    /// The best that find room, and the chosen one in any case.
    std::vector<size_t> shownIn(size_t places) const {
        std::vector<size_t> shown(std::min(places, all().size()));
        std::iota(shown.begin(), shown.end(), 0);
        if (!shown.empty() && chosen_ < all().size()) shown.back() = std::max(shown.back(), chosen_);
        return shown;
    }

    /// Neither a mesh that is far over the limit nor a limit far over all meshes may shrink the other bars to slivers.
    double scaleEnd(const std::vector<size_t>& shown) const {
        double least = std::numeric_limits<double>::max();
        double most = 1;
        for (const size_t n : shown) {
            least = std::min(least, static_cast<double>(neededOn(all()[n])));
            most = std::max(most, static_cast<double>(neededOn(all()[n])));
        }
        const auto allowed = static_cast<double>(limit());
        if (allowed > 4 * most) return most;
        return std::max(allowed * 1.02, std::min(most, 1.5 * std::max(allowed, least)));
    }

    static std::string noteOf(const Candidate& candidate) {
        if (!candidate.fits()) return fmt::format("{}: {}", bytesText(neededOn(candidate)), outcomeText(candidate));
        if (!candidate.peak)
            return fmt::format("{}, leaves {}", bytesText(candidate.cost.bytes), bytesText(candidate.headroom));
        return fmt::format("{} {}, leaves {}", candidate.peak->exact ? "peak" : "estimated peak",
                           bytesText(neededOn(candidate)), bytesText(candidate.headroom));
    }

    Frame frameIn(const Theme& theme) const {
        Frame frame{.title = "Predicted state per device, for each mesh of " + countText(result_->devices, "device")};
        frame.facts = {fmt::format("the state fits on {} of {}",
                                   std::ranges::count_if(all(),
                                                         [&](const Candidate& one) {
                                                             return !one.cost.refused && one.cost.bytes <= limit();
                                                         }),
                                   countText(std::ssize(all()), "mesh", "meshes")),
                       "least split first, as a rule of thumb"};
        for (size_t role = 0; role < roleCount; ++role) {
            if (std::ranges::any_of(all(), [&](const Candidate& one) { return one.cost.byRole.at(role) > 0; }))
                frame.swatches.push_back(
                    {roleLabel(static_cast<Role>(role)), theme.fill(Tint::ofRole(static_cast<Role>(role)))});
        }
        const bool hasPeaks = std::ranges::any_of(all(), [](const Candidate& one) { return one.peak.has_value(); });
        if (hasPeaks) frame.swatches.push_back({"the rest of the step's peak", theme.mutedInk, Swatch::Kind::Hatch});
        if (std::ranges::any_of(all(), [](const Candidate& one) { return one.cost.refused.has_value(); }))
            frame.swatches.push_back({"a size does not divide", theme.danger, Swatch::Kind::CrossHatch});
        frame.swatches.push_back({"limit " + bytesText(limit()), theme.danger, Swatch::Kind::Dashes});
        frame.notes = {hasPeaks ? "A prediction. Activations are counted only where a step's peak is shown."
                                : std::string(predictionNotice)};
        if (!result_->missingState.empty())
            frame.notes.front() += " The state lacks what training adds: " + result_->missingState + ".";
        return frame;
    }

    static void drawAxis(Canvas& canvas, const QRectF& area, const Scale& across, const QRectF& room) {
        const double step = std::max(1.0, roundStep(across.to * std::min(0.5, 70 / area.width()), true));
        std::vector<Tick> ticks;
        for (int n = 0; n * step <= across.to; ++n) {
            ticks.push_back({across(n * step), bytesText(std::llround(n * step))});
            canvas.line({across(n * step), area.top()}, {across(n * step), area.bottom()}, canvas.theme().rule);
        }
        drawTicks(canvas, area, Edge::Bottom, ticks, {area.topLeft() - QPointF(12, 0), room.bottomRight()});
    }

    static void drawBar(Canvas& canvas, const Candidate& candidate, const Scale& across, const QRectF& track) {
        const auto stretch = [&](int64_t from, int64_t to) {
            return QRectF(QPointF(std::min(across(from), track.right()), track.top()),
                          QPointF(std::min(across(to), track.right()), track.bottom()));
        };
        int64_t bytes = 0;
        for (size_t role = 0; role < roleCount; ++role) {
            const QRectF part = stretch(bytes, bytes + candidate.cost.byRole.at(role));
            if (part.width() > 0) canvas.fill(part, canvas.theme().fill(Tint::ofRole(static_cast<Role>(role))));
            bytes += candidate.cost.byRole.at(role);
        }
        if (const QRectF rest = stretch(bytes, neededOn(candidate)); rest.width() > 0) {
            canvas.fill(rest, canvas.theme().neutral);
            canvas.hatch(rest, canvas.theme().mutedInk);
        }
        if (candidate.cost.refused) canvas.hatch(stretch(0, bytes), canvas.theme().danger, true);
        if (across(neededOn(candidate)) <= track.right() + 0.5) return;
        // The usual mark of a bar that is cut short.
        for (const double back : {8.0, 14.0})
            canvas.line({track.right() - back + 3, track.top() - 1}, {track.right() - back - 3, track.bottom() + 1},
                        canvas.theme().paper, 2.5);
    }

    Hit hitOf(const Candidate& candidate, const QRectF& line) const {
        Hit hit{.lines = {axesText(candidate.mesh), exactBytesText(candidate.cost.bytes) + " per device"},
                .outline = line};
        for (size_t role = 0; role < roleCount; ++role) {
            if (const int64_t bytes = candidate.cost.byRole.at(role); bytes > 0)
                hit.lines.push_back(fmt::format("{}: {}", roleLabel(static_cast<Role>(role)), bytesText(bytes)));
        }
        hit.lines.push_back(candidate.cost.refused ? outcomeText(candidate)
                                                   : headroomText(candidate.cost.bytes, limit(), candidate.peak));
        hit.options = {{meshOption.flag, {axesText(candidate.mesh)}},
                       {automaticOption.flag, {result_->plan.automatic ? "on" : "off"}},
                       {planPartOption.flag, {"meshes"}}};
        return hit;
    }

    std::shared_ptr<const SearchResult> result_;
    size_t chosen_;  ///< Past the end where the plan's mesh is none of them.
};

}  // namespace

FigurePtr meshesFigure(std::shared_ptr<const SearchResult> result, const std::vector<PlannedAxis>& chosen) {
    return std::make_shared<MeshesFigure>(std::move(result), chosen);
}

}  // namespace shardscope
