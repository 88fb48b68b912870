#pragma once

#include "model/sharding/layout.h"
#include "model/values/value_reader.h"

namespace shardscope {

/// What one device recorded of an element.
struct ElementCopy {
    DeviceId device = 0;
    int32_t term = 0;  ///< Of the pending reduction.
    Value value;
};

struct Element {
    Value value;                      ///< As the reader's choice gives it.
    std::vector<DeviceId> owners;     ///< Every device that holds it, recorded or not, by id.
    std::vector<ElementCopy> copies;  ///< By term, then device; only the first `mostCopies`.
};

/// The devices that hold some of `box`, by id.
std::vector<DeviceId> devicesHolding(const Layout& layout, BoxView box);
/// The devices that hold the element at `index`, by id. Reads no file, so it is fit for hovering.
std::vector<DeviceId> ownersOf(const Layout& layout, std::span<const int64_t> index);

/// One element, exactly, with its owners and what each of them recorded.
Element readElement(const Source& source, const Array& array, std::span<const int64_t> index, ValueChoice choice = {},
                    size_t mostCopies = 16, const Job& job = {});

}  // namespace shardscope
