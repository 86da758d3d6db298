// Operators on constants, which is mostly arithmetic on shapes. Those that are also layers need
// nothing here: the builder computes a layer whose inputs are all constants.

#include <algorithm>
#include <cmath>

#include "models/constants.h"
#include "models/onnx/importer.h"
#include "ops/copy/slice.h"

namespace convrun {
namespace {

const std::map<std::string_view, double (*)(double)> kUnary{
    {"Neg", [](double x) { return -x; }},
    {"Abs", [](double x) { return std::abs(x); }},
    {"Sign", [](double x) { return x < 0   ? -1
                                   : x > 0 ? 1
                                           : x; }}};

const std::map<std::string_view, double (*)(double, double)> kBinary{
    {"Add", [](double a, double b) { return a + b; }},
    {"Sub", [](double a, double b) { return a - b; }},
    {"Mul", [](double a, double b) { return a * b; }},
    {"Div", [](double a, double b) { return a / b; }},
    {"Mod", [](double a, double b) { return a - b * std::floor(a / b); }},
    {"Pow", [](double a, double b) { return std::pow(a, b); }},
    {"Min", [](double a, double b) { return std::min(a, b); }},
    {"Max", [](double a, double b) { return std::max(a, b); }}};

Tensor values(OnnxImporter& onnx, size_t place) { return onnx.real(onnx.input(place)).values(); }

Operand shape_of(OnnxImporter& onnx) {
  const Shape shape = onnx.input(0).shape();
  const Cells axes = Cells::of(std::ssize(shape), onnx.node().integer("start", 0),
                               onnx.node().integer("end", INT32_MAX), 1);
  const Shape part(shape.begin() + axes.first, shape.begin() + axes.first + axes.count);
  return part.empty() ? no_elements() : Operand::of(vector_of(DType::int32, part));
}

Operand constant(OnnxImporter& onnx) {
  for (const auto& [name, value] : onnx.node().attributes) {
    if (!name.starts_with("value_int") && !name.starts_with("value_float")) continue;
    if (value.integers.empty() && value.reals.empty()) return no_elements();
    const Tensor list = value.reals.empty() ? vector_of(DType::int32, value.integers)
                                            : vector_of(DType::float32, value.reals);
    return Operand::of(name.ends_with('s') ? list : list.reshaped({}));
  }
  throw Unsupported("of this type");
}

Operand constant_of_shape(OnnxImporter& onnx) {
  const Shape shape = onnx.integers("", 0);
  if (shape == Shape{0}) return no_elements();
  const OnnxTensor& value = onnx.node().attribute("value").tensor;
  if (!value.is_usable) throw Unsupported("of this type");
  const Tensor one = value.data.empty() ? Tensor(DType::float32, {}) : value.data;
  onnx.builder().allow_constant(shape, 1);
  return Operand::of(one.reshaped(Shape(shape.size(), 1)).broadcast(shape));
}

Operand size_of_tensor(OnnxImporter& onnx) {
  return scalar_of(DType::int32, static_cast<double>(onnx.input(0).info.size()));
}

Operand range(OnnxImporter& onnx) {
  if (values(onnx, 0).at(0) == values(onnx, 1).at(0)) return no_elements();
  return counted_range(onnx.builder(), values(onnx, 0), values(onnx, 1), values(onnx, 2));
}

}  // namespace

Operand no_elements() {
  Operand operand;
  operand.info.shape = {0};
  return operand;
}

std::optional<Operand> fold_constants(OnnxImporter& onnx) {
  const OnnxNode& node = onnx.node();
  for (size_t place = 0; place < node.inputs.size(); ++place) {
    const std::optional<Operand> known = onnx.known(node.input(place));
    if (onnx.has(place) && !(known && known->is_constant())) return std::nullopt;
  }
  if (kUnary.contains(node.type)) {
    const Tensor tensor = values(onnx, 0);
    return Operand::of(mapped(tensor, tensor.dtype(), kUnary.at(node.type)));
  }
  if (node.type == "Mod" && node.integer("fmod", 0) != 0) {
    return onnx.builder().fold(values(onnx, 0), values(onnx, 1),
                               [](double a, double b) { return std::fmod(a, b); });
  }
  if (kBinary.contains(node.type) && node.inputs.size() == 2 && !node.has("axis")) {
    return onnx.builder().fold(values(onnx, 0), values(onnx, 1), kBinary.at(node.type));
  }
  return std::nullopt;
}

OnnxConversions onnx_constants() {
  return {{"Constant", constant, "value value_int value_ints value_float value_floats"},
          {"ConstantOfShape", constant_of_shape, "value"},
          {"Shape", shape_of, "start end"},
          {"Size", size_of_tensor},
          {"Range", range}};
}

}  // namespace convrun
