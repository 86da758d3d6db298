#include "support/onnx_writer.h"

#include <newer.pb.h>
#include <onnx.pb.h>

#include "io/files.h"

namespace convrun::test {
namespace {

using onnx::TensorProto;

TensorProto& add_tensor(onnx::GraphProto& graph, const std::string& name, DType dtype,
                        const Shape& shape) {
  TensorProto& tensor = *graph.add_initializer();
  tensor.set_name(name);
  tensor.mutable_dims()->Add(shape.begin(), shape.end());
  tensor.set_data_type(dtype == DType::float32 ? TensorProto::FLOAT
                       : dtype == DType::uint8 ? TensorProto::UINT8
                                               : TensorProto::INT32);
  return tensor;
}

void add_attributes(const std::map<std::string, Shape>& attributes,
                    google::protobuf::RepeatedPtrField<onnx::AttributeProto>& list) {
  for (const auto& [name, integers] : attributes) {
    const std::vector<std::string> names = split(name, '=');
    onnx::AttributeProto& attribute = *list.Add();
    attribute.set_name(names.front());
    if (names.size() > 1) attribute.set_ref_attr_name(names.back());
    attribute.mutable_ints()->Add(integers.begin(), integers.end());
  }
}

}  // namespace

OnnxWriter& OnnxWriter::add(const onnx::GraphProto& part) {
  graph_ += part.SerializeAsString();
  return *this;
}

OnnxWriter& OnnxWriter::input(const std::string& name, const Shape& shape) {
  onnx::GraphProto part;
  onnx::ValueInfoProto& value = *part.add_input();
  value.set_name(name);
  onnx::TypeProto::Tensor& type = *value.mutable_type()->mutable_tensor_type();
  type.set_elem_type(TensorProto::FLOAT);
  onnx::TensorShapeProto& sizes = *type.mutable_shape();
  for (const int64_t size : shape) sizes.add_dim()->set_dim_value(size);
  return add(part);
}

OnnxWriter& OnnxWriter::output(const std::string& name) {
  onnx::GraphProto part;
  part.add_output()->set_name(name);
  return add(part);
}

OnnxWriter& OnnxWriter::constant(const std::string& name, const Tensor& tensor) {
  onnx::GraphProto part;
  add_tensor(part, name, tensor.dtype(), tensor.shape())
      .set_raw_data(std::string(as_text(tensor.bytes())));
  return add(part);
}

OnnxWriter& OnnxWriter::external(const std::string& name, const Shape& shape,
                                 const std::string& location, int64_t offset) {
  onnx::GraphProto part;
  TensorProto& tensor = add_tensor(part, name, DType::float32, shape);
  tensor.set_data_location(TensorProto::EXTERNAL);
  for (const auto& [key, value] :
       {std::pair{"location", location}, {"offset", std::to_string(offset)}}) {
    onnx::StringStringEntryProto& entry = *tensor.add_external_data();
    entry.set_key(key);
    entry.set_value(value);
  }
  return add(part);
}

OnnxWriter& OnnxWriter::node(const std::string& type, const std::string& inputs,
                             const std::string& outputs,
                             const std::map<std::string, Shape>& attributes) {
  onnx::GraphProto part;
  onnx::NodeProto& node = *part.add_node();
  node.set_op_type(type);
  for (const std::string& name : split(inputs, ' ')) node.add_input(name);
  for (const std::string& name : split(outputs, ' ')) node.add_output(name);
  add_attributes(attributes, *node.mutable_attribute());
  return add(part);
}

OnnxWriter& OnnxWriter::function(const std::string& name, const std::string& input,
                                 const std::string& output, const OnnxWriter& body,
                                 const std::map<std::string, Shape>& defaults) {
  onnx::GraphProto graph;
  graph.ParseFromString(body.graph_);
  onnx::FunctionProto proto;
  proto.set_name(name);
  proto.add_input(input);
  proto.add_output(output);
  *proto.mutable_node() = graph.node();
  NewerFunction newer;
  add_attributes(defaults, *newer.mutable_attribute_proto());
  functions_.push_back(proto.SerializeAsString() + newer.SerializeAsString());
  return *this;
}

std::string OnnxWriter::bytes() const {
  onnx::ModelProto model;
  model.set_ir_version(8);
  model.add_opset_import()->set_version(opset_);
  model.mutable_graph()->ParseFromString(graph_);
  for (const std::string& encoded : functions_) model.add_functions()->ParseFromString(encoded);
  return model.SerializeAsString();
}

}  // namespace convrun::test
