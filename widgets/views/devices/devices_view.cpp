#include "widgets/views/devices/devices_view.h"

#include "model/data/own_devices.h"
#include "model/data/tables.h"
#include "widgets/views/devices/devices_figure.h"

namespace shardscope {
namespace {

const Option arrangeOption{"--arrange", "How the devices are arranged",
                           "host, coordinates, mesh, or 2, 3 … for further meshes"};
const Option measureOption{"--color", "What the devices are coloured by",
                           "array-bytes, in-use, peak, headroom or a mesh axis"};

struct DeviceColoring {
    Measure measure = Measure::ArrayBytes;
    std::optional<int> meshAxis;
};

/// `mesh` may be null.
DeviceColoring chosenColoring(ViewRequest& request, const Mesh* mesh) {
    const bool hasSamples = !request.runInfo().logs.empty() && !hasOwnDevices(request.runInfo(), *request.capture());
    std::vector<std::pair<Alternative, DeviceColoring>> offered{{{"array-bytes", "arrays"}, {}}};
    // The window leaves out what this run cannot show. A flag for it gets a grid that says "unknown".
    if (hasSamples || request.isStrict()) {
        offered.push_back({{"in-use", "in use"}, {Measure::InUse}});
        offered.push_back({{"peak"}, {Measure::Peak}});
    }
    offered.push_back({{"headroom"}, {Measure::Headroom}});
    for (int axis = 0; mesh && axis < std::ssize(mesh->axisSizes); ++axis) {
        if (mesh->axisSizes[axis] > 1) offered.push_back({{"axis " + mesh->axisNames[axis]}, {.meshAxis = axis}});
    }
    std::vector<Alternative> alternatives;
    alternatives.reserve(offered.size());
    for (const auto& entry : offered) alternatives.push_back(entry.first);
    const bool hasOnlySamples = hasSamples && request.capture()->arrays().empty();
    return offered.at(request.choose(measureOption, std::move(alternatives), hasOnlySamples ? 2 : 0)).second;
}

Table meshPlacesTable(const MeasuredCapture& measured, const Mesh& mesh, int axis) {
    Table table = devicesTable(measured);
    table.header.push_back(mesh.axisNames[axis]);
    const std::vector<int64_t> places = placesAlong(measured.devices(), mesh, axis);
    for (size_t index = 0; index < table.rows.size(); ++index)
        table.rows[index].push_back(places[index] < 0 ? Table::Cell() : Table::Cell(places[index]));
    return table;
}

/// The devices' table, with a column for the measure if it has none.
Table measuredDevicesTable(const MeasuredCapture& measured, const DeviceValues& values) {
    Table table = devicesTable(measured);
    if (values.measure == Measure::ArrayBytes) return table;
    table.header.push_back(values.name);
    for (size_t index = 0; index < table.rows.size(); ++index) {
        const auto bytes = values.bytes[index];
        table.rows[index].push_back(bytes ? Table::Cell(Bytes{*bytes}) : Table::Cell());
    }
    return table;
}

ViewContent makeDevices(ViewRequest& request) {
    const auto arrangements = arrangementsOf(*request.capture());
    const Arrangement arrangement = request.chooseNamed(arrangeOption, arrangements);
    request.setTopic(request.value(arrangeOption));
    const std::vector<MeshPtr>& meshes = request.capture()->meshes();
    const MeshPtr mesh = meshes.empty() ? nullptr : meshes[arrangement.mesh];
    const DeviceColoring coloring = chosenColoring(request, mesh.get());
    const Measure measure = coloring.measure;
    const bool usesSamples = measure != Measure::ArrayBytes && !hasOwnDevices(request.runInfo(), *request.capture());
    const RunContext context =
        usesSamples ? request.contextWithTimeline() : RunContext{request.context().source, request.capture()};
    const std::optional<double> moment = usesSamples && measure == Measure::InUse ? request.moment() : std::nullopt;
    const DeviceValues values =
        moment ? measureDevices(*context.measured, timelineAt(*context.source, *moment, {}, request.job()), measure,
                                moment)
               : measureDevices(*context.measured, *context.timeline, measure);
    return {devicesFigure(context, values, {arrangement, request.deviceGrouping(), coloring.meshAxis}),
            [measured = context.measured, values, mesh, axis = coloring.meshAxis] {
                return axis ? meshPlacesTable(*measured, *mesh, *axis) : measuredDevicesTable(*measured, values);
            }};
}

}  // namespace

ViewSpec devicesView() {
    return {.id = "devices",
            .panel = "Devices",
            .place = ViewSpec::Place::Right,
            .options = {deviceOption, timeOption, arrangeOption, measureOption},
            .make = makeDevices,
            .isOffered = [](const RunContext& context) { return !context.measured->devices().empty(); }};
}

}  // namespace shardscope
