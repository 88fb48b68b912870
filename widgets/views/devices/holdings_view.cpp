#include "widgets/views/devices/holdings_view.h"

#include <fmt/format.h>

#include "model/analysis/memory/holding_folds.h"
#include "model/core/wording.h"
#include "model/data/tables.h"
#include "widgets/charts/captions.h"
#include "widgets/charts/ranking_figure.h"
#include "widgets/charts/simple_figures.h"
#include "widgets/controls/view_panel.h"
#include "widgets/session/navigation.h"

namespace shardscope {
namespace {

/// What one device holds, as a list and as a figure.
struct DeviceHoldings {
    DeviceHoldings(const MeasuredCapture& measured, DeviceId device) {
        const std::vector<Holding> holdings = measured.holdings(device);
        folds = foldHoldings(measured, holdings);
        std::vector<RankedRow> bars;
        for (const HoldingFold& fold : folds) {
            const Array& first = measured.arrays()[fold.arrays.front()];
            const Tint tint = Tint::ofRole(first.role);
            const auto largest = static_cast<double>(std::max<int64_t>(1, folds.front().bytes()));
            rows.table.rows.push_back({fold.path, Bytes{fold.bytes()}});
            rows.bars.emplace_back(static_cast<double>(fold.bytes()) / largest, tint);
            rows.picks.push_back({first.path});
            const std::string parts =
                fold.arrays.size() > 1 ? fmt::format(" = {} × {}", fold.arrays.size(), bytesText(fold.bytesEach)) : "";
            bars.push_back({fold.path, fold.bytes(), bytesText(fold.bytes()) + parts, tint, first.path});
        }
        Frame frame{deviceTitle(measured.devices(), device)};
        if (!measured.knowsDeviceBytes()) {
            figure = messageFigure("What it holds was not recorded", {}, frame);
            return;
        }
        frame.facts = {
            fmt::format("{} in {}", bytesText(measured.bytesOn(device)), countText(std::ssize(holdings), "array")),
            captureFact(measured)};
        figure = rankingFigure(std::move(frame), std::move(bars));
    }

    std::optional<size_t> rowOf(std::optional<ArrayRow> array) const {
        const auto found = std::ranges::find_if(
            folds, [&](const HoldingFold& fold) { return array && std::ranges::count(fold.arrays, *array) > 0; });
        return found == folds.end() ? std::nullopt : std::optional<size_t>(found - folds.begin());
    }

    std::vector<HoldingFold> folds;
    Rows rows{{{"arrays", "bytes"}}};
    FigurePtr figure;
};

std::string holdingsHeadline(const MeasuredCapture& measured, DeviceId device, bool isChosen) {
    if (!measured.knowsDeviceBytes()) return fmt::format("What device {} holds was not recorded", device);
    return fmt::format("Device {}{} {} {}", device, isChosen ? "" : ", the fullest,",
                       measured.capture().info.isPrediction() ? "is predicted to hold" : "holds",
                       bytesText(measured.bytesOn(device)));
}

ViewContent makeHoldings(ViewRequest& request) {
    const MeasuredCapturePtr& measured = request.captureWithArrays();
    const DeviceId device = request.device();
    const auto holdings =
        request.remember<DeviceHoldings>(std::to_string(device), [&] { return DeviceHoldings(*measured, device); });
    const Device& details = *measured->devices().find(device);
    std::vector<std::string> facts = deviceFacts(details);
    facts.insert(facts.begin(), {details.name, details.host});
    ViewContent content{.figure = holdings->figure,
                        .table = [=] { return holdingsTable(*measured, device); },
                        .list = {holdings, &holdings->rows},
                        .currentRow = holdings->rowOf(measured->find(request.chosenArray())),
                        .remarks = {holdingsHeadline(
                            *measured, device, request.chosenDevice() == device || measured->devices().size() == 1)}};
    if (std::string text = factsText(std::move(facts)); !text.empty()) content.remarks.push_back(std::move(text));
    return content;
}

class HoldingsPanel : public ViewPanel {
public:
    HoldingsPanel(Session& session, const ViewSpecs& views) : ViewPanel(session, views, false) {
        addControl(
            toolButton("Explain", "Show what this device's memory is made of", [this] { explainDevice(session_); }));
    }
};

}  // namespace

ViewSpec holdingsView() {
    return {.id = "holdings",
            .panel = "Holdings",
            .place = ViewSpec::Place::Right,
            .options = {deviceOption, timeOption},
            .make = makeHoldings,
            .isOffered = hasPlacedArrays,
            .makePanel = panelOf<HoldingsPanel>};
}

}  // namespace shardscope
