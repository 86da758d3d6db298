// Operators on constants, which is mostly arithmetic on shapes. Those that are also layers need
// nothing here: the builder computes a layer whose inputs are all constants.

#include <algorithm>
#include <cmath>

#include "models/constants.h"
#include "models/onnx/importer.h"
#include "ops/copy/slice.h"
#include "ops/map/binary.h"
#include "ops/validation.h"

namespace convrun {
namespace {

const std::map<std::string_view, double (*)(double)> kUnary{
    {"Neg", [](double x) { return -x; }},
    {"Abs", [](double x) { return std::abs(x); }},
    {"Floor", [](double x) { return std::floor(x); }},
    {"Ceil", [](double x) { return std::ceil(x); }},
    {"Exp", [](double x) { return std::exp(x); }},
    {"Reciprocal", [](double x) { return 1 / x; }}};

const std::map<std::string_view, double (*)(double, double)> kBinary{
    {"Add", [](double a, double b) { return a + b; }},
    {"Sub", [](double a, double b) { return a - b; }},
    {"Mul", [](double a, double b) { return a * b; }},
    {"Div", [](double a, double b) { return a / b; }},
    {"Mod", [](double a, double b) { return a - b * std::floor(a / b); }},
    {"Pow", [](double a, double b) { return std::pow(a, b); }},
    {"Min", [](double a, double b) { return std::min(a, b); }},
    {"Max", [](double a, double b) { return std::max(a, b); }},
    {"Equal", [](double a, double b) { return a == b ? 1.0 : 0.0; }}};

Tensor values(OnnxImporter& onnx, size_t place) { return onnx.real(onnx.input(place)).values(); }

Tensor spread(OnnxImporter& onnx, const Tensor& tensor, const Shape& wanted) {
  const Shape shape = broadcast_shape(tensor.shape(), wanted);
  onnx.builder().allow_constant(shape, tensor.size());
  return tensor.reshaped(with_rank(tensor.shape(), shape.size())).broadcast(shape);
}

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
  const Tensor& value = onnx.node().attribute("value").tensor.data;
  return Operand::of(
      spread(onnx, value.empty() ? Tensor(DType::float32, {}) : value.reshaped({}), shape));
}

Operand cast(OnnxImporter& onnx) {
  const std::optional<DType> dtype = onnx_dtype(onnx.node().integer("to", 0));
  if (!dtype) throw Unsupported("to this type");
  if (!onnx.has(0)) return no_elements();
  return Operand::of(mapped(values(onnx, 0), *dtype, [](double x) { return x; }));
}

Operand where(OnnxImporter& onnx) {
  const Shape shape = broadcast_shape(
      onnx.input(0).shape(), broadcast_shape(onnx.input(1).shape(), onnx.input(2).shape()));
  const std::array parts{spread(onnx, values(onnx, 0), shape), spread(onnx, values(onnx, 1), shape),
                         spread(onnx, values(onnx, 2), shape)};
  Tensor result(parts[1].dtype(), shape);
  for (int64_t i = 0; i < result.size(); ++i) {
    set_saturated(result, i, parts[parts[0].at(i) != 0 ? 1 : 2].at(i));
  }
  return Operand::of(result);
}

Operand product(OnnxImporter& onnx) {
  const Tensor list = values(onnx, 0);
  if (list.shape().size() != 1) throw Unsupported();
  double total = 1;
  for (int64_t i = 0; i < list.size(); ++i) total *= list.at(i);
  const Tensor result = vector_of(list.dtype(), std::array{total});
  return Operand::of(onnx.node().integer("keepdims", 1) != 0 ? result : result.reshaped({}));
}

}  // namespace

Operand no_elements() {
  Operand operand;
  operand.info.shape = {0};
  return operand;
}

std::optional<Operand> fold_constants(OnnxImporter& onnx) {
  const OnnxNode& node = onnx.node();
  if (node.type == "Shape") return shape_of(onnx);
  for (size_t place = 0; place < node.inputs.size(); ++place) {
    const std::optional<Operand> known = onnx.known(node.input(place));
    if (onnx.has(place) && !(known && known->is_constant())) return std::nullopt;
  }
  if (kUnary.contains(node.type)) {
    const Tensor tensor = values(onnx, 0);
    return Operand::of(mapped(tensor, tensor.dtype(), kUnary.at(node.type)));
  }
  if (kBinary.contains(node.type) && node.inputs.size() == 2 && !node.has("axis") &&
      node.integer("fmod", 0) == 0) {
    return onnx.builder().fold(values(onnx, 0), values(onnx, 1), kBinary.at(node.type));
  }
  static const std::map<std::string_view, Operand (*)(OnnxImporter&)> others{
      {"Constant", constant},
      {"ConstantOfShape", constant_of_shape},
      {"Cast", cast},
      {"Where", where},
      {"ReduceProd", product}};
  if (!others.contains(node.type)) return std::nullopt;
  return others.at(node.type)(onnx);
}

}  // namespace convrun
