#include "model/analysis/compare/comparison.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "model/core/error.h"
#include "model/core/wording.h"
#include "model/data/tables.h"
#include "model/sharding/description.h"

namespace shardscope {
namespace {

constexpr std::array<std::string_view, 5> changeNames{"added", "removed", "reshaped", "retyped", "resharded"};

/// Whatever is in both with the same shape and dtype is called resharded, for now. A program's intermediates are left
/// out: they are never moved, and their names change from one compilation to the next.
std::vector<ArrayChange> pairByPath(Comparison& comparison, const Renames& renames) {
    const MeasuredCapture& before = *comparison.before;
    const MeasuredCapture& after = *comparison.after;
    const auto matches = matchArrays(before.arrays(), after.arrays(), renames);
    std::vector<ArrayChange> changes;
    std::vector<bool> paired(after.arrays().size());
    for (ArrayRow row = 0; row < before.arrays().size(); ++row) {
        const Array& old = before.arrays()[row];
        if (old.isTransient()) continue;
        ArrayChange& change = changes.emplace_back(ArrayChange{old.path, Change::Removed, row});
        const std::optional<ArrayRow> match = matches[row];
        if (!match) continue;
        const Array& now = after.arrays()[*match];
        change.after = match;
        paired[*match] = true;
        if (old.path != now.path) comparison.renamed.push_back({row, *match});
        change.change = old.dtype == now.dtype ? Change::Resharded : Change::Retyped;
        if (old.shape != now.shape || old.hasShape != now.hasShape) change.change = Change::Reshaped;
    }
    for (ArrayRow row = 0; row < after.arrays().size(); ++row) {
        if (!paired[row] && !after.arrays()[row].isTransient())
            changes.push_back({after.arrays()[row].path, Change::Added, std::nullopt, row});
    }
    return changes;
}

/// Either sharding may be null.
Resharding reshardingOf(const Comparison& comparison, const ArrayChange& change) {
    const Array& now = comparison.after->arrays()[change.after.value()];
    if (!now.hasShape) return {&now};
    return {&now, comparison.before->arrays()[change.before.value()].sharding.get(), now.sharding.get(),
            now.aliasOf < 0};
}

DeviceTablePtr devicesOfBoth(const MeasuredCapture& before, const MeasuredCapture& after) {
    if (before.sharedDevices() == after.sharedDevices()) return after.sharedDevices();
    std::vector<Device> rows = after.devices().rows();
    rows.insert(rows.end(), before.devices().begin(), before.devices().end());
    return std::make_shared<const DeviceTable>(std::move(rows));
}

void noteUncounted(Comparison& comparison) {
    const auto unknown = std::ranges::count_if(comparison.arrays, [](const ArrayChange& change) {
        return change.change == Change::Resharded && change.movedBytes < 0;
    });
    comparison.traffic.uncountedArrays = unknown;
    if (unknown > 0) {
        comparison.warnings.push_back(fmt::format(
            "the moved bytes leave out {} whose sharding or size is unknown on one side", countText(unknown, "array")));
    }
    if (const auto pending = std::ranges::count_if(comparison.arrays, &ArrayChange::changesPending); pending > 0) {
        comparison.warnings.push_back(fmt::format(
            "a pending reduction changes in {}; the traffic of reducing is not counted", countText(pending, "array")));
    }
}

FieldValue sideValue(const MeasuredCapture& measured, std::optional<ArrayRow> row, Change change) {
    if (!row) return FieldValue().shownAs("");
    const Array& array = measured.arrays()[*row];
    return FieldValue(FieldValue::Object{{"path", array.path},
                                         {"dtype", array.dtype.name},
                                         {"shape", array.hasShape ? FieldValue(array.shape) : FieldValue()},
                                         {"spec", specValue(array)},
                                         {"stored_bytes", knownBytes(measured.footprint(*row).storedBytes)}})
        .shownAs(change == Change::Resharded ? placementText(array.sharding.get()) : array.typeLabel());
}

/// False where there are arrays and none is known to lie anywhere.
bool hasKnownTotals(const MeasuredCapture& measured) {
    return measured.arrays().empty() || measured.knowsDeviceBytes();
}

}  // namespace

std::string_view changeName(Change change) {
    return changeNames.at(static_cast<size_t>(change));
}

Comparison compare(MeasuredCapturePtr before, MeasuredCapturePtr after, const Job& job, const Renames& renames) {
    Comparison comparison{std::move(before), std::move(after)};
    std::vector<ArrayChange> changes = pairByPath(comparison, renames);
    comparison.warnings = renames.unusedOn(comparison.before->arrays());
    std::vector<bool> same(changes.size());
    std::vector<Resharding> reshardings;
    std::vector<size_t> changeOf;
    for (size_t n = 0; n < changes.size(); ++n) {
        if (changes[n].change != Change::Resharded) continue;
        const Resharding resharding = reshardingOf(comparison, changes[n]);
        same[n] = !resharding.from && !resharding.to;
        if (!resharding.from || !resharding.to) continue;
        reshardings.push_back(resharding);
        changeOf.push_back(n);
    }
    Movements movements = measureMovements(reshardings, devicesOfBoth(*comparison.before, *comparison.after), job);
    for (size_t n = 0; n < changeOf.size(); ++n) {
        same[changeOf[n]] = !movements.each[n].differs;
        changes[changeOf[n]].movedBytes = movements.each[n].movedBytes;
        changes[changeOf[n]].changesPending = movements.each[n].changesPending;
    }
    for (size_t n = 0; n < changes.size(); ++n) {
        if (!same[n]) comparison.arrays.push_back(std::move(changes[n]));
    }
    comparison.sameArrays = std::ssize(changes) - std::ssize(comparison.arrays);
    comparison.traffic = std::move(movements.traffic);
    const bool knowsBefore = hasKnownTotals(*comparison.before);
    const bool knowsAfter = hasKnownTotals(*comparison.after);
    for (const Device& device : *comparison.traffic.devices) {
        comparison.devices.push_back({device.id, knowsBefore ? comparison.before->bytesOn(device.id) : -1,
                                      knowsAfter ? comparison.after->bytesOn(device.id) : -1,
                                      knowsBefore && knowsAfter});
    }
    noteUncounted(comparison);
    return comparison;
}

Traffic trafficOf(const Comparison& comparison, const ArrayChange& change, const Job& job) {
    std::vector<Resharding> reshardings;
    if (change.movedBytes > 0) reshardings.emplace_back(reshardingOf(comparison, change)).counted = true;
    return measureMovements(reshardings, comparison.traffic.devices, job).traffic;
}

std::string changesText(const Comparison& comparison) {
    const std::string same = countText(comparison.sameArrays, "array has", "arrays have") + " the same layout.";
    std::vector<std::string> counts;
    for (size_t kind = 0; kind < changeNames.size(); ++kind) {
        const auto count = std::ranges::count(comparison.arrays, static_cast<Change>(kind), &ArrayChange::change);
        if (count > 0) counts.push_back(fmt::format("{} {}", countText(count), changeNames.at(kind)));
    }
    std::string text =
        counts.empty()
            ? fmt::format("Same layouts: no shape, dtype or sharding differs in {}. Values are not compared.",
                          countText(comparison.sameArrays, "array"))
            : fmt::format("{}; {}", fmt::join(counts, ", "), same);
    if (comparison.renamed.empty()) return text;
    const RenamedArray first = comparison.renamed.front();
    return fmt::format("{} {} matched under another name, such as {} with {}.", text,
                       countText(std::ssize(comparison.renamed), "array was", "arrays were"),
                       comparison.before->arrays()[first.before].path, comparison.after->arrays()[first.after].path);
}

Records changeRecords(const Comparison& comparison) {
    const std::vector<ArrayChange>& changes = comparison.arrays;
    const auto before = [&](size_t n) { return sideValue(*comparison.before, changes[n].before, changes[n].change); };
    const auto after = [&](size_t n) { return sideValue(*comparison.after, changes[n].after, changes[n].change); };
    return {changes.size(),
            {{"path", "path", [&](size_t n) { return changes[n].path; }},
             {"change", "change", [&](size_t n) { return changeName(changes[n].change); }},
             {"before", "before", before},
             {"after", "after", after},
             {"moved_bytes", "moved bytes", [&](size_t n) { return knownBytes(changes[n].movedBytes); }}}};
}

Records renamedRecords(const Comparison& comparison) {
    return recordsOf<RenamedArray>(
        comparison.renamed,
        {{"before", "before", [&](RenamedArray one) { return comparison.before->arrays()[one.before].path; }},
         {"after", "after", [&](RenamedArray one) { return comparison.after->arrays()[one.after].path; }}});
}

Records deviceChangeRecords(const Comparison& comparison) {
    const std::vector<DeviceChange>& devices = comparison.devices;
    const auto growth = [&](size_t n) {
        return devices[n].isKnown ? FieldValue(Bytes{devices[n].growth()}) : FieldValue();
    };
    return {devices.size(),
            {{"id", "device", [&](size_t n) { return devices[n].device; }},
             {"", "name", [&](size_t n) { return (*comparison.traffic.devices)[n].name; }},
             {"array_bytes_before", "before", [&](size_t n) { return knownBytes(devices[n].before); }},
             {"array_bytes_after", "after", [&](size_t n) { return knownBytes(devices[n].after); }},
             {"", "change", growth},
             {"received_bytes", "received", [&](size_t n) { return Bytes{comparison.traffic.received[n]}; }}}};
}

Table changesTable(const Comparison& comparison) {
    return changeRecords(comparison).table();
}

Table deviceChangesTable(const Comparison& comparison) {
    Table all = deviceChangeRecords(comparison).table();
    Table changed{all.header};
    for (size_t n = 0; n < all.rows.size(); ++n) {
        if (comparison.devices[n].growth() != 0 || comparison.traffic.received[n] != 0)
            changed.rows.push_back(std::move(all.rows[n]));
    }
    return changed;
}

}  // namespace shardscope
