#include "model/io/formats/torch_save/saved_tensors.h"

#include <unordered_set>

#include "model/core/limits.h"
#include "model/core/text.h"
#include "model/core/wording.h"
#include "model/data/checkpoint_facts.h"
#include "model/io/formats/torch_save/dtensor.h"
#include "model/io/formats/torch_save/shared_storage.h"
#include "model/paths/roles.h"

namespace shardscope {
namespace {

using pickle::Kind;
using pickle::Value;

constexpr int mostNesting = 200;

std::string joinedPath(const std::string& path, std::string_view key, char separator = '/') {
    return path.empty() ? std::string(key) : fmt::format("{}{}{}", path, separator, key);
}

/// NumPy pickles its type as a kind and a number of bytes: `f4`.
Dtype numpyDtype(Value dtype) {
    const std::string_view code = dtype.arguments().item(0).text();
    const std::map<char, std::string_view> kinds{{'i', "int"}, {'u', "uint"}, {'f', "float"}, {'c', "complex"}};
    if (code == "b1") return *knownDtype("bool");
    const auto kind = code.size() >= 2 && code.size() <= 3 ? kinds.find(code.front()) : kinds.end();
    const std::string name =
        kind == kinds.end() ? "" : fmt::format("{}{}", kind->second, parseInteger(code.substr(1)).value_or(0) * 8);
    return knownDtype(name).value_or(Dtype{asUtf8(code)});
}

class TensorFinder {
public:
    TensorFinder(const std::string& path, SavedTensors& found, const Job& job)
        : path_(path), found_(found), job_(job), file_(path, job) {}

    void findAll() {
        visit(file_.root(), "");
        found_.worldSize = dtensors_.worldSize();
        if (file_.root()["param_groups"].kind() == Kind::List) markOptimizerState();
        if (const int64_t count = file_.unexplainedStorages()) {
            found_.capture.warnings.push_back(fmt::format("{}: {} left out, since no listed tensor uses {}", path_,
                                                          countText(count, "storage is", "storages are"),
                                                          count == 1 ? "it" : "them"));
        }
        if (unplaced_.empty()) return;
        found_.capture.warnings.push_back(fmt::format("{}: the placements of {} are not understood, such as '{}'",
                                                      path_, countText(std::ssize(unplaced_), "DTensor"),
                                                      unplaced_.front()));
    }

private:
    /// The file is an optimizer's `state_dict()` and no more, so no key above `state` tells the role.
    void markOptimizerState() {
        for (Array& array : found_.capture.arrays) {
            if (!array.path.starts_with("state/")) continue;
            array.role = Role::Optimizer;
            array.slot = array.path.substr(array.path.rfind('/') + 1);
        }
    }

    void visit(Value value, const std::string& path) {
        if (value.kind() < Kind::List || value.kind() == Kind::Global || barren_.contains(value.identity())) return;
        if (++visits_ % 4096 == 0) job_.report(0.9);
        limits::require(visits_, 4 * limits::arrays, "objects");
        if (within(path.empty() ? "its tensor" : fmt::format("'{}'", path), [&] { return addTensor(value, path); }))
            return;
        limits::require(std::ssize(ancestors_), mostNesting, "levels of nesting");
        limits::require(std::ssize(path), limits::nameBytes, "bytes in a path");
        if (!ancestors_.insert(value.identity()).second) return;
        const size_t before = found_.tensors.size();
        visitParts(value, path);
        ancestors_.erase(value.identity());
        if (found_.tensors.size() == before) barren_.insert(value.identity());
    }

    void visitParts(Value value, const std::string& path) {
        if (value.state()["_modules"].kind() != Kind::None) return visitModule(value, path, '/');
        if (value.className() == "torch._utils._rebuild_sparse_tensor") {
            const auto parts = value.arguments().item(1).items();
            const auto names = parts.size() > 2 && file_.tensor(parts[2])
                                   ? std::vector{"compressed_indices", "indices", "values"}
                                   : std::vector{"indices", "values"};
            for (size_t n = 0; n < std::min(names.size(), parts.size()); ++n)
                visit(parts[n], joinedPath(path, names[n]));
            return;
        }
        visitEntries(value, path, '/');
        for (size_t n = 0; n < value.items().size(); ++n) {
            if (value.item(n).kind() >= Kind::List) visit(value.item(n), joinedPath(path, std::to_string(n)));
        }
        if (value.kind() != Kind::Object) return;
        visit(value.arguments(), path);
        visit(value.state(), path);
    }

    void visitEntries(Value dict, const std::string& path, char separator) {
        for (size_t n = 0; n < dict.keys().size(); ++n) {
            if (dict.values()[n].kind() >= Kind::List)
                visit(dict.values()[n], joinedPath(path, keyText(dict, n), separator));
        }
    }

