#pragma once

#include "model/analysis/compare/comparison.h"
#include "model/analysis/compare/function_inputs.h"
#include "widgets/charts/simple_figures.h"

/// Figures that set one state of affairs beside another.
namespace shardscope {

/// The array bytes of each of `devices` in a capture, for a bar chart.
std::vector<std::optional<int64_t>> bytesOn(const DeviceTable& devices, const MeasuredCapture& measured);
/// An array's layout under the name of its side, or a message where that side lacks it.
FigurePart layoutSide(const std::string& side, const MeasuredCapturePtr& measured, std::optional<ArrayRow> array,
                      const std::string& capture = {});

/// What the two sides of a comparison are called.
struct SideNames {
    std::string before;
    std::string after;

    std::string title() const { return "From " + before + " to " + after; }
};

/// The change per device, and the bytes that must move.
FigurePtr comparisonFigure(const Comparison& comparison, const SideNames& names);
/// One array's two layouts, and what must move for it alone.
FigurePtr changeFigure(const Comparison& comparison, const SideNames& names, const ArrayChange& change,
                       const Job& job = {});

/// A function's input as the snapshot has it and as the function wants it; the traffic of all where there is no such
/// pair.
FigurePtr functionFitFigure(const FunctionFit& fit, std::optional<size_t> input);

}  // namespace shardscope
