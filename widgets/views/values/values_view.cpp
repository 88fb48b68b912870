#include "widgets/views/values/values_view.h"

#include "widgets/charts/captions.h"
#include "widgets/views/layout/axes_option.h"
#include "widgets/views/values/values_figure.h"

namespace shardscope {
namespace {

const Option whoseOption{"--whose", "Whose values are shown", "assembled, device or replicas"};
const Option replicasOption{
    "--replicas", {}, "the same as --whose replicas: how far they lie apart", Option::Kind::Switch};
const Option sliceOption{"--slice", "Slice", "an index for every axis, of which the two displayed are ignored"};

ValueChoice chosenValues(ViewRequest& request, const Array& array) {
    using Kind = ValueChoice::Kind;
    constexpr std::array kinds{Kind::Assembled, Kind::OneDevice, Kind::Spread};
    const size_t usual = request.has(replicasOption) ? 2 : request.has(deviceOption) ? 1 : 0;
    const Kind kind = kinds.at(request.choose(
        whoseOption,
        {{"assembled", "Assembled"}, {"device", "The selected device's"}, {"replicas", "Between replicas"}}, usual));
    if (kind != Kind::OneDevice) return {kind};
    const bool isPlaced = array.sharding && !array.sharding->devices().empty();
    return {kind, request.chosenDevice().value_or(isPlaced ? array.sharding->devices().front() : DeviceId(0))};
}

Shape chosenSlice(ViewRequest& request, const Array& array, const AxisChoice& axes) {
    Shape slice = request.numbers(sliceOption);
    if (request.isStrict()) return slice;
    slice.resize(array.shape.size());
    Control::Indices boxes;
    for (size_t axis = 0; axis < slice.size(); ++axis) {
        const int64_t last = std::max<int64_t>(array.shape[axis] - 1, 0);
        slice[axis] = std::min(slice[axis], last);
        boxes.indices.push_back({axes.shows(axis) ? "" : axisLabel(array, axis) + " = ", slice[axis], last});
    }
    if (slice.size() > 2 && !array.values.empty()) request.offer({sliceOption, std::move(boxes)});
    return slice;
}

ViewContent makeValues(ViewRequest& request) {
    const ArrayRow row = request.array();
    const Array& array = request.capture()->arrays()[row];
    request.setTopic(array.path);
    const ValueChoice whose = chosenValues(request, array);
    const AxisChoice axes = chosenAxes(request, array).value_or(lastTwoAxes(array.shape.size()));
    offerAxes(request, array, axes);
    ValuesOptions options{axes, chosenSlice(request, array, axes), whose, request.viewport()};
    const QRectF wanted = std::exchange(options.viewport, readableViewport(array, options));
    ViewContent content = valuesContent(request.context(), row, options, request.job());
    if (options.viewport != wanted) {
        content.viewport = options.viewport;
        content.warnings = {"the slice has more values than the limit for one view, so only its corner is drawn"};
    }
    return content;
}

bool hasValues(const RunContext& context) {
    const Capture& capture = context.measured->capture();
    return !capture.stats.empty() || std::ranges::any_of(capture.arrays, [](const Array& array) {
        return !array.values.empty() || !array.problem.empty();
    });
}

}  // namespace

ViewSpec valuesView() {
    return {.id = "values",
            .panel = "Values",
            .title = "Elements",
            .options = {arrayOption, deviceOption, timeOption, whoseOption, replicasOption, axesOption, sliceOption},
            .make = makeValues,
            .isOffered = hasValues};
}

}  // namespace shardscope
