#include "model/io/formats/onnx/graph_builder.h"

#include <fmt/format.h>

#include "model/io/formats/onnx/tensors.h"

namespace shardscope::onnx {
namespace {

enum AttributeType { IntegerAttribute = 2, TextAttribute = 3, TensorAttribute = 4 };

void declareValue(ValueInfo& value, const std::string& name, int type, const std::vector<GraphBuilder::Size>& shape) {
    value.set_name(name);
    ValueInfo::TensorType& tensor = *value.mutable_type()->mutable_tensor_type();
    tensor.set_elem_type(type);
    for (const GraphBuilder::Size& size : shape) {
        ValueInfo::Dimension& dimension = *tensor.mutable_shape()->add_dim();
        if (const auto* symbol = std::get_if<std::string>(&size)) {
            dimension.set_dim_param(*symbol);
        } else {
            dimension.set_dim_value(std::get<int64_t>(size));
        }
    }
}

}  // namespace

std::string GraphBuilder::input(const std::string& name, int type, const std::vector<Size>& shape) {
    declareValue(*graph_.add_input(), name, type, shape);
    return name;
}

void GraphBuilder::output(const std::string& name, const std::string& value, int type, const std::vector<Size>& shape) {
    cast(value, type);
    graph_.mutable_node()->rbegin()->set_output(0, name);
    declareValue(*graph_.add_output(), name, type, shape);
}

std::string GraphBuilder::apply(const std::string& operation, const std::vector<std::string>& inputs,
                                const std::vector<Setting>& settings) {
    Node& node = *graph_.add_node();
    node.set_name(fmt::format("{}{}_{}", prefix, operation, graph_.node_size()));
    node.set_op_type(operation);
    node.add_output(node.name());
    for (const std::string& input : inputs) node.add_input(input);
    for (const auto& [name, value] : settings) {
        Attribute& attribute = *node.add_attribute();
        attribute.set_name(name);
        if (const auto* text = std::get_if<std::string>(&value)) {
            attribute.set_type(TextAttribute);
            attribute.set_s(*text);
        } else {
            attribute.set_type(IntegerAttribute);
            attribute.set_i(std::get<int64_t>(value));
        }
    }
    return node.name();
}

// A node and not an initializer, so that the table is the only array of the model.
std::string GraphBuilder::integer(int64_t number) {
    std::string& name = integers_[number];
    if (!name.empty()) return name;
    name = apply("Constant", {});
    Attribute& value = *graph_.mutable_node()->rbegin()->add_attribute();
    value.set_name("value");
    value.set_type(TensorAttribute);
    value.mutable_t()->set_data_type(codeOfDtype("int64"));
    value.mutable_t()->add_dims(1);
    value.mutable_t()->add_int64_data(number);
    return name;
}

std::string GraphBuilder::cast(const std::string& value, int type) {
    return apply("Cast", {value}, {{"to", type}});
}

}  // namespace shardscope::onnx
