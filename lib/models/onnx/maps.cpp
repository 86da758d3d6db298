// ONNX's activations, and its other functions of one tensor.

#include <algorithm>
#include <cmath>

#include "models/constants.h"
#include "models/onnx/importer.h"
#include "ops/map/keys.h"

namespace convrun {
namespace {

Activation linear(double factor, float offset = 0) {
  return Activation::of(Function::linear, static_cast<float>(factor), offset);
}

std::optional<Activation> clip_of(const OnnxImporter& onnx, const OnnxNode& node) {
  std::array<double, 2> bounds{node.real("min", -kInfinity), node.real("max", kInfinity)};
  if (node.type != "Clip" && node.inputs.size() != 2) return std::nullopt;
  for (size_t place = 1; place <= 2; ++place) {
    if (node.input(place).empty()) continue;
    const std::optional<Operand> bound = onnx.known(node.input(place));
    if (!bound || bound->data.size() != 1 || (node.type != "Clip" && bound->rank() > 1)) {
      return std::nullopt;
    }
    bounds[node.type == "Min" ? 1 : place - 1] = bound->real_values().at(0);
  }
  if (bounds == std::array{0.0, 6.0}) return Activation::of(Function::relu6);
  Activation clip = Activation::of(Function::clip);
  if (std::isfinite(bounds[0])) clip.a = static_cast<float>(std::min(bounds[0], bounds[1]));
  if (std::isfinite(bounds[1])) clip.b = static_cast<float>(bounds[1]);
  return clip;
}

Operand activate(OnnxImporter& onnx, const Operand& input, const Activation& activation) {
  return onnx.builder().add(activation_op(activation), {input});
}

Operand activation(OnnxImporter& onnx) {
  const std::optional<Activation> function = activation_of(onnx, onnx.node());
  if (!function) throw Unsupported("with this approximation");
  if (is_plain_integer(onnx.input(0)) &&
      (onnx.node().type != "Relu" || is_wide_integer(onnx.input(0))))
    return onnx.formulas().on_integers(*function, onnx.real(0));
  return activated(onnx, *function);
}

Operand clip(OnnxImporter& onnx) {
  const std::optional<Activation> function = activation_of(onnx, onnx.node());
  if (function && !is_wide_integer(onnx.input(0))) return activated(onnx, *function);
  Operand result = onnx.real(0);
  if (onnx.has(1)) result = onnx.formulas().apply(Arithmetic::maximum, result, onnx.real(1));
  if (onnx.has(2)) result = onnx.formulas().apply(Arithmetic::minimum, result, onnx.real(2));
  return result;
}

Operand selu(OnnxImporter& onnx) {
  const Activation elu = Activation::of(Function::elu, onnx.node().real("alpha", 1.67326319F));
  return activate(onnx, activate(onnx, onnx.real(onnx.input(0)), elu),
                  linear(onnx.node().real("gamma", 1.05070102F)));
}

Operand celu(OnnxImporter& onnx) {
  const double alpha = onnx.node().real("alpha", 1);
  if (alpha <= 0) throw Unsupported("with an alpha that is not positive");
  const Operand scaled = activate(onnx, onnx.real(onnx.input(0)), linear(1 / alpha));
  return activate(onnx, activate(onnx, scaled, Activation::of(Function::elu)), linear(alpha));
}

Operand softsign(OnnxImporter& onnx) {
  const Operand input = onnx.real(onnx.input(0));
  const Operand magnitude = activate(onnx, input, Activation::of(Function::abs));
  return combine(onnx, Arithmetic::div, {input, activate(onnx, magnitude, linear(1, 1))});
}

Operand prelu(OnnxImporter& onnx) {
  std::vector<Operand> inputs{onnx.input(0)};
  const Ending ending = onnx.prepare(inputs, Fusing::nothing, true);
  const size_t rank = inputs[0].rank();
  Tensor slope = onnx.input(1).real_values();
  if (onnx.opset() < 7 && slope.shape().size() == 1 && rank > 1) slope = along_axis(slope, 1, rank);
  if (slope.shape().size() > rank) throw damaged("its slope has more axes than its input");
  const Operand aligned = Operand::of(slope.reshaped(with_rank(slope.shape(), rank)));
  Activation function = Activation::of(Function::prelu);
  function.slope = onnx.builder().arranged(aligned, inputs[0].order).data;
  return onnx.builder().add(activation_op(function), inputs, ending.output);
}

Operand same(OnnxImporter& onnx) {
  const bool trains = onnx.node().type == "Dropout" && onnx.has(2) && onnx.integers("", 2)[0] != 0;
  if (trains ||
      (onnx.node().type == "Dropout" && onnx.opset() < 7 && onnx.node().integer("is_test", 0) == 0))
    throw Unsupported("in training");
  return onnx.input(0);
}

const std::map<std::string_view, Function> kPlainFunctions{
    {"Relu", Function::relu},   {"Sigmoid", Function::sigmoid},
    {"Tanh", Function::tanh},   {"HardSwish", Function::hard_swish},
    {"Mish", Function::mish},   {"Softplus", Function::softplus},
    {"Abs", Function::abs},     {"Sqrt", Function::sqrt},
    {"Erf", Function::erf},     {"Exp", Function::exp},
    {"Log", Function::log},     {"Reciprocal", Function::reciprocal},
    {"Floor", Function::floor}, {"Ceil", Function::ceil},
    {"Round", Function::round}, {"Sign", Function::sign},
    {"Sin", Function::sin},     {"Cos", Function::cos}};

}  // namespace

Operand activated(OnnxImporter& onnx, const Activation& activation) {
  std::vector<Operand> inputs{onnx.input(0)};
  const Ending ending = onnx.prepare(inputs, Fusing::nothing, true);
  return onnx.builder().add(activation_op(activation), inputs, ending.output);
}

std::optional<Activation> activation_of(const OnnxImporter& onnx, const OnnxNode& node) {
  const std::string& type = node.type;
  if (kPlainFunctions.contains(type)) return Activation::of(kPlainFunctions.at(type));
  if (type == "Clip" || type == "Max" || type == "Min") return clip_of(onnx, node);
  if (type == "Neg") return linear(-1);
  if (type == "Elu") return Activation::of(Function::elu, node.real("alpha", 1));
  if (type == "Swish") return Activation::of(Function::swish, node.real("alpha", 1));
  if (type == "LeakyRelu") return Activation::of(Function::leaky_relu, node.real("alpha", 0.01F));
  if (type == "HardSigmoid") {
    return Activation::of(Function::hard_sigmoid, node.real("alpha", 0.2F),
                          node.real("beta", 0.5F));
  }
  const std::string approximation = node.text("approximate", "none");
  if (type != "Gelu" || (approximation != "none" && approximation != "tanh")) return std::nullopt;
  return Activation::of(approximation == "tanh" ? Function::gelu_tanh : Function::gelu);
}

OnnxConversions onnx_maps() {
  OnnxConversions conversions{{"Clip", clip, "min max"},
                              {"Neg", activation},
                              {"Elu", activation, "alpha"},
                              {"Swish", activation, "alpha"},
                              {"LeakyRelu", activation, "alpha"},
                              {"HardSigmoid", activation, "alpha beta"},
                              {"Gelu", activation, "approximate"},
                              {"Selu", selu, "alpha gamma"},
                              {"Celu", celu, "alpha"},
                              {"Softsign", softsign},
                              {"PRelu", prelu},
                              {"Identity", same},
                              {"Dropout", same, "ratio seed is_test"}};
  for (const auto& plain : kPlainFunctions) conversions.push_back({plain.first, activation});
  return conversions;
}

}  // namespace convrun
