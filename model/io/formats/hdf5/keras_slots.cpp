#include "model/io/formats/hdf5/keras_slots.h"

#include <array>
#include <set>
#include <tuple>

#include "model/core/error.h"
#include "model/core/text.h"

namespace shardscope::h5 {
namespace {

/// The arrays `<path>/vars/<n>` that are not scalars, in order of their numbers.
struct KerasObject {
    std::string path;
    std::vector<int64_t> rows;
    std::vector<Shape> shapes;
    uint64_t address = 0;  ///< Later objects lie further on in the file.
};

std::vector<KerasObject> kerasObjects(const std::vector<Array>& arrays) {
    constexpr std::string_view mark = "/vars/";
    std::map<std::string, std::map<int64_t, int64_t>> rowsByPath;
    for (int64_t row = 0; row < std::ssize(arrays); ++row) {
        const std::string path = "/" + arrays[row].path;
        const size_t end = path.rfind(mark);
        if (end == std::string::npos || arrays[row].shape.empty()) continue;
        if (const auto number = parseInteger(path.substr(end + mark.size())))
            rowsByPath[path.substr(0, end)][*number] = row;
    }
    std::vector<KerasObject> objects;
    for (const auto& [path, rows] : rowsByPath) {
        KerasObject& object = objects.emplace_back(KerasObject{path});
        for (const auto& [number, row] : rows) {
            object.rows.push_back(row);
            object.shapes.push_back(arrays[row].shape);
        }
    }
    return objects;
}

bool isKerasOptimizer(const KerasObject& object) {
    return object.path == "/optimizer" || object.path.starts_with("/optimizer/");
}

/// An optimizer makes its slots in passes over the parameters, of which one may make two slots for each in turn.
struct SlotOrder {
    size_t slots = 1;
    std::optional<size_t> firstOfPair;

