#include "support/onnx_writer.h"

#include <protozero/pbf_writer.hpp>

#include "io/files.h"
#include "models/onnx/fields.h"

namespace convrun::test {
namespace {

std::string field(uint32_t number, std::string_view bytes) {
  std::string encoded;
  protozero::pbf_writer(encoded).add_bytes(number, bytes.data(), bytes.size());
  return encoded;
}

std::string field(uint32_t number, const Shape& integers) {
  std::string encoded;
  for (const int64_t value : integers) protozero::pbf_writer(encoded).add_int64(number, value);
  return encoded;
}

std::string tensor_head(const std::string& name, DType dtype, const Shape& shape) {
  using onnx::Type;
  const int64_t type = dtype == DType::float32 ? Type::float32
                       : dtype == DType::uint8 ? Type::uint8
                                               : Type::int32;
  return field(onnx::Data::name, name) + field(onnx::Data::dims, shape) +
         field(onnx::Data::type, Shape{type});
}

}  // namespace

OnnxWriter& OnnxWriter::input(const std::string& name, const Shape& shape) {
  using onnx::Value;
  std::string dims;
  for (const int64_t size : shape) dims += field(Value::dim, field(Value::size, Shape{size}));
  const std::string tensor =
      field(Value::element, Shape{onnx::Type::float32}) + field(Value::shape, dims);
  graph_ += field(onnx::Graph::input,
                  field(Value::name, name) + field(Value::type, field(Value::tensor, tensor)));
  return *this;
}

OnnxWriter& OnnxWriter::output(const std::string& name) {
  graph_ += field(onnx::Graph::output, field(onnx::Value::name, name));
  return *this;
}

OnnxWriter& OnnxWriter::constant(const std::string& name, const Tensor& tensor) {
  graph_ += field(onnx::Graph::initializer, tensor_head(name, tensor.dtype(), tensor.shape()) +
                                                field(onnx::Data::raw, as_text(tensor.bytes())));
  return *this;
}

OnnxWriter& OnnxWriter::external(const std::string& name, const Shape& shape,
                                 const std::string& location, int64_t offset) {
  const auto entry = [](const std::string& key, const std::string& value) {
    return field(onnx::Data::external,
                 field(onnx::Entry::key, key) + field(onnx::Entry::value, value));
  };
  graph_ += field(onnx::Graph::initializer,
                  tensor_head(name, DType::float32, shape) + field(onnx::Data::location, Shape{1}) +
                      entry("location", location) + entry("offset", std::to_string(offset)));
  return *this;
}

OnnxWriter& OnnxWriter::node(const std::string& type, const std::string& inputs,
                             const std::string& output,
                             const std::map<std::string, Shape>& attributes) {
  std::string node = field(onnx::Node::op_type, type) + field(onnx::Node::output, output);
  for (const std::string& name : split(inputs, ' ')) node += field(onnx::Node::input, name);
  for (const auto& [name, integers] : attributes) {
    node += field(onnx::Node::attribute,
                  field(onnx::Attribute::name, name) + field(onnx::Attribute::integers, integers));
  }
  graph_ += field(onnx::Graph::node, node);
  return *this;
}

std::string OnnxWriter::bytes() const {
  return field(onnx::Model::ir_version, Shape{8}) + field(onnx::Model::graph, graph_) +
         field(onnx::Model::opset_import, field(onnx::Opset::version, Shape{opset_}));
}

}  // namespace convrun::test
