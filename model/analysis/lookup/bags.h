#pragma once

#include "model/data/source.h"

namespace shardscope {

/// One `embedding_bag` call whose inputs have been checked, with PyTorch's meaning.
struct Bags {
    Lookup lookup;
    ArrayRow table = 0;  ///< Its row in the capture.
    int64_t tableRows = 0;
    int64_t width = 0;
    std::optional<int64_t> paddingRow;  ///< Counted from the start.
    Shape indicesShape;                 ///< As recorded: of rank 1 with offsets, or of rank 2 without.
    /// Flat. A tail that belongs to no bag is cut off, so every index is a row of the table.
    std::vector<int64_t> indices;
    std::vector<int64_t> bounds;                 ///< Bag `n` is the indices from bound `n` to bound `n + 1`.
    std::optional<std::vector<double>> weights;  ///< Like `indices`.

    size_t count() const { return bounds.size() - 1; }
    bool hasOffsets() const { return indicesShape.size() == 1; }
    bool isPadding(int64_t row) const { return row == paddingRow; }
    /// Positions in `indices`. The Error for a bag that does not exist says how many there are.
    Range positions(size_t bag) const;
};

/// A capture's lookups without the `name@3` that further processes recorded under the same name.
std::vector<const Lookup*> firstLookups(const Capture& capture);

/// The Error for an unknown name lists the known ones. An empty name stands for the only lookup.
const Lookup& requireLookup(const Capture& capture, std::string_view name);

/// Refuses what PyTorch refuses, and offsets that decrease. The Error names the lookup and the input at fault.
Bags checkBags(const MeasuredCapture& measured, const Lookup& lookup, LookupInputs inputs);
/// Reads the inputs and checks them.
Bags loadBags(const Source& source, const MeasuredCapture& measured, const Lookup& lookup, const Job& job = {});

}  // namespace shardscope
