#include "model/analysis/optimizer/optimizer_state.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/analysis/optimizer/param_groups.h"
#include "model/core/error.h"
#include "model/core/wording.h"
#include "model/data/tables.h"
#include "model/sharding/description.h"

namespace shardscope {
namespace {

/// Joins the parameters that groups name to their arrays and their state.
class StateIndex {
public:
    explicit StateIndex(const MeasuredCapture& measured)
        : measured_(measured), slots_(measured.arrays().size()), listed_(slots_.size()), hasFlatState_(slots_.size()) {
        for (ArrayRow row = 0; row < slots_.size(); ++row) {
            const Array& array = measured.arrays()[row];
            rowsOfPath_[array.path].push_back(row);
            // A group names a process's own tensor without the process.
            if (array.local) rowsOfPath_[std::string_view(array.path).substr(0, array.path.rfind('@'))].push_back(row);
            if (!isStateOfParameter(array)) continue;
            slots_[array.owner].push_back(
                {array.slot.empty() ? array.path : array.slot, row, outgrowsItsParameter(measured, row)});
        }
        for (auto& slots : slots_) std::ranges::stable_sort(slots, {}, &StateSlot::name);
    }

    bool hasState(ArrayRow row) const { return !slots_[holderOf(row)].empty() || hasFlatState_[holderOf(row)]; }
    bool isListed(ArrayRow row) const { return listed_[row]; }

    void fill(ParameterGroup& group) {
        for (ParameterState& named : std::exchange(group.parameters, {})) {
            const auto found = rowsOfPath_.find(named.path);
            if (found == rowsOfPath_.end()) {
                group.parameters.push_back(std::move(named));
                continue;
            }
            for (const ArrayRow row : found->second) add(group, row);
        }
    }

    ParameterGroup unlistedGroup() {
        ParameterGroup group;
        for (ArrayRow row = 0; row < slots_.size(); ++row) {
            if (!listed_[row] && !slots_[row].empty()) add(group, row);
        }
        return group;
    }

private:
    /// Tied weights have one state, under either name.
    ArrayRow holderOf(ArrayRow row) const {
        const int64_t original = measured_.arrays()[row].aliasOf;
        return slots_[row].empty() && original >= 0 ? ArrayRow(original) : row;
    }

    void add(ParameterGroup& group, ArrayRow row) {
        const ArrayRow holder = holderOf(row);
        ParameterState parameter{measured_.arrays()[row].path, row, slots_[holder]};
        for (const StateSlot& slot : parameter.states) {
            parameter.stateBytes = sumIfKnown(parameter.stateBytes, measured_.footprint(slot.array).storedBytes);
        }
        if (holder == row || !listed_[holder]) group.stateBytes = sumIfKnown(group.stateBytes, parameter.stateBytes);
        listed_[row] = listed_[holder] = true;
        if (std::ranges::count(group.settings, "flat_state", &Setting::name) > 0) hasFlatState_[holder] = true;
        group.parameters.push_back(std::move(parameter));
    }

