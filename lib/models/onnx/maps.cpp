// ONNX's activations, arithmetic and normalization.

#include <algorithm>
#include <cmath>

#include "models/constants.h"
#include "models/onnx/importer.h"
#include "ops/map/binary.h"
#include "ops/map/keys.h"
#include "ops/validation.h"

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
  if (!function) throw Unsupported();
  std::vector<Operand> inputs{onnx.input(0)};
  const Ending ending = onnx.prepare(inputs, Fusing::nothing, true);
  return onnx.builder().add(activation_op(*function), inputs, ending.output);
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

template <Arithmetic kArithmetic>
Operand arithmetic(OnnxImporter& onnx) {
  const OnnxNode& node = onnx.node();
  std::vector<Operand> inputs{onnx.input(0), onnx.input(1)};
  const Ending ending = onnx.prepare(inputs, Fusing::clamp);
  const bool is_plain_integer = is_8bit(inputs[0].info.dtype) && !inputs[0].is_dequantized;
  if (is_plain_integer && node.type == "Div") throw Unsupported("on integers");
  // Before opset 7, the second operand starts at a stated axis of the first.
  if (onnx.opset() < 7 && node.has("axis") && inputs[1].rank() > 0) {
    Shape shape = inputs[1].shape();
    const size_t rest = inputs[0].rank() - checked_axis(node.integer("axis", 0), inputs[0].rank());
    shape.resize(std::max(rest, shape.size()), 1);
    inputs[1] = onnx.builder().reshaped(inputs[1], shape);
  }
  return combine(onnx, kArithmetic, inputs, ending);
}

// Sum and Mean, of any number of tensors.
Operand total(OnnxImporter& onnx) {
  const std::vector<Operand> terms = onnx.inputs();
  Operand sum = onnx.real(terms.front());
  for (size_t i = 1; i < terms.size(); ++i)
    sum = combine(onnx, Arithmetic::add, {sum, onnx.real(terms[i])});
  if (onnx.node().type == "Sum") return sum;
  return activate(onnx, sum, linear(1.0 / static_cast<double>(terms.size())));
}

// One that no convolution took in. It is two layers, as it is two roundings in ONNX Runtime.
Operand batch_normalization(OnnxImporter& onnx) {
  const Operand input = onnx.real(onnx.input(0));
  for (size_t place = 1; place <= 4; ++place) std::ignore = onnx.input(place).values();
  const auto affine = affine_of(onnx, onnx.node());
  if (!affine) throw Unsupported("in training, or with statistics for each cell");
  const auto operand = [&](const Tensor& vector) {
    const size_t axis = input.rank() > 1 ? 1 : 0;
    return Operand::of(along_axis(vector, axis, input.rank()).converted(input.info.dtype));
  };
  const Operand scaled = combine(onnx, Arithmetic::mul, {input, operand(affine->first)});
  const Ending ending{onnx.absorb_activation(Fusing::clamp), {}};
  return combine(onnx, Arithmetic::add, {scaled, operand(affine->second)}, ending);
}

Operand same(OnnxImporter& onnx) {
  const bool trains = onnx.node().type == "Dropout" && onnx.has(2) && onnx.integers("", 2)[0] != 0;
  if (trains) throw Unsupported("in training");
  return onnx.input(0);
}

const std::map<std::string_view, Function> kPlainFunctions{
    {"Relu", Function::relu}, {"Sigmoid", Function::sigmoid},
    {"Tanh", Function::tanh}, {"HardSwish", Function::hard_swish},
    {"Mish", Function::mish}, {"Softplus", Function::softplus},
    {"Abs", Function::abs},   {"Sqrt", Function::sqrt}};

}  // namespace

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
  if (type != "Gelu") return std::nullopt;
  return Activation::of(node.text("approximate", "none") == "tanh" ? Function::gelu_tanh
                                                                   : Function::gelu);
}

std::optional<std::pair<Tensor, Tensor>> affine_of(const OnnxImporter& onnx, const OnnxNode& node) {
  std::vector<Tensor> parts;
  for (size_t place = 1; place <= 4; ++place) {
    const std::optional<Operand> part = onnx.known(node.input(place));
    if (!part || part->rank() != 1 || node.integer("training_mode", 0) != 0) return std::nullopt;
    parts.push_back(part->real_values().converted(DType::float32));
    if (parts.back().size() != parts.front().size()) return std::nullopt;
  }
  Tensor factors(DType::float32, parts[0].shape());
  Tensor offsets(DType::float32, parts[0].shape());
  for (int64_t c = 0; c < factors.size(); ++c) {
    // In float32 and in ONNX Runtime's order, so that a quantized result is exact.
    const auto at = [&](size_t part) { return static_cast<float>(parts[part].at(c)); };
    const float factor = 1 / std::sqrt(at(3) + node.real("epsilon", 1e-5F)) * at(0);
    factors.set(c, factor);
    offsets.set(c, at(1) - at(2) * factor);
  }
  return std::pair{factors, offsets};
}

Operand combine(OnnxImporter& onnx, Arithmetic arithmetic, std::vector<Operand> inputs,
                const Ending& ending) {
  // The larger one stays as it is stored, and the other follows it.
  const auto weight = [](const Operand& operand) {
    return std::tuple(operand.rank(), operand.origin == Origin::layer, operand.info.size());
  };
  const Order order = inputs[weight(inputs[1]) > weight(inputs[0]) ? 1 : 0].order;
  for (Operand& input : inputs) {
    if (input.rank() < order.size() && std::ranges::is_sorted(order)) {
      input = onnx.builder().arranged(input, plain_order(input.rank()));
      continue;
    }
    if (input.rank() < order.size()) {
      input = onnx.builder().reshaped(input, with_rank(input.shape(), order.size()));
    }
    input = onnx.builder().arranged(input, order);
  }
  Operand result =
      onnx.builder().add(binary_op({arithmetic, ending.activation}), inputs, ending.output);
  result.order = order;
  return result;
}

OnnxConversions onnx_maps() {
  OnnxConversions conversions{{"Clip", activation},
                              {"Max", activation},
                              {"Min", activation},
                              {"Neg", activation},
                              {"Elu", activation},
                              {"Swish", activation},
                              {"LeakyRelu", activation},
                              {"HardSigmoid", activation},
                              {"Gelu", activation},
                              {"Selu", selu},
                              {"Celu", celu},
                              {"Softsign", softsign},
                              {"PRelu", prelu},
                              {"Add", arithmetic<Arithmetic::add>},
                              {"Sub", arithmetic<Arithmetic::sub>},
                              {"Mul", arithmetic<Arithmetic::mul>},
                              {"Div", arithmetic<Arithmetic::div>},
                              {"Sum", total},
                              {"Mean", total},
                              {"BatchNormalization", batch_normalization},
                              {"Identity", same},
                              {"Dropout", same}};
  for (const auto& plain : kPlainFunctions) conversions.push_back({plain.first, activation});
  return conversions;
}

}  // namespace convrun
