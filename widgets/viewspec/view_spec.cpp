#include "widgets/viewspec/view_spec.h"

#include "model/analysis/plan/prediction.h"
#include "widgets/charts/simple_figures.h"

namespace shardscope {

ViewContent makeView(const ViewSpec& view, ViewRequest& request) {
    ViewContent content = view.make(request);
    const CaptureInfo& capture = request.capture()->capture().info;
    if (!capture.isPrediction() || !view.isAboutArrays) return content;
    for (FigurePtr* figure : {&content.figure, &content.figureBesideList}) {
        if (*figure) *figure = flaggedFigure(*figure, std::string(predictionNotice));
    }
    return content;
}

ViewState viewStateOf(const ViewContent& content, const Selection& selection) {
    ViewState look{.selected = {.moment = selection.moment}};
    if (selection.device) look.selected.devices = {*selection.device};
    if (content.viewport) look.viewport = *content.viewport;
    if (content.timeSpan) look.viewport = viewportOf(*content.timeSpan, selection.times);
    return look;
}

bool hasArrays(const RunContext& context) {
    return !context.measured->arrays().empty();
}

bool hasPlacedArrays(const RunContext& context) {
    return context.measured->knowsDeviceBytes();
}

}  // namespace shardscope
