#include "model/analysis/plan/training_state.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <numeric>

#include "model/core/limits.h"
#include "model/core/wording.h"
#include "model/notation/array_type.h"
#include "model/notation/literal.h"

namespace shardscope {
namespace {

struct Addition {
    enum class Kind { Gradients, Copy, Optimizer };

    std::string_view name;
    Kind kind;
    std::array<std::string_view, 3> slots;  ///< Each has its parameter's shape.
};

constexpr auto additions = std::to_array<Addition>({
    {"gradients", Addition::Kind::Gradients, {"grad"}},
    {"master", Addition::Kind::Copy, {"master"}},
    {"ema", Addition::Kind::Copy, {"ema"}},
    {"adam", Addition::Kind::Optimizer, {"mu", "nu"}},
    {"adamw", Addition::Kind::Optimizer, {"mu", "nu"}},
    {"lamb", Addition::Kind::Optimizer, {"mu", "nu"}},
    {"amsgrad", Addition::Kind::Optimizer, {"mu", "nu", "nu_max"}},
    {"adafactor", Addition::Kind::Optimizer, {"v"}},
    {"lion", Addition::Kind::Optimizer, {"mu"}},
    {"muon", Addition::Kind::Optimizer, {"mu"}},
    {"rmsprop", Addition::Kind::Optimizer, {"nu"}},
    {"adagrad", Addition::Kind::Optimizer, {"sum"}},
    {"momentum", Addition::Kind::Optimizer, {"trace"}},
    {"sgd", Addition::Kind::Optimizer, {}},
});

const Addition& additionNamed(std::string_view name) {
    const auto* found = std::ranges::find(additions, name, &Addition::name);
    if (found != additions.end()) return *found;
    std::vector<std::string_view> names(additions.size());
    std::ranges::transform(additions, names.begin(), &Addition::name);
    fail("{} is not one of {}", notation::excerpt(name), fmt::join(names, ", "));
}

bool isOptimizerName(const std::string& name) {
    return additionNamed(name).kind == Addition::Kind::Optimizer;
}

/// Whether it is a master copy or a moving average, which has the optimizer's role without being its state.
bool isWeightCopy(const Array& array) {
    const auto* found = std::ranges::find(additions, array.slot, &Addition::name);
    return found != additions.end() && found->kind == Addition::Kind::Copy;
}

Role roleSpelled(std::string_view spelling) {
    constexpr auto starts = std::to_array<std::pair<std::string_view, Role>>({{"param", Role::Parameter},
                                                                              {"weight", Role::Parameter},
                                                                              {"grad", Role::Gradient},
                                                                              {"opt", Role::Optimizer},
                                                                              {"buffer", Role::Buffer},
                                                                              {"activation", Role::Activation},
                                                                              {"input", Role::Input},
                                                                              {"output", Role::Output}});
    for (const auto& [start, role] : starts) {
        if (lowerCase(spelling).starts_with(start)) return role;
    }
    fail("{} is not one of the roles parameters, gradients, optimizer, buffers, activations, inputs and outputs",
         notation::excerpt(spelling));
}

bool isFloating(const Dtype& dtype) {
    return dtype.name.find("float") != std::string::npos || dtype.name.starts_with("complex");
}

bool isFloating(const Array& array) {
    return array.hasSize() && isFloating(array.dtype);
}

/// A bare tree or a checkpoint may give no roles. Its floating-point arrays are then the parameters.
void assumeParameters(std::vector<Array>& arrays, std::vector<std::string>& warnings) {
    if (std::ranges::count(arrays, Role::Parameter, &Array::role) > 0) return;
    int64_t count = 0;
    for (Array& array : arrays) {
        if (array.role != Role::Unknown || array.owner >= 0 || !isFloating(array)) continue;
        array.role = Role::Parameter;
        ++count;
    }
    warnings.push_back(
        fmt::format("no array is marked as a parameter, so {} without a role {} taken for the parameters",
                    countText(count, "floating-point array"), count == 1 ? "is" : "are"));
}

class StateAdder {
public:
    StateAdder(const Plan& plan, std::vector<Array>& arrays) : plan_(plan), arrays_(arrays) {
        for (ArrayRow row = 0; row < arrays.size(); ++row) {
            const Array& array = arrays[row];
            const bool isTrained = isFloating(array) && array.requiresGrad != 0 && array.aliasOf < 0;
            if (array.role == Role::Parameter && isTrained) parameters_.push_back(row);
        }
        recordedCount_ = arrays.size();
    }

