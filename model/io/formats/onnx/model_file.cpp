#include "model/io/formats/onnx/model_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>
#include <utility>

#include "model/core/files.h"
#include "model/core/limits.h"
#include "model/core/text.h"
#include "model/core/wording.h"
#include "model/io/formats/onnx/annotations.h"
#include "model/io/formats/onnx/onnx_format.h"
#include "model/io/formats/onnx/tensors.h"
#include "model/notation/symbolic.h"

namespace shardscope::onnx {
namespace {

std::string asSymbol(std::string text) {
    std::ranges::replace_if(
        text, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
    return isDigit(text.front()) ? "_" + text : text;
}

/// Exporters put any text in a dimension's name. What is no expression that we can work out becomes one symbol.
std::string sizeText(const ValueInfo::Dimension& dimension, const std::string& tensor, size_t axis) {
    if (dimension.has_dim_value() && dimension.dim_value() >= 0) return std::to_string(dimension.dim_value());
    const std::string& name = dimension.dim_param();
    if (name.empty() || name == "?") return asSymbol(fmt::format("{}_{}", tensor, axis));
    try {
        Bindings trial;
        for (const std::string& symbol : shapeSymbols(name)) trial[symbol] = 1;
        if (bindShape(name, trial).size() == 1) return name;
    } catch (const Error&) {
        return asSymbol(name);
    }
    return asSymbol(name);
}

/// Exporters keep some weights in Constant nodes, among the many that hold a scalar, a shape or a list of axes.
bool isWeight(const Tensor& constant) {
    constexpr double mostOfAShape = 64;
    double elements = 1;
    for (const int64_t size : constant.dims()) elements *= static_cast<double>(size);
    const bool isFloat = dtypeOfCode(constant.data_type()).name.find("float") != std::string::npos;
    return elements > (isFloat ? 1 : mostOfAShape);
}

bool mentions(const Node& node, const std::string& tensor) {
    return std::ranges::count(node.input(), tensor) + std::ranges::count(node.output(), tensor) > 0;
}

}  // namespace

ModelFile::ModelFile(const std::string& path) : stamp_(stampOf(path)) {
    InputFile file(path);
    if (file.size() == 0) fail("the file is empty");
    limits::require(file.size(), limits::messageBytes, "bytes");
    if (!model_.ParseFromIstream(&file.stream()) || !model_.has_graph() || model_.ir_version() < 1) {
        fail("it is damaged, or not an ONNX model");
    }
    for (const Configuration& configuration : model_.configuration()) addConfiguration(configuration);
    addGraph(*model_.mutable_graph());
    limits::require(std::ssize(initializers_), limits::arrays, "arrays");
    note_ = findLayoutNote(model_);
}

void ModelFile::addConfiguration(const Configuration& configuration) {
    within(fmt::format("configuration '{}'", configuration.name()), [&] {
        if (!deployments_.emplace(configuration.name(), Deployment{&configuration}).second) fail("it is defined twice");
        if (configuration.num_devices() < 1) fail("it has {} devices", configuration.num_devices());
        limits::require(configuration.num_devices(), limits::devices, "devices");
        if (!configuration.device().empty() && configuration.device_size() != configuration.num_devices()) {
            fail("it has {} devices but {} device names", configuration.num_devices(), configuration.device_size());
        }
    });
}

void ModelFile::addInitializer(Tensor& tensor) {
    within(fmt::format("initializer '{}'", tensor.name()), [&] {
        const Shape shape(tensor.dims().begin(), tensor.dims().end());
        limits::require(std::ssize(shape), limits::rank, "axes");
        if (std::ranges::any_of(shape, [](int64_t size) { return size < 0; }))
            fail("{} has a negative size", shapeText(shape));
        byteCount(elementCount(shape), dtypeOfCode(tensor.data_type()).bits);
    });
    storeAsRawData(tensor);
    // The branches of an If may use the same name.
    if (initializerNamed_.emplace(tensor.name(), &tensor).second) initializers_.push_back(&tensor);
}

void ModelFile::addGraph(Graph& graph) {
    for (Tensor& tensor : *graph.mutable_initializer()) addInitializer(tensor);
    sparseInitializers_ += graph.sparse_initializer_size();
    for (const auto* list : {&graph.input(), &graph.output(), &graph.value_info()}) {
        for (const ValueInfo& value : *list) typeNamed_.emplace(value.name(), &value);
    }
    for (Node& node : *graph.mutable_node()) {
        within(fmt::format("node '{}'", node.name().empty() ? node.op_type() : node.name()),
               [&] { addAnnotations(node); });
        for (Attribute& attribute : *node.mutable_attribute()) {
            if (attribute.has_g()) addGraph(*attribute.mutable_g());
            if (node.op_type() != "Constant" || node.output_size() != 1 || !isWeight(attribute.t())) continue;
            attribute.mutable_t()->set_name(node.output(0));
            addInitializer(*attribute.mutable_t());
        }
    }
}

void ModelFile::addAnnotations(const Node& node) {
    for (const NodeConfiguration& annotation : node.device_configurations()) {
        const auto deployment = deployments_.find(annotation.configuration_id());
        if (deployment == deployments_.end())
            fail("the model has no configuration '{}'", annotation.configuration_id());
        for (const ShardingSpec& spec : annotation.sharding_spec()) {
            if (spec.tensor_name().empty() || !mentions(node, spec.tensor_name())) {
                fail("it shards the tensor '{}', which is none of its inputs or outputs", spec.tensor_name());
            }
            deployment->second.specs.push_back(&spec);
        }
    }
}

std::vector<DeviceId> ModelFile::deviceIds(const Configuration& configuration) const {
    return note_ ? note_->devices : firstDeviceIds(configuration.num_devices());
}

FileIndex ModelFile::contents() const {
    const std::string file = stamp_.path;
    FileIndex contents{.producer = model_.producer_name(), .standsAlone = true};
    if (!model_.producer_version().empty()) contents.producer += " " + model_.producer_version();
    for (const Configuration& configuration : model_.configuration()) {
        if (deployments_.at(configuration.name()).specs.empty() && !note_) continue;
        contents.captures.push_back({{.name = configuration.name()}, {onnxFormatId, file, configuration.name()}});
        if (configuration.num_devices() <= std::ssize(contents.devices)) continue;
        const std::vector<DeviceId> ids = deviceIds(configuration);
        for (auto n = static_cast<int>(contents.devices.size()); n < configuration.num_devices(); ++n) {
            contents.devices.push_back(
                {.id = ids[n], .name = configuration.device().empty() ? "" : configuration.device(n)});
        }
    }
    limits::require(std::ssize(contents.captures), limits::captures, "captures");
    if (contents.captures.empty()) {
        const std::string name = std::filesystem::path(file).stem().string();
        contents.captures.push_back({{.name = name}, {onnxFormatId, file, name}});
    }
    std::set<std::string> dataFiles;
    for (const Tensor* tensor : initializers_) {
        if (const auto name = dataFileName(*tensor)) dataFiles.insert(folder() / *name);
    }
    contents.dataFiles.assign(dataFiles.begin(), dataFiles.end());
    if (sparseInitializers_ > 0) {
        contents.warnings.push_back(
            fmt::format("{}: {} left out", file,
                        countText(sparseInitializers_, "sparse initializer is", "sparse initializers are")));
    }
    return contents;
}

Array ModelFile::initializerArray(const Tensor& tensor) const {
    Array array{.path = tensor.name(),
                .dtype = dtypeOfCode(tensor.data_type()),
                .shape = Shape(tensor.dims().begin(), tensor.dims().end()),
                .role = Role::Parameter,
                .problem = valueProblem(tensor, folder())};
    if (array.problem.empty())
        array.values = {{.location = {onnxFormatId, stamp_.path, tensor.name()}, .perDevice = false}};
    return array;
}

Array ModelFile::annotatedArray(const std::string& name) const {
    const auto found = typeNamed_.find(name);
    const ValueInfo& value = found == typeNamed_.end() ? ValueInfo::default_instance() : *found->second;
    const ValueInfo::TensorType& type = value.type().tensor_type();
    Array array{
        .path = name, .dtype = dtypeOfCode(type.elem_type()), .hasShape = type.has_shape(), .role = Role::Activation};
    if (std::ranges::count(model_.graph().input(), name, &ValueInfo::name) > 0) array.role = Role::Input;
    if (std::ranges::count(model_.graph().output(), name, &ValueInfo::name) > 0) array.role = Role::Output;
    limits::require(type.shape().dim_size(), limits::rank, "axes");
    std::vector<std::string> sizes;
    for (const ValueInfo::Dimension& dimension : type.shape().dim())
        sizes.push_back(sizeText(dimension, name, sizes.size()));
    array.symbolicShape = fmt::format("{}", fmt::join(sizes, ","));
    if (shapeSymbols(array.symbolicShape).empty()) array.shape = bindShape(std::exchange(array.symbolicShape, {}), {});
    return array;
}

void ModelFile::place(Capture& capture, const Deployment& deployment, const Bindings& bindings, const Job& job) const {
    const auto atTensor = [](const std::string& name) { return fmt::format("tensor '{}'", name); };
    std::unordered_map<std::string, size_t> rows;
    for (const Array& array : capture.arrays) rows.emplace(array.path, rows.size());
    for (const ShardingSpec* spec : deployment.specs) {
        const std::string& name = spec->tensor_name();
        if (!rows.emplace(name, rows.size()).second) continue;
        capture.arrays.push_back(within(atTensor(name), [&] { return annotatedArray(name); }));
        if (capture.arrays.back().hasShape) continue;
        capture.warnings.push_back(fmt::format(
            "the model gives no shape for '{}', so its annotation is not shown; ONNX's shape inference can add one",
            name));
    }
    bindSymbols(capture, bindings, deployment.configuration->num_devices());

    const std::vector<DeviceId> devices = deviceIds(*deployment.configuration);
    MeshNamer meshes;
    if (note_) capture.arrays[rows.at(note_->tensor)].sharding = note_->sharding;
    for (const ShardingSpec* spec : deployment.specs) {
        job.checkCancelled();
        Array& array = capture.arrays[rows.at(spec->tensor_name())];
        if (!array.hasShape) continue;
        ShardingPtr sharding =
            within(atTensor(array.path), [&] { return shardingOfSpec(*spec, array, devices, meshes); });
        if (!array.sharding) array.sharding = std::move(sharding);
    }
    for (Array& array : capture.arrays) {
        for (ValueStore& store : array.values) store.sharding = array.sharding;
    }
}

Capture ModelFile::capture(const std::string& name, const Bindings& bindings, const Job& job) const {
    Capture capture{.info = {.name = name}};
    for (const Tensor* tensor : initializers_) {
        job.checkCancelled();
        capture.arrays.push_back(initializerArray(*tensor));
    }
    if (const auto deployment = deployments_.find(name); deployment != deployments_.end()) {
        within(fmt::format("configuration '{}'", name), [&] { place(capture, deployment->second, bindings, job); });
    }
    return capture;
}

RawBlock ModelFile::read(const std::string& tensor, const Box& region, const Job& job) const {
    const auto found = initializerNamed_.find(tensor);
    if (found == initializerNamed_.end()) fail("it has no initializer '{}'", tensor);
    return within(fmt::format("initializer '{}'", tensor),
                  [&] { return readRegion(*found->second, folder(), region, job); });
}

}  // namespace shardscope::onnx