    const MeasuredCapture& measured_;
    std::vector<std::vector<StateSlot>> slots_;
    std::vector<bool> listed_;
    std::vector<bool> hasFlatState_;  ///< Its state is part of a flat buffer, which belongs to no one parameter.
    std::unordered_map<std::string_view, std::vector<ArrayRow>> rowsOfPath_;
};

std::vector<int64_t> stateBytesPerDevice(const MeasuredCapture& measured) {
    std::vector<ArrayRow> rows;
    for (ArrayRow row = 0; row < measured.arrays().size(); ++row) {
        const Array& array = measured.arrays()[row];
        if (array.role == Role::Optimizer || isStateOfParameter(array)) rows.push_back(row);
    }
    const auto isPlaced = [&](ArrayRow row) { return measured.arrays()[row].sharding != nullptr; };
    if (!rows.empty() && std::ranges::none_of(rows, isPlaced))
        return std::vector<int64_t>(measured.devices().size(), -1);
    return measured.deviceBytes(rows);
}

Table::Cell layoutCell(const MeasuredCapture& measured, std::optional<ArrayRow> row) {
    return row ? Table::Cell(specText(measured.arrays()[*row].sharding.get())) : Table::Cell();
}

Records slotRecords(std::span<const StateSlot> slots, const MeasuredCapture& measured) {
    const std::vector<Array>& arrays = measured.arrays();
    const auto bytes = [&](int64_t Footprint::*member) {
        return
            [&measured, member](const StateSlot& slot) { return knownBytes(measured.footprint(slot.array).*member); };
    };
    return recordsOf<StateSlot>({slots.begin(), slots.end()},
                                {{"slot", "slot", &StateSlot::name},
                                 {"path", "", [&](const StateSlot& slot) { return arrays[slot.array].path; }},
                                 {"", "type", [&](const StateSlot& slot) { return arrays[slot.array].typeLabel(); }},
                                 {"spec", "spec", [&](const StateSlot& slot) { return specValue(arrays[slot.array]); }},
                                 {"stored_bytes", "stored", bytes(&Footprint::storedBytes)},
                                 {"", "per device", bytes(&Footprint::mostOnDevice)},
                                 {"mismatch", "", &StateSlot::mismatched}});
}

void addSlotRows(Table& table, const MeasuredCapture& measured, const std::vector<Table::Cell>& start,
                 std::span<const StateSlot> slots) {
    if (slots.empty()) table.rows.emplace_back(start).resize(table.header.size());
    for (auto& cells : slotRecords(slots, measured).table().rows)
        std::ranges::move(cells, std::back_inserter(table.rows.emplace_back(start)));
}

/// A slot of its parameter's shape shows its layout only where that differs.
std::string slotsText(const ParameterState& parameter, const MeasuredCapture& measured) {
    if (!parameter.array) return "(not in the capture)";
    if (parameter.states.empty()) return "(no state)";
    const Array& owner = measured.arrays()[*parameter.array];
    const std::string ownerSpec = specText(owner.sharding.get());
    std::vector<std::string> parts;
    for (const StateSlot& slot : parameter.states) {
        const Array& state = measured.arrays()[slot.array];
        const std::string spec = specText(state.sharding.get());
        const bool differs = state.shape == owner.shape && spec != ownerSpec;
        parts.push_back(slot.name + (differs ? " as " + spec : "") + (slot.mismatched ? " (mismatch)" : ""));
    }
    return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace

bool isStateOfParameter(const Array& array) {
    if (array.owner < 0) return false;
    return array.role == Role::Optimizer || (array.role == Role::Unknown && !array.slot.starts_with("grad"));
}

bool outgrowsItsParameter(const MeasuredCapture& measured, ArrayRow array) {
    const Array& state = measured.arrays()[array];
    if (!isStateOfParameter(state) || state.aliasOf >= 0) return false;
    const int64_t parameterElements = measured.footprint(ArrayRow(state.owner)).mostElements;
    return parameterElements >= 0 && measured.footprint(array).mostElements > parameterElements &&
           state.shape == measured.arrays()[state.owner].shape;
}

std::string ParameterGroup::settingsText() const {
    std::string text;
    for (const Setting& setting : settings)
        text += fmt::format("{}{}={}", text.empty() ? "" : ", ", setting.name, setting.json);
    return text;
}

std::string OptimizerState::label() const {
    if (!recorded) return "state without a recorded optimizer";
    if (name.empty()) return className.empty() ? "optimizer" : className;
    return className.empty() ? name : fmt::format("{} ({})", name, className);
}

OptimizerReport optimizerReport(const MeasuredCapture& measured) {
    OptimizerReport report{.deviceBytes = stateBytesPerDevice(measured)};
    StateIndex index(measured);
    for (const Optimizer& optimizer : measured.capture().optimizers) {
        auto groups = within(fmt::format("optimizer '{}': param_groups", optimizer.name),
                             [&] { return parseParamGroups(optimizer.paramGroups); });
        for (ParameterGroup& group : groups) index.fill(group);
        report.optimizers.push_back({optimizer.name, optimizer.className, true, std::move(groups)});
    }
    if (ParameterGroup group = index.unlistedGroup(); !group.parameters.empty()) {
        report.optimizers.push_back({.recorded = false, .groups = {std::move(group)}});
    }
    for (ArrayRow row = 0; row < measured.arrays().size(); ++row) {
        const Array& array = measured.arrays()[row];
        if ((array.role == Role::Parameter || index.isListed(row)) && !index.hasState(row))
            report.stateless.push_back(row);
        if (array.role == Role::Optimizer && array.owner < 0) report.sharedState.push_back(row);
    }
    return report;
}

Table optimizerTable(const OptimizerReport& report, const MeasuredCapture& measured) {
    Table table{{"optimizer", "group", "parameter", "parameter spec", "slot", "type", "spec", "stored", "per device"}};
    std::vector<bool> shown(measured.arrays().size());
    for (const OptimizerState& optimizer : report.optimizers) {
        for (int64_t group = 0; group < std::ssize(optimizer.groups); ++group) {
            for (const ParameterState& parameter : optimizer.groups[group].parameters) {
                addSlotRows(table, measured,
                            {optimizer.name, group, parameter.path, layoutCell(measured, parameter.array)},
                            parameter.states);
                if (parameter.array) shown[*parameter.array] = true;
            }
        }
    }
    for (const ArrayRow row : report.stateless) {
        if (!shown[row])
            addSlotRows(table, measured, {{}, {}, measured.arrays()[row].path, layoutCell(measured, row)}, {});
    }
    std::vector<StateSlot> shared;
    shared.reserve(report.sharedState.size());
    for (const ArrayRow row : report.sharedState) shared.push_back({measured.arrays()[row].path, row});
    if (!shared.empty()) addSlotRows(table, measured, std::vector<Table::Cell>(4), shared);
    return table;
}

Records parameterRecords(const ParameterGroup& group, const MeasuredCapture& measured) {
    const std::vector<ParameterState>& all = group.parameters;
    const auto ofArray = [&](auto describe) {
        return [&all, &measured, describe](size_t n) {
            const std::optional<ArrayRow> row = all[n].array;
            return row ? FieldValue(describe(measured.arrays()[*row])) : FieldValue();
        };
    };
    const auto slots = [&](size_t n) {
        std::vector<std::string_view> names;
        for (const StateSlot& slot : all[n].states) names.emplace_back(slot.name);
        return FieldValue(names).shownAs(slotsText(all[n], measured));
    };
    return {all.size(),
            {{"path", "parameter", [&](size_t n) { return all[n].path; }},
             {"", "type", ofArray([](const Array& array) { return array.typeLabel(); })},
             {"spec", "spec", ofArray(specValue)},
             {"state_bytes", "state", [&](size_t n) { return knownBytes(all[n].stateBytes); }},
             {"slots", "slots", slots},
             {"state", "", [&](size_t n) { return slotRecords(all[n].states, measured); }}}};
}

Table groupTable(const ParameterGroup& group, const MeasuredCapture& measured) {
    return parameterRecords(group, measured).table();
}

Table optimizerDevicesTable(const OptimizerReport& report, const MeasuredCapture& measured) {
    std::map<int64_t, std::vector<DeviceId>, std::greater<>> byBytes;
    for (size_t n = 0; n < report.deviceBytes.size(); ++n)
        byBytes[report.deviceBytes[n]].push_back(measured.devices()[n].id);
    Table table{{"devices", "state on each"}};
    for (const auto& [bytes, devices] : byBytes) table.rows.push_back({idsText(devices), bytesCell(bytes)});
    return table;
}

}  // namespace shardscope
