// ONNX's normalizations.

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "models/constants.h"
#include "models/onnx/importer.h"
#include "ops/validation.h"

namespace convrun {
namespace {

// Each opset says so in its own way.
bool trains(const OnnxImporter& onnx, const OnnxNode& node) {
  return node.integer("training_mode", 0) != 0 ||
         (onnx.opset() < 7 && node.integer("is_test", 0) == 0) ||
         std::any_of(node.outputs.begin() + 1, node.outputs.end(),
                     [](const std::string& name) { return !name.empty(); });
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

Formulas::Normalized normalized(OnnxImporter& onnx, const Operand& input, size_t first_axis) {
  if (!is_float(input.info.dtype)) throw Unsupported("on integers");
  return onnx.formulas().normalize(input, axes_from(first_axis, input),
                                   onnx.node().real("epsilon", kDefaultEpsilon));
}

// By the operator's scale and its bias, if it has one. A `shape` that is not empty is given to
// both.
Operand scaled_and_shifted(OnnxImporter& onnx, Operand result, const Shape& shape) {
  for (const size_t place : {1, 2}) {
    if (place == 2 && !onnx.has(place)) break;
    Operand part = onnx.real(place);
    if (!shape.empty()) part = onnx.builder().reshaped(part, shape);
    result = onnx.formulas().apply(place == 1 ? Arithmetic::mul : Arithmetic::add, result, part);
  }
  return result;
}

Shape along_channels(const Operand& operand) {
  Shape shape(operand.rank(), 1);
  shape[checked_axis(1, shape.size())] = operand.shape()[1];
  return shape;
}

Operand layer_normalization(OnnxImporter& onnx) {
  const Operand input = onnx.real(0);
  const size_t axis = checked_axis(onnx.node().integer("axis", -1), input.rank());
  const auto [values, mean, factor] = normalized(onnx, input, axis);
  return onnx.give({scaled_and_shifted(onnx, values, {}), mean, factor});
}

Operand instance_normalization(OnnxImporter& onnx) {
  const Operand input = onnx.real(0);
  const Shape shape = along_channels(input);
  return scaled_and_shifted(onnx, normalized(onnx, input, 2).values, shape);
}

// A norm of 0 gives zeros.
Operand lp_normalization(OnnxImporter& onnx) {
  const int64_t order = onnx.node().integer("p", 2);
  const Operand input = onnx.real(0);
  if ((order != 1 && order != 2) || !is_float(input.info.dtype))
    throw Unsupported("with this p or type");
  Formulas f = onnx.formulas();
  const std::vector axes{onnx.node().integer("axis", -1)};
  const Operand wide = f.cast(input, DType::float32);
  const Operand norm =
      order == 2 ? f.length(wide, axes) : f.total(Total::sum, f.apply(Function::abs, wide), axes);
  return f.cast(f.apply(Arithmetic::div, wide, f.apply(Arithmetic::maximum, norm, FLT_MIN)),
                input.info.dtype);
}

// The channels are cut in two where they are stored, so that nothing is transposed.
Operand group_normalization(OnnxImporter& onnx) {
  NetworkBuilder& builder = onnx.builder();
  const Operand input = onnx.real(0);
  const int64_t channels = along_channels(input)[1];
  const int64_t groups = onnx.node().integer("num_groups", 0);
  if (groups < 1 || channels % groups != 0) throw damaged("its groups do not divide its channels");
  const bool is_last = input.order == channels_last_order(input.rank());
  const Operand source = is_last ? input.permuted(input.order) : input;
  const int64_t batch = input.shape().front();
  const Operand grouped =
      is_last
          ? builder.reshaped(source, {batch, -1, groups, channels / groups}).permuted({0, 2, 3, 1})
          : builder.reshaped(source, {batch, groups, channels / groups, -1});
  // Before opset 21, the scale and the bias have a value for each group.
  const Shape shape{1, groups, onnx.opset() < 21 ? 1 : channels / groups, 1};
  const Operand result = scaled_and_shifted(onnx, normalized(onnx, grouped, 2).values, shape);
  if (!is_last) return builder.reshaped(result, input.shape());
  return builder.reshaped(result.permuted({0, 3, 1, 2}), source.shape())
      .permuted(inverse_of(input.order));
}

}  // namespace

std::optional<std::pair<Tensor, Tensor>> affine_of(const OnnxImporter& onnx, const OnnxNode& node) {
  std::vector<Tensor> parts;
  for (size_t place = 1; place <= 4; ++place) {
    const std::optional<Operand> part = onnx.known(node.input(place));
    if (!part || part->rank() != 1 || trains(onnx, node)) return std::nullopt;
    parts.push_back(part->real_values().converted(DType::float32));
    if (parts.back().size() != parts.front().size()) return std::nullopt;
  }
  Tensor factors(DType::float32, parts[0].shape());
  Tensor offsets(DType::float32, parts[0].shape());
  for (int64_t c = 0; c < factors.size(); ++c) {
    // In float32 and in ONNX Runtime's order, so that a quantized result is exact.
    const auto at = [&](size_t part) { return static_cast<float>(parts[part].at(c)); };
    const float factor = 1 / std::sqrt(at(3) + node.real("epsilon", kDefaultEpsilon)) * at(0);
    factors.set(c, factor);
    offsets.set(c, at(1) - at(2) * factor);
  }
  return std::pair{factors, offsets};
}

// Statistics are float32, whatever `stash_type` asks for.
OnnxConversions onnx_norms() {
  return {
      {"BatchNormalization", batch_normalization, "epsilon momentum training_mode is_test spatial"},
      {"LayerNormalization", layer_normalization, "epsilon axis stash_type"},
      {"LpNormalization", lp_normalization, "axis p"},
      {"InstanceNormalization", instance_normalization, "epsilon"},
      {"GroupNormalization", group_normalization, "epsilon num_groups stash_type"}};
}

}  // namespace convrun