    void add(const Addition& addition, std::vector<std::string>& warnings) {
        const std::vector<bool> served = parametersThatHave(addition, warnings);
        int64_t skipped = 0;
        for (const ArrayRow row : parameters_) {
            if (served[row]) {
                ++skipped;
            } else {
                addFor(row, addition);
            }
        }
        limits::require(std::ssize(arrays_), limits::arrays, "arrays");
        if (parameters_.empty()) warnings.push_back(fmt::format("there is no parameter to add {} to", addition.name));
        if (skipped == 0) return;
        constexpr std::array<std::string_view, 3> kindNames{"gradients", "such a copy", "optimizer state"};
        warnings.push_back(fmt::format("{} is not added to {} for which the capture has {} already", addition.name,
                                       countText(skipped, "parameter"),
                                       kindNames.at(static_cast<size_t>(addition.kind))));
    }

private:
    std::vector<bool> parametersThatHave(const Addition& addition, std::vector<std::string>& warnings) const {
        std::vector<bool> served(recordedCount_);
        const Role role = addition.kind == Addition::Kind::Gradients ? Role::Gradient : Role::Optimizer;
        int64_t unlinked = 0;
        for (const Array& array : std::span(arrays_).first(recordedCount_)) {
            const bool isOfKind =
                addition.kind == Addition::Kind::Copy ? array.slot == addition.name : !isWeightCopy(array);
            if (array.role != role || array.shape.empty() || !isOfKind) continue;
            if (array.owner >= 0) served[owningWeight(arrays_, array)] = true;
            unlinked += array.owner < 0 ? 1 : 0;
        }
        if (unlinked > 0) {
            warnings.push_back(fmt::format("the capture has {} of no known parameter, so {} may be counted twice",
                                           countText(unlinked, fmt::format("{} array", roleName(role))),
                                           addition.name));
        }
        return served;
    }

    void addFor(ArrayRow row, const Addition& addition) {
        const Shape shape = arrays_[row].shape;
        if (addition.name == "adafactor" && addFactored(row, shape)) return;
        for (const std::string_view slot : addition.slots) {
            if (!slot.empty()) append(row, addition.kind, slot, shape);
        }
        // Muon is for matrices, and leaves the other parameters to Adam.
        if (addition.name == "muon" && shape.size() != 2) append(row, addition.kind, "nu", shape);
    }

    /// As in Optax, one moment is summed over each of the two longest axes, if both are long enough.
    bool addFactored(ArrayRow row, const Shape& shape) {
        constexpr int64_t shortestFactoredSize = 128;
        std::vector<size_t> axes(shape.size());
        std::iota(axes.begin(), axes.end(), 0);
        std::ranges::stable_sort(axes, std::greater(), [&](size_t axis) { return shape[axis]; });
        if (axes.size() < 2 || shape[axes[1]] < shortestFactoredSize) return false;
        for (const size_t n : {0, 1}) {
            Shape summed = shape;
            summed[axes[n]] = 1;
            append(row, Addition::Kind::Optimizer, n == 0 ? "v_row" : "v_col", summed);
        }
        return true;
    }

    Dtype dtypeFor(const Array& parameter, Role role, std::string_view slot) const {
        Dtype single{"float32", 32};
        if (slot == "master") return single;
        if (const auto given = plan_.dtypes.find(role); given != plan_.dtypes.end()) return given->second;
        if (role == Role::Optimizer && std::ranges::count(plan_.training, "master") > 0) return single;
        // There are no integer gradients, so a quantised parameter is trained in the type that it had.
        const auto planned = plan_.dtypes.find(Role::Parameter);
        return planned != plan_.dtypes.end() && isFloating(planned->second) ? planned->second : parameter.dtype;
    }

