#include "model/analysis/lookup/bags.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <set>

#include "model/core/limits.h"
#include "model/core/wording.h"
#include "model/paths/levels.h"

namespace shardscope {
namespace {

void describeTable(Bags& bags, const MeasuredCapture& measured) {
    bags.table = measured.require(bags.lookup.table);
    const Array& table = measured.arrays()[bags.table];
    if (table.shape.size() != 2) fail("the table '{}' has the shape {}, not two axes", table.path, table.shapeLabel());
    bags.tableRows = table.shape[0];
    bags.width = table.shape[1];
    const std::optional<int64_t> padding = bags.lookup.paddingIndex;
    if (!padding) return;
    if (*padding < -bags.tableRows || *padding >= bags.tableRows) {
        fail("padding_idx is {}, outside a table of {}", *padding, countText(bags.tableRows, "row"));
    }
    bags.paddingRow = *padding < 0 ? *padding + bags.tableRows : *padding;
}

std::vector<int64_t> boundsOfRows(const Shape& shape) {
    limits::require(shape[0], limits::tableRows, "bags");
    std::vector<int64_t> bounds(static_cast<size_t>(shape[0]) + 1);
    for (int64_t bag = 0; bag <= shape[0]; ++bag) bounds[bag] = bag * shape[1];
    return bounds;
}

std::vector<int64_t> boundsOfOffsets(const Lookup& lookup, std::vector<int64_t> offsets, int64_t indices) {
    if (offsets.empty()) {
        if (lookup.includeLastOffset) fail("offsets is empty, but include_last_offset needs a closing offset");
        return {0};
    }
    if (offsets.front() != 0) fail("offsets starts at {}, not at 0", offsets.front());
    if (const auto fall = std::ranges::is_sorted_until(offsets); fall != offsets.end()) {
        fail("offsets[{}] is {}, less than the {} before it", fall - offsets.begin(), *fall, *(fall - 1));
    }
    if (offsets.back() > indices) {
        fail("offsets ends at {}, past the end of {}", offsets.back(), countText(indices, "index", "indices"));
    }
    if (!lookup.includeLastOffset) {
        offsets.push_back(indices);
    } else if (lookup.paddingIndex && offsets.size() > 1) {
        // Given a padding index, PyTorch runs the last bag to the end, whatever the closing offset says.
        offsets.back() = indices;
    }
    return offsets;
}

std::vector<int64_t> boundsOf(const Lookup& lookup, LookupInputs& inputs) {
    const Shape& shape = inputs.indicesShape;
    if (shape.size() != 1 && shape.size() != 2) fail("indices has the shape {}, not one or two axes", shapeText(shape));
    if (elementCount(shape) != std::ssize(inputs.indices)) {
        fail("indices has the shape {} but {} entries", shapeText(shape), inputs.indices.size());
    }
    if (shape.size() == 2) {
        if (inputs.offsets) fail("indices has two axes, so there must be no offsets");
        return boundsOfRows(shape);
    }
    if (!inputs.offsets) fail("indices has one axis, so offsets is needed");
    return boundsOfOffsets(lookup, std::move(*inputs.offsets), shape[0]);
}

void checkWeights(const Lookup& lookup, const LookupInputs& inputs) {
    if (!inputs.weights) return;
    if (lookup.mode != Lookup::Mode::Sum) fail("per_sample_weights needs the mode sum, not {}", modeName(lookup.mode));
    if (inputs.weights->size() != inputs.indices.size()) {
        fail("per_sample_weights has {} entries but indices has {}", inputs.weights->size(), inputs.indices.size());
    }
}

}  // namespace

Range Bags::positions(size_t bag) const {
    if (bag >= count()) {
        fail("there is no bag {}: the lookup '{}' has {}", bag, lookup.name,
             countText(static_cast<int64_t>(count()), "bag"));
    }
    return {bounds[bag], bounds[bag + 1]};
}

std::vector<const Lookup*> firstLookups(const Capture& capture) {
    std::set<std::string_view> names;
    std::vector<const Lookup*> firsts;
    for (const Lookup& lookup : capture.lookups) {
        if (names.contains(withoutProcessMark(lookup.name))) continue;
        names.insert(lookup.name);
        firsts.push_back(&lookup);
    }
    return firsts;
}

const Lookup& requireLookup(const Capture& capture, std::string_view name) {
    const std::vector<Lookup>& lookups = capture.lookups;
    if (lookups.empty())
        fail("no lookup{} was recorded", name.empty() ? "" : fmt::format(" '{}', nor any other,", name));
    const auto found = std::ranges::find(lookups, name, &Lookup::name);
    if (found != lookups.end()) return *found;
    const std::vector<const Lookup*> firsts = firstLookups(capture);
    if (name.empty() && firsts.size() == 1) return *firsts.front();
    std::vector<std::string_view> names;
    for (size_t n = 0; n < std::min<size_t>(firsts.size(), 20); ++n) names.emplace_back(firsts[n]->name);
    const std::string known = fmt::format("'{}'{}", fmt::join(names, "', '"), names.size() < firsts.size() ? " …" : "");
    if (name.empty()) fail("name one of the lookups {}", known);
    fail("there is no lookup '{}'; the capture has {}", name, known);
}

Bags checkBags(const MeasuredCapture& measured, const Lookup& lookup, LookupInputs inputs) {
    const std::string& file = lookup.inputs.file;
    return within(fmt::format("{}{}lookup '{}'", file, file.empty() ? "" : ": ", lookup.name), [&] {
        Bags bags{.lookup = lookup, .indicesShape = inputs.indicesShape};
        describeTable(bags, measured);
        bags.bounds = boundsOf(lookup, inputs);
        checkWeights(lookup, inputs);
        bags.indices = std::move(inputs.indices);
        bags.weights = std::move(inputs.weights);
        bags.indices.resize(static_cast<size_t>(bags.bounds.back()));
        if (bags.weights) bags.weights->resize(bags.indices.size());
        const Range rows{0, bags.tableRows};
        const auto stray = std::ranges::find_if(bags.indices, [&](int64_t row) { return !rows.contains(row); });
        if (stray != bags.indices.end()) {
            fail("indices[{}] is {}, outside a table of {}",
                 fmt::join(unravel(stray - bags.indices.begin(), bags.indicesShape), ", "), *stray,
                 countText(bags.tableRows, "row"));
        }
        return bags;
    });
}

Bags loadBags(const Source& source, const MeasuredCapture& measured, const Lookup& lookup, const Job& job) {
    return checkBags(measured, lookup, source.lookupInputs(lookup, job));
}

}  // namespace shardscope
