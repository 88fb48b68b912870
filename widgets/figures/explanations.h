#pragma once

#include "model/analysis/findings.h"
#include "model/analysis/optimizer_state.h"
#include "widgets/figures/exhibit.h"
#include "widgets/figures/subject.h"

/// The answers to "what takes this memory?", and "what is wrong?".
namespace shardscope {

/// A treemap of a device at a moment, or else at the moment of the capture.
Exhibit attributionExhibit(const Subject& subject, DeviceId device, std::optional<double> moment,
                           const std::string& branch = {});
/// The same totals by role alone.
Exhibit rolesExhibit(const Subject& subject, DeviceId device, std::optional<double> moment = {});
Exhibit holdingsExhibit(const InventoryPtr& inventory, DeviceId device);
/// What a device holds that the median device does not.
Exhibit outlierExhibit(const Inventory& inventory, DeviceId device);
/// What grew on a device between two captures.
Exhibit growthExhibit(const Inventory& now, const Inventory& earlier, DeviceId device);

/// Judges a subject as `check` does, reading recorded values where there are no statistics.
Findings findingsOf(const Subject& subject, const Thresholds& thresholds = {}, const Job& job = {});
Exhibit findingsExhibit(const std::shared_ptr<const Findings>& findings, const InventoryPtr& inventory,
                        const std::string& title = "Findings");

FigurePtr optimizerBytesFigure(const InventoryPtr& inventory, const OptimizerReport& report);
/// A parameter's layout beside those of its state.
FigurePtr parameterStateFigure(const InventoryPtr& inventory, const ParameterState& parameter);
/// The bytes per device over the table of all state.
Exhibit optimizerExhibit(const InventoryPtr& inventory, const OptimizerReport& report);

}  // namespace shardscope
