#include "widgets/views/compare/compare_figures.h"

#include "widgets/charts/bars_figure.h"
#include "widgets/charts/simple_figures.h"
#include "widgets/views/compare/traffic_figure.h"
#include "widgets/views/layout/layout_figure.h"

namespace shardscope {
std::vector<std::optional<int64_t>> bytesOn(const DeviceTable& devices, const MeasuredCapture& measured) {
    std::vector<int64_t> bytes;
    for (const Device& device : devices)
        bytes.push_back(measured.knowsDeviceBytes() ? measured.bytesOn(device.id) : -1);
    return knownValues(bytes);
}

FigurePart layoutSide(const std::string& side, const MeasuredCapturePtr& measured, std::optional<ArrayRow> array,
                      const std::string& capture) {
    if (!array) return {messageFigure("Not there", {}, Frame{side, {capture}})};
    return {
        layoutFigure(measured, *array, {.title = side + ": " + measured->arrays()[*array].path, .firstFact = capture})};
}

FigurePtr comparisonFigure(const Comparison& comparison, const SideNames& names) {
    Bars bars{{"Array bytes per device", {changesText(comparison)}},
              comparison.traffic.devices,
              {{"before: " + names.before, Tint()}, {"after: " + names.after, Tint::category(8)}}};
    Bars growth{{"Change per device"}, comparison.traffic.devices, {{"change", Tint::category(9)}}};
    bars.series[0].values = bytesOn(*bars.devices, *comparison.before);
    bars.series[1].values = bytesOn(*bars.devices, *comparison.after);
    for (const DeviceChange& device : comparison.devices)
        growth.series[0].values.push_back(device.isKnown ? std::optional(device.growth()) : std::nullopt);
    if (comparison.arrays.empty()) {
        bars.frame.title = names.title();
        return barsFigure(std::move(bars));
    }
    FigurePtr perDevice =
        splitFigure(Qt::Vertical, {{barsFigure(std::move(bars)), 4}, {barsFigure(std::move(growth)), 3}});
    if (comparison.traffic.movedBytes == 0) return perDevice;
    return splitFigure(Qt::Horizontal, {{perDevice}, {trafficFigure(comparison.traffic, "Bytes that must move")}});
}

FigurePtr changeFigure(const Comparison& comparison, const SideNames& names, const ArrayChange& change,
                       const Job& job) {
    std::vector parts{layoutSide("Before", comparison.before, change.before, names.before),
                      layoutSide("After", comparison.after, change.after, names.after)};
    if (change.movedBytes > 0)
        parts.push_back({trafficFigure(trafficOf(comparison, change, job), "Bytes that must move"), 0.9});
    return splitFigure(Qt::Horizontal, std::move(parts));
}

FigurePtr functionFitFigure(const FunctionFit& fit, std::optional<size_t> input) {
    if (!input || !fit.inputs[*input].array) {
        const std::string title = "Bytes that a call would move";
        if (fit.traffic.movedBytes > 0) return trafficFigure(fit.traffic, title);
        const bool allFit =
            std::ranges::all_of(fit.inputs, [](const InputMatch& match) { return match.fit == InputFit::Fits; });
        return messageFigure(allFit ? "Nothing has to move" : "No movement is known", fitText(fit), Frame{title});
    }
    const InputMatch& match = fit.inputs[*input];
    FigurePart wanted = layoutSide("Wanted", fit.function, match.input);
    if (match.wanted) {
        // On the snapshot's own devices, so that the two sides can be compared tile by tile.
        const Array& held = fit.held->arrays()[*match.array];
        Capture capture;
        capture.arrays.push_back({.path = fit.function->arrays()[match.input].path,
                                  .dtype = held.dtype,
                                  .shape = held.shape,
                                  .sharding = match.wanted});
        wanted = layoutSide("Wanted",
                            std::make_shared<const MeasuredCapture>(std::move(capture), fit.held->sharedDevices()), 0);
    }
    return splitFigure(Qt::Horizontal, {layoutSide("Held", fit.held, match.array), wanted});
}

}  // namespace shardscope
