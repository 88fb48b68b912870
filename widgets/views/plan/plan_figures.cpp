#include "widgets/views/plan/plan_figures.h"

#include "widgets/charts/bars_figure.h"
#include "widgets/views/compare/compare_figures.h"

namespace shardscope {

FigurePtr plannedDevicesFigure(const MeasuredCapturePtr& recorded, const Prediction& prediction) {
    std::vector<Device> rows = prediction.measured->devices().rows();
    rows.insert(rows.end(), recorded->devices().begin(), recorded->devices().end());
    Bars bars{{.title = "Predicted array bytes per device",
               .facts = {verdictText(*recorded, prediction)},
               .notes = {std::string(noticeFor(prediction.peak))}},
              std::make_shared<const DeviceTable>(std::move(rows))};
    bars.series = {{"recorded", Tint(), bytesOn(*bars.devices, *recorded)},
                   {"predicted", Tint::category(8), bytesOn(*bars.devices, *prediction.measured)}};
    // Recorded bars that are unknown say nothing, and ones far longer would leave slivers of the predicted. The verdict
    // has their figure.
    const auto most = [](const MeasuredCapture& measured) {
        return measured.devices().empty() ? 0 : std::ranges::max(measured.deviceBytes());
    };
    if (!recorded->knowsDeviceBytes() || most(*recorded) / 8 > most(*prediction.measured))
        bars.series.erase(bars.series.begin());
    if (!prediction.missingState.empty())
        bars.frame.notes.front() += " The state lacks what training adds: " + prediction.missingState + ".";
    // One line can only stand for a limit that all devices share.
    const DeviceTable& planned = prediction.measured->devices();
    if (!planned.empty() &&
        std::ranges::count(planned, planned[0].memoryLimit, &Device::memoryLimit) == std::ssize(planned)) {
        bars.limit = planned[0].memoryLimit;
    }
    return barsFigure(std::move(bars));
}

FigurePtr plannedLayoutsFigure(const MeasuredCapturePtr& recorded, const Prediction& prediction, ArrayRow array) {
    return splitFigure(
        Qt::Horizontal,
        {layoutSide("Recorded", recorded, array),
         {flaggedFigure(layoutSide("Predicted", prediction.measured, array).figure, std::string(predictionNotice))}});
}

}  // namespace shardscope
