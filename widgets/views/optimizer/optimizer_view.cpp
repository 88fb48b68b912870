#include "widgets/views/optimizer/optimizer_view.h"

#include <fmt/format.h>

#include "model/core/wording.h"
#include "model/data/tables.h"
#include "model/viewmodel/brief_spec.h"
#include "widgets/views/layout/layout_figure.h"
#include "widgets/views/optimizer/optimizer_figures.h"

namespace shardscope {
namespace {

/// The optimizers' report as a tree of rows. It refers to itself, so it is moved but never copied.
struct OptimizerOutline {
    explicit OptimizerOutline(MeasuredCapturePtr of) : measured(std::move(of)), report(optimizerReport(*measured)) {
        add(-1, {"All state", "bytes per device", "", ""});
        for (const OptimizerState& optimizer : report.optimizers) {
            for (size_t n = 0; n < optimizer.groups.size(); ++n) addGroup(optimizer, n);
        }
        addArrays("Parameters without state", report.stateless);
        addArrays("State of no one parameter", report.sharedState);
    }
    OptimizerOutline(OptimizerOutline&&) = default;

    int add(int parent, std::vector<Table::Cell> cells, std::string path = {},
            const ParameterState* parameter = nullptr) {
        rows.table.rows.push_back(std::move(cells));
        rows.parents.push_back(parent);
        rows.picks.push_back({std::move(path)});
        parameters.push_back(parameter);
        return static_cast<int>(parameters.size()) - 1;
    }

    std::vector<Table::Cell> cellsOf(const std::string& name, std::optional<ArrayRow> row, int64_t stateBytes) const {
        if (!row) return {name, "not in this capture", bytesCell(stateBytes), ""};
        const Array& array = measured->arrays()[*row];
        return {name, array.typeLabel() + "  " + withShortPlacements(briefSpecText(array.sharding.get())),
                bytesCell(stateBytes), bytesCell(measured->footprint(*row).mostOnDevice)};
    }

    void addGroup(const OptimizerState& optimizer, size_t number) {
        const ParameterGroup& group = optimizer.groups[number];
        const int top = add(-1, {fmt::format("{}, group {}", optimizer.label(), number), group.settingsText(),
                                 bytesCell(group.stateBytes), ""});
        for (const ParameterState& parameter : group.parameters) {
            const bool differs = std::ranges::any_of(parameter.states, &StateSlot::mismatched);
            const int own =
                add(top, cellsOf((differs ? "⚠ " : "") + parameter.path, parameter.array, parameter.stateBytes),
                    parameter.path, &parameter);
            for (const StateSlot& slot : parameter.states) {
                const int64_t bytes = measured->footprint(slot.array).storedBytes;
                add(own, cellsOf((slot.mismatched ? "⚠ " : "") + slot.name, slot.array, bytes),
                    measured->arrays()[slot.array].path, &parameter);
            }
        }
    }

    void addArrays(const std::string& title, const std::vector<ArrayRow>& members) {
        if (members.empty()) return;
        const int top = add(-1, {title, countText(std::ssize(members), "array"), "", ""});
        for (const ArrayRow row : members) {
            const Array& array = measured->arrays()[row];
            add(top, cellsOf(array.path, row, array.role == Role::Optimizer ? measured->footprint(row).storedBytes : 0),
                array.path);
        }
    }

    MeasuredCapturePtr measured;
    OptimizerReport report;
    Rows rows{{{"name", "settings or layout", "state", "/ device"}}};
    std::vector<const ParameterState*> parameters;  ///< Per row; null for one that is about no parameter.
};

/// The rows of the optimizers' table that are about one parameter.
Table parameterTable(const OptimizerOutline& outline, const ParameterState& parameter) {
    OptimizerReport one{outline.report.optimizers};
    for (OptimizerState& optimizer : one.optimizers) {
        for (ParameterGroup& group : optimizer.groups)
            std::erase_if(group.parameters, [&](const ParameterState& other) { return other.path != parameter.path; });
    }
    return optimizerTable(one, *outline.measured);
}

ViewContent makeOptimizer(ViewRequest& request) {
    const MeasuredCapturePtr& measured = request.captureWithArrays();
    const auto outline = request.remember<OptimizerOutline>({}, [&] { return OptimizerOutline(measured); });
    const std::string path = request.chosenArray();
    const std::optional<size_t> row = outline->rows.rowOfArray(path);
    if (!row && request.isStrict()) fail("--array: no optimizer has a parameter '{}'", path);

    ViewContent content;
    if (!row || *row == 0) {
        content = optimizerContent(measured, outline->report);
    } else if (const ParameterState* parameter = outline->parameters[*row]) {
        content = {parameterStateFigure(measured, *parameter), [=] { return parameterTable(*outline, *parameter); }};
        request.setTopic(parameter->path);
    } else {
        const ArrayRow array = measured->require(path);
        content = {layoutFigure(measured, array), [=] { return shardsTable(measured->arrays()[array]); }};
        request.setTopic(path);
    }
    if (outline->report.optimizers.empty() && outline->report.sharedState.empty()) return content;
    content.list = {outline, &outline->rows};
    content.currentRow = row.value_or(0);
    return content;
}

bool hasOptimizer(const RunContext& context) {
    const Capture& capture = context.measured->capture();
    return !capture.optimizers.empty() || std::ranges::count(capture.arrays, Role::Optimizer, &Array::role) > 0;
}

}  // namespace

ViewSpec optimizerView() {
    return {.id = "optimizer",
            .panel = "Optimizer",
            .options = {arrayOption, deviceOption, timeOption},
            .make = makeOptimizer,
            .isOffered = hasOptimizer};
}

}  // namespace shardscope