    bool isPaired(size_t slot) const { return firstOfPair && (slot == *firstOfPair || slot == *firstOfPair + 1); }
    size_t position(size_t slot, size_t parameter, size_t parameters) const {
        if (!isPaired(slot)) return slot * parameters + parameter;
        return *firstOfPair * parameters + 2 * parameter + slot - *firstOfPair;
    }
    /// The parameters' shapes, if these are the shapes of slots in this order.
    std::optional<std::vector<Shape>> parameterShapes(const std::vector<Shape>& all) const {
        if (all.size() % slots != 0) return std::nullopt;
        std::vector<Shape> shapes(all.size() / slots);
        for (size_t n = 0; n < shapes.size(); ++n) {
            shapes[n] = all[position(0, n, shapes.size())];
            for (size_t slot = 1; slot < slots; ++slot) {
                if (all[position(slot, n, shapes.size())] != shapes[n]) return std::nullopt;
            }
        }
        return shapes;
    }
};

std::vector<SlotOrder> slotOrders() {
    constexpr size_t mostSlots = 5;
    std::vector<SlotOrder> orders;
    for (size_t slots = 1; slots <= mostSlots; ++slots) {
        for (size_t first = 0; first + 1 < slots; ++first) orders.push_back({slots, first});
        orders.push_back({slots});
    }
    return orders;
}

/// `optimizer` is the name that Keras gave it, such as `adam_w_1`.
std::string slotName(std::string optimizer, const SlotOrder& order, size_t slot) {
    static const std::map<std::string_view, std::array<std::string_view, 2>> names{
        {"adam", {"momentum", "velocity"}},
        {"adamw", {"momentum", "velocity"}},
        {"nadam", {"momentum", "velocity"}},
        {"lamb", {"momentum", "velocity"}},
        {"adamax", {"momentum", "norm"}},
        {"adadelta", {"accumulated_grad", "accumulated_delta_var"}},
        {"ftrl", {"accumulator", "linear"}},
        {"adagrad", {"accumulator"}},
        {"lion", {"momentum"}},
        {"rmsprop", {"velocity"}},
        {"sgd", {"momentum"}}};
    std::erase_if(optimizer, [](char c) { return c == '_' || isDigit(c); });
    if (const auto found = names.find(lowerCase(optimizer)); found != names.end()) {
        const bool hasPair = !found->second[1].empty();
        if (hasPair && order.isPaired(slot)) return std::string(found->second[slot - order.firstOfPair.value_or(0)]);
        if (!hasPair && order.slots == 1) return std::string(found->second[0]);
    }
    return fmt::format("slot {}", slot + 1);
}

/// Of layers that all fit, the best to follow `previous` has the least rank.
auto rankAfter(const KerasObject& layer, std::string_view previous) {
    // Sublayers are written in order of name, but these are built after a sibling whose name comes later.
    const bool isBuiltSecond =
        layer.path.ends_with("key_dense") || layer.path.find("/backward_layer") != std::string::npos;
    const int turn = layer.path.ends_with("value_dense") ? 2 : isBuiltSecond ? 1 : 0;
    const auto sharedLevels = std::count(layer.path.begin(), std::ranges::mismatch(layer.path, previous).in1, '/');
    return std::tuple(-std::ssize(layer.shapes), -sharedLevels, turn, layer.address);
}

/// The row of the parameter for each shape, or nothing if they do not fit the layers. It is -1 where a layer of the
/// same shapes is left over, as a frozen one is, since either could be meant.
std::optional<std::vector<int64_t>> matchLayers(const std::vector<Shape>& shapes, std::vector<KerasObject> unused) {
    std::vector<KerasObject> used;
    for (std::span<const Shape> rest = shapes; !rest.empty(); rest = rest.subspan(used.back().shapes.size())) {
        const std::string_view previous = used.empty() ? std::string_view() : used.back().path;
        auto best = unused.end();
        for (auto layer = unused.begin(); layer != unused.end(); ++layer) {
            if (!std::ranges::equal(layer->shapes, rest.first(std::min(rest.size(), layer->shapes.size())))) continue;
            if (best == unused.end() || rankAfter(*layer, previous) < rankAfter(*best, previous)) best = layer;
        }
        if (best == unused.end()) return std::nullopt;
        used.push_back(std::move(*best));
        unused.erase(best);
    }
    std::set<std::vector<Shape>> leftOver;
    for (const KerasObject& layer : unused) leftOver.insert(layer.shapes);
    std::vector<int64_t> rows;
    for (const KerasObject& layer : used) {
        for (const int64_t row : layer.rows) rows.push_back(leftOver.contains(layer.shapes) ? -1 : row);
    }
    return rows;
}

/// How it went, as the end of a sentence.
std::string_view linkOptimizer(const KerasObject& state, const std::string& name,
                               const std::vector<KerasObject>& layers, std::vector<Array>& arrays) {
    for (const SlotOrder& order : slotOrders()) {
        const auto shapes = order.parameterShapes(state.shapes);
        const auto owners = shapes ? matchLayers(*shapes, layers) : std::nullopt;
        if (!owners) continue;
        for (size_t slot = 0; slot < order.slots; ++slot) {
            const std::string slotText = slotName(name, order, slot);
            for (size_t n = 0; n < owners->size(); ++n) {
                Array& array = arrays[state.rows[order.position(slot, n, owners->size())]];
                array.owner = (*owners)[n];
                array.slot = slotText;
            }
        }
        if (std::ranges::count(*owners, -1) == 0) return "so they were matched to the model's by order and shape";
        return "so they were matched to the model's by order and shape, except where a layer without state has the "
               "same shapes";
    }
    return "and their shapes do not follow the model's, so they are not linked";
}

}  // namespace

void linkNumberedKerasState(Capture& capture, const Group& root) {
    // Matching takes a time that grows with the square of their number.
    constexpr size_t mostLayers = 8192;
    if (!root.has("optimizer")) return;
    std::vector<KerasObject> layers = kerasObjects(capture.arrays);
    std::vector<KerasObject> optimizers;
    std::ranges::copy_if(layers, std::back_inserter(optimizers), isKerasOptimizer);
    std::erase_if(layers, isKerasOptimizer);
    if (layers.size() > mostLayers) layers.clear();
    for (KerasObject& layer : layers) {
        // Batch normalization keeps its moving mean and variance after its two parameters.
        if (layer.shapes == std::vector(4, layer.shapes.front()) && layer.shapes.front().size() == 1) {
            for (size_t n = 2; n < 4; ++n) capture.arrays[layer.rows[n]].role = Role::Buffer;
            layer.rows.resize(2);
            layer.shapes.resize(2);
        }
        // The library fills gaps, so only the last of a layer's parts tells when it was written.
        std::vector<std::string> parts{layer.path, layer.path + "/vars"};
        for (const int64_t row : layer.rows) parts.push_back(capture.arrays[row].path);
        for (const std::string& part : parts) {
            H5O_info_t info{};
            if (H5Oget_info_by_name2(root.id(), part.c_str(), &info, H5O_INFO_BASIC, H5P_DEFAULT) >= 0)
                layer.address = std::max<uint64_t>(layer.address, info.addr);
        }
    }
    for (const KerasObject& optimizer : optimizers) {
        // A loss scaler writes the variables of the optimizer that it wraps again, as its own.
        const auto inner = std::ranges::find(optimizers, optimizer.path + "/inner_optimizer", &KerasObject::path);
        if (inner != optimizers.end() && inner->shapes == optimizer.shapes) {
            for (size_t n = 0; n < inner->rows.size(); ++n) capture.arrays[optimizer.rows[n]].aliasOf = inner->rows[n];
            continue;
        }
        std::string name;
        try {
            name = root.group(optimizer.path.substr(1)).group("vars").textOr("name");
        } catch (const Error&) {
            // Its slots are then numbered.
        }
        capture.warnings.push_back(fmt::format("'{}' numbers its variables, {}", optimizer.path.substr(1),
                                               linkOptimizer(optimizer, name, layers, capture.arrays)));
    }
}

}  // namespace shardscope::h5