    void append(ArrayRow row, Addition::Kind kind, std::string_view slot, const Shape& shape) {
        const Array& parameter = arrays_[row];
        const Role role = kind == Addition::Kind::Gradients ? Role::Gradient : Role::Optimizer;
        Array added{.path = role == Role::Gradient ? "gradients/" + parameter.path
                                                   : fmt::format("optimizer/{}/{}", slot, parameter.path),
                    .dtype = dtypeFor(parameter, role, slot),
                    .shape = shape,
                    .local = parameter.local,
                    .role = role};
        if (shape == parameter.shape) added.axisNames = parameter.axisNames;
        added.memoryKind = parameter.memoryKind;
        added.owner = static_cast<int64_t>(row);
        if (role == Role::Optimizer) added.slot = slot;
        arrays_.push_back(std::move(added));
    }

    const Plan& plan_;
    std::vector<Array>& arrays_;
    std::vector<ArrayRow> parameters_;
    size_t recordedCount_ = 0;
};

}  // namespace

std::vector<std::string> parseTraining(std::string_view text) {
    const notation::PastedText pasted(text, TextField::Sharding);
    std::vector<std::string> names;
    for (notation::Scanner scanner(pasted); !scanner.atEnd();) {
        if (scanner.take(",") || scanner.take(";") || scanner.take("+")) continue;
        std::string name = lowerCase(scanner.name("a name, such as gradients or adam"));
        if (name == "grad" || name == "grads" || name == "gradient") name = "gradients";
        if (std::ranges::count(names, additionNamed(name).name) == 0) names.push_back(name);
    }
    if (std::ranges::count_if(names, isOptimizerName) > 1) fail("only one optimizer can be added");
    return names;
}

std::map<Role, Dtype> parseRoleDtypes(std::string_view text) {
    const notation::PastedText pasted(text, TextField::Dtype);
    notation::Scanner scanner(pasted);
    std::map<Role, Dtype> dtypes;
    for (const notation::Literal& item : notation::readLiterals(scanner).items) {
        if (!item.key) fail("{} needs a role, as in parameters=bf16", notation::excerpt(pasted.at(item.span)));
        const Dtype dtype = notation::readDtype(notation::PastedText(pasted.at(item.span), TextField::Dtype));
        if (dtypes.try_emplace(roleSpelled(*item.key), dtype).first->second != dtype)
            fail("'{}' is given two dtypes", *item.key);
    }
    return dtypes;
}

std::string roleDtypesText(const std::map<Role, Dtype>& dtypes) {
    std::string text;
    for (const auto& [role, dtype] : dtypes)
        text += fmt::format("{}{}={}", text.empty() ? "" : ",", roleName(role), dtype.name);
    return text;
}

ArrayRow owningWeight(const std::vector<Array>& arrays, const Array& state) {
    const int64_t tied = arrays[state.owner].aliasOf;
    return ArrayRow(tied >= 0 ? tied : state.owner);
}

std::vector<std::string> addTrainingState(const Plan& plan, std::vector<Array>& arrays) {
    std::vector<std::string> warnings;
    if (!plan.training.empty() || plan.dtypes.contains(Role::Parameter)) assumeParameters(arrays, warnings);
    const size_t recordedCount = arrays.size();
    // State is added before the types change, since a quantised parameter is still trained.
    StateAdder adder(plan, arrays);
    for (const std::string& name : plan.training) adder.add(additionNamed(name), warnings);
    for (Array& array : std::span(arrays).first(recordedCount)) {
        const auto given = plan.dtypes.find(array.role);
        if (given != plan.dtypes.end() && isFloating(array)) array.dtype = given->second;
    }
    for (const auto& [role, dtype] : plan.dtypes) {
        if (std::ranges::count(arrays, role, &Array::role) == 0)
            warnings.push_back(fmt::format("no array has the role {}, to be given {}", roleName(role), dtype.name));
    }
    return warnings;
}

std::string missingTrainingState(const std::vector<Array>& arrays, const std::vector<std::string>& training) {
    const auto has = [&](Role role) {
        return std::ranges::any_of(arrays, [&](const Array& array) {
            return array.role == role && !array.shape.empty() && !isWeightCopy(array);
        });
    };
    std::vector<std::string_view> missing;
    if (!has(Role::Gradient)) missing.emplace_back("gradients");
    if (!has(Role::Optimizer) && std::ranges::none_of(training, isOptimizerName))
        missing.emplace_back("optimizer state");
    return fmt::format("{}", fmt::join(missing, " and "));
}

}  // namespace shardscope