    /// Gives a module's tensors the names that its state_dict() would.
    void visitModule(Value module, const std::string& path, char separator) {
        const Value state = module.state();
        for (size_t n = 0; n < state.keys().size(); ++n) {
            const std::string_view key = state.keys()[n].text();
            const Value member = state.values()[n];
            if (key == "_parameters" || key == "_buffers") {
                visitEntries(member, path, separator);
            } else if (key == "_modules") {
                visitSubmodules(member, path, separator);
            } else {
                visit(member, joinedPath(path, key, separator));
            }
        }
    }

    void visitSubmodules(Value modules, const std::string& path, char separator) {
        for (size_t n = 0; n < modules.keys().size(); ++n) {
            const Value module = modules.values()[n];
            limits::require(++visits_, 4 * limits::arrays, "objects");
            limits::require(std::ssize(ancestors_), mostNesting, "levels of nesting");
            if (!ancestors_.insert(module.identity()).second) continue;
            visitModule(module, joinedPath(path, keyText(modules, n), separator), '.');
            ancestors_.erase(module.identity());
        }
    }

    static std::string keyText(Value dict, size_t n) {
        const Value key = dict.keys()[n];
        if (key.kind() == Kind::Text) return asUtf8(key.text());
        return key.integer() ? std::to_string(*key.integer()) : fmt::format("#{}", n);
    }

    Array& add(const std::string& path, Dtype dtype, Shape shape, std::optional<TorchTensor> tensor = {}) {
        limits::require(std::ssize(found_.tensors) + 1, limits::arrays, "arrays");
        byteCount(elementCount(shape), dtype.bits);
        Array& array = found_.capture.arrays.emplace_back(
            Array{.path = path.empty() ? "tensor" : path, .dtype = std::move(dtype), .shape = std::move(shape)});
        if (tensor) {
            array.problem = tensor->problem;
            array.values = {
                {.location = {torchSaveId, path_, std::to_string(found_.tensors.size())}, .perDevice = false}};
        }
        found_.tensors.push_back(std::move(tensor));
        return array;
    }

    bool addTensor(Value value, const std::string& path) {
        if (value.kind() != Kind::Object) return false;
        const std::string_view function = value.className();
        if (auto spread = dtensors_.read(value)) {
            Array& array = add(path, spread->dtype, spread->shape, spread->local);
            file_.explainStoragesIn(value);
            array.sharding = spread->sharding;
            if (spread->local) array.values.front() = {array.values.front().location, spread->sharding};
            if (spread->rank >= 0) found_.rank = spread->rank;
            if (!spread->sharding) unplaced_.push_back(array.path);
        } else if (const auto tensor = file_.tensor(value)) {
            add(path, tensor->stored.dtype, tensor->stored.shape, tensor);
        } else if (function == "torch._utils._rebuild_meta_tensor_no_storage") {
            add(path, torchDtype(value.arguments().item(0)), torchSizes(value.arguments().item(1))).problem =
                "it was on the meta device, which holds no values";
        } else if (function.ends_with("multiarray._reconstruct") || function.ends_with("numeric._frombuffer")) {
            const bool hasState = function.ends_with("_reconstruct");
            const Value parts = hasState ? value.state() : value.arguments();
            add(path, numpyDtype(parts.item(hasState ? 2 : 1)), torchSizes(parts.item(hasState ? 1 : 2))).problem =
                "it is a NumPy array inside the pickle";
        } else {
            return false;
        }
        return true;
    }

    const std::string& path_;
    SavedTensors& found_;
    const Job& job_;
    TorchFile file_;
    DTensorReader dtensors_{file_};
    std::unordered_set<uintptr_t> ancestors_;
    std::unordered_set<uintptr_t> barren_;  ///< Containers that were seen to hold no tensor.
    std::vector<std::string> unplaced_;
    int64_t visits_ = 0;
};

}  // namespace

SavedTensors::SavedTensors(const std::string& path, const Job& job) {
    TensorFinder(path, *this, job).findAll();
    std::map<Shape, ShardingPtr> wholes;
    for (size_t row = 0; row < tensors.size(); ++row) {
        Array& array = capture.arrays[row];
        if (!tensors[row] || array.sharding) continue;
        ShardingPtr& whole = wholes[array.shape];
        if (!whole) whole = onOneDevice(rank.value_or(0), array.shape);
        array.sharding = array.values.front().sharding = whole;
    }
    // What ranks have of a storage differs, so arrays that stand for storages would not merge.
    if (rank) {
        aliasTiedTensors(capture.arrays, tensors);
    } else {
        countStoragesOnce(capture.arrays, tensors);
    }
    if (std::ranges::any_of(capture.arrays, hasLostData))
        capture.unread.push_back(path + ": it is cut short, so some values are lost");
    makePathsUnique(capture.arrays);
    inferRoles(capture);
}

}  // namespace shardscope
