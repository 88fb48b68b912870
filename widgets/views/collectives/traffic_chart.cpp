#include "widgets/views/collectives/traffic_chart.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/core/wording.h"
#include "widgets/canvas/frame.h"

namespace shardscope {
namespace {

constexpr double trafficRowHeight = 22;
constexpr double trafficGap = 10;
constexpr size_t mostListedGroups = 4;

struct TrafficBar {
    std::string label;
    std::string value;
    int64_t bytes = 0;
    int64_t acrossHostsBytes = 0;  ///< The part of `bytes` that is hatched.
    Tint tint;
    std::vector<std::string> details;
};

std::string runsPhrase(const Collective& collective) {
    if (collective.runs < 0) return "an unknown number of runs";
    return (collective.isConditional ? "at most " : "") + countText(collective.runs, "run");
}

std::string collectiveTitle(const ProgramTraffic& traffic, const Collective& collective) {
    const Origins& origins = traffic.program().history.origins;
    const StackFrame* frame = origins.sourceFrame(collective.origin);
    const bool isBackward = origins[collective.origin].phase == Phase::Backward;
    return fmt::format("{}: {} over {}{}", frame ? frame->label() : "no source line", collectiveName(collective.kind),
                       traffic.spread(collective).label(), isBackward ? ", backward" : "");
}

std::string groupsSentence(const ProgramTraffic& traffic, const Collective& collective) {
    const std::vector<std::vector<DeviceId>> groups = traffic.deviceGroups(collective);
    if (groups.empty()) return "Its groups are in a form that is not understood.";
    const bool arePairs = collective.kind == CollectiveKind::Permute;
    std::vector<std::string> listed;
    for (const std::vector<DeviceId>& group : std::span(groups).first(std::min(groups.size(), mostListedGroups))) {
        listed.push_back(arePairs ? fmt::format("{}", fmt::join(group, " → ")) : "{" + idsText(group, 4) + "}");
    }
    const std::optional<bool> crosses = traffic.spread(collective).crossesHosts;
    return fmt::format("{} of {}{}: {}{}", countText(std::ssize(groups), arePairs ? "pair" : "group"),
                       traffic.mesh().knowsDevices ? "devices" : "positions in the mesh",
                       !crosses   ? ""
                       : *crosses ? ", across hosts"
                                  : ", each within a host",
                       fmt::join(listed, ", "), groups.size() > listed.size() ? " …" : "");
}

std::vector<std::string> collectiveDetails(const ProgramTraffic& traffic, const ListedCollective& collective) {
    const Origins& origins = traffic.program().history.origins;
    const Origin& origin = origins[collective.origin];
    std::vector<std::string> lines{
        fmt::format("{} {}, {} on each device, in {}{}",
                    collective.gathersActivation ? "Gathers the activation" : "Yields", origin.type,
                    bytesText(collective.resultBytes), runsPhrase(collective),
                    origin.phase == Phase::Unknown ? "" : fmt::format(" of the {} pass", phaseName(origin.phase))),
        groupsSentence(traffic, collective)};
    if (!origin.operation.empty()) lines.push_back(origin.operation);
    std::vector<std::string> stack;
    stack.reserve(origin.stack.size());
    for (const int32_t row : origin.stack) stack.push_back(origins.frame(row).label());
    if (stack.size() > 1) lines.push_back(fmt::format("{}", fmt::join(stack, " ← ")));
    return lines;
}

TrafficBar barOfTotal(const TrafficTotal& total, Tint tint) {
    const std::string count = countText(total.collectives, "collective");
    if (total.isUnknown()) return {total.label, "unknown, in " + count};
    TrafficBar bar{total.label,
                   fmt::format("{}{} in {}", total.uncounted > 0 ? "≥ " : "", bytesText(total.sentBytes), count),
                   total.sentBytes,
                   std::max<int64_t>(total.acrossHostsBytes, 0),
                   tint,
                   {"Each device sends " + exactBytesText(total.sentBytes)}};
    if (total.acrossHostsBytes >= 0) {
        bar.details.push_back(fmt::format("{} within a host, {} across hosts", bytesText(total.withinHostBytes),
                                          bytesText(total.acrossHostsBytes)));
    }
    return bar;
}

TrafficBar barOfCollective(const TrafficOutline& outline, const ListedCollective& collective) {
    const ProgramTraffic& traffic = outline.traffic;
    const int64_t sent = traffic.sentBytes(collective);
    const int64_t drawn = std::max<int64_t>(sent, 0);
    return {collectiveTitle(traffic, collective),
            fmt::format("{} in {}", sent < 0 ? "unknown," : bytesText(sent), runsPhrase(collective)),
            drawn,
            traffic.spread(collective).crossesHosts.value_or(false) ? drawn : 0,
            outline.tintOf(collective),
            collectiveDetails(traffic, collective)};
}

/// Takes a row from the top of `room`.
QRectF takeTrafficRow(QRectF& room) {
    const QRectF row(room.topLeft(), QSizeF(room.width(), trafficRowHeight));
    room.setTop(row.bottom());
    return row;
}

size_t trafficRowsIn(const QRectF& room) {
    return static_cast<size_t>(std::max(0.0, room.height()) / trafficRowHeight);
}

/// Draws the bars on one scale, then a count of the `all` that they are the first of.
void drawTrafficBars(Canvas& canvas, QRectF& room, const std::vector<TrafficBar>& bars, size_t all) {
    double labelWidth = 0;
    double valueWidth = 0;
    int64_t longest = 1;
    for (const TrafficBar& bar : bars) {
        labelWidth = std::max(labelWidth, std::min(textWidth(bar.label, FontRole::Body) + 1,
                                                   std::max(room.width() * 0.5, room.width() - 280)));
        valueWidth = std::max(valueWidth, std::min(textWidth(bar.value, FontRole::Body) + 1, room.width() * 0.3));
        longest = std::max(longest, bar.bytes);
    }
    const double perByte = std::max(0.0, room.width() - labelWidth - valueWidth - 2 * trafficGap) / double(longest);
    for (const TrafficBar& bar : bars) {
        const QRectF row = takeTrafficRow(room);
        canvas.text({row.topLeft(), QSizeF(labelWidth, row.height())}, bar.label, {.elision = Qt::ElideMiddle});
        const double width = bar.bytes > 0 ? std::max(1.0, double(bar.bytes) * perByte) : 0;
        const QRectF box(row.left() + labelWidth + trafficGap, row.top() + 3, width, row.height() - 6);
        const QRgb fill = canvas.theme().fill(bar.tint);
        if (bar.bytes > 0) canvas.fill(box, fill);
        if (bar.acrossHostsBytes > 0) {
            canvas.hatch({box.topLeft(), QSizeF(double(bar.acrossHostsBytes) * perByte, box.height())},
                         translucent(Theme::inkOn(fill), 0.55));
        }
        canvas.text({QPointF(box.right() + trafficGap / 2, row.top()), row.bottomRight()}, bar.value,
                    {.color = canvas.theme().mutedInk});
        std::vector<std::string> lines{bar.label};
        lines.insert(lines.end(), bar.details.begin(), bar.details.end());
        canvas.onHit(row, [lines, row](QPointF) { return Hit{.lines = lines, .outline = row}; });
    }
    if (bars.size() < all && trafficRowsIn(room) > 0) {
        canvas.text(takeTrafficRow(room), fmt::format("and {} more", countText(int64_t(all - bars.size()))),
                    {.color = canvas.theme().mutedInk});
    }
}

/// How many of `count` bars to draw in so many rows, leaving one to count the rest.
size_t barsThatFit(size_t count, size_t rows) {
    return count <= rows ? count : std::max<size_t>(rows, 1) - 1;
}

class TrafficChart : public Figure {
public:
    TrafficChart(TrafficOutlinePtr outline, std::optional<size_t> chosen)
        : outline_(std::move(outline)), chosen_(chosen), total_(outline_->traffic.total()) {
        frame_.title = trafficHeadline(outline_->traffic);
        frame_.facts = {"bytes that each device sends, as a ring would"};
        frame_.notes = outline_->traffic.notes();
        if (total_.acrossHostsBytes >= 0) frame_.facts.push_back(bytesText(total_.acrossHostsBytes) + " across hosts");
    }

    void draw(Canvas& canvas, const QRectF& bounds) const override {
        Frame frame = frame_;
        if (total_.acrossHostsBytes > 0)
            frame.swatches = {{"across hosts", canvas.theme().mutedInk, Swatch::Kind::Hatch}};
        QRectF room = drawFrame(canvas, bounds, frame);
        const std::vector<TrafficTotal>& totals = outline_->totals;
        std::vector<TrafficBar> bars;
        const size_t shown = barsThatFit(totals.size(), (trafficRowsIn(room) + 1) / 2);
        bars.reserve(shown);
        for (size_t n = 0; n < shown; ++n) bars.push_back(barOfTotal(totals[n], Tint::category(n)));
        drawTrafficBars(canvas, room, bars, totals.size());
        room.setTop(room.top() + trafficGap);
        if (trafficRowsIn(room) == 0) return;
        canvas.line(room.topLeft(), room.topRight(), canvas.theme().rule);
        room.setTop(room.top() + trafficGap / 2);
        chosen_ ? drawChosen(canvas, room, outline_->listed[*chosen_]) : drawCollectives(canvas, room);
    }

private:
    void drawCollectives(Canvas& canvas, QRectF& room) const {
        const std::vector<ListedCollective>& listed = outline_->listed;
        std::vector<TrafficBar> bars;
        for (const ListedCollective& one : std::span(listed).first(barsThatFit(listed.size(), trafficRowsIn(room)))) {
            bars.push_back(barOfCollective(*outline_, one));
        }
        drawTrafficBars(canvas, room, bars, listed.size());
    }

    void drawChosen(Canvas& canvas, QRectF& room, const ListedCollective& chosen) const {
        if (trafficRowsIn(room) == 0) return;
        const TrafficBar bar = barOfCollective(*outline_, chosen);
        canvas.onHit(room, [lines = bar.details](QPointF) { return Hit{.lines = lines}; });
        canvas.text(takeTrafficRow(room), bar.label, {.type = FontRole::Strong, .elision = Qt::ElideMiddle});
        for (const std::string& line : bar.details) {
            if (trafficRowsIn(room) > 0) canvas.text(takeTrafficRow(room), line);
        }
    }

    TrafficOutlinePtr outline_;
    std::optional<size_t> chosen_;
    TrafficTotal total_;
    Frame frame_;
};

}  // namespace

TrafficOutline::TrafficOutline(ProgramTraffic placed)
    : traffic(std::move(placed)), totals(traffic.totalsByAxis()), listed(traffic.ranked(CollectiveListing::Folded)) {}

Tint TrafficOutline::tintOf(const Collective& collective) const {
    return Tint::category(std::ranges::find(totals, traffic.spread(collective).label(), &TrafficTotal::label) -
                          totals.begin());
}

FigurePtr trafficChart(TrafficOutlinePtr outline) {
    return std::make_shared<TrafficChart>(std::move(outline), std::nullopt);
}

FigurePtr chosenCollectiveChart(TrafficOutlinePtr outline, size_t chosen) {
    return std::make_shared<TrafficChart>(std::move(outline), chosen);
}

}  // namespace shardscope
