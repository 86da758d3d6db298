#include "models/onnx/weighted.h"

#include <algorithm>
#include <cmath>

#include "core/integers.h"
#include "models/constants.h"
#include "models/parameters.h"
#include "numerics/conventions.h"
#include "ops/convolution/keys.h"

namespace convrun {
namespace {

// In steps of the sums. A quantizer's own is that already.
Tensor integer_bias(const Weighted& layer, int64_t channels) {
  const Operand& bias = *layer.bias;
  Tensor stored = bias.values().reshaped({channels});
  if (!bias.is_dequantized && stored.dtype() == DType::int32) return stored;
  const auto quantization = [](const Operand& operand, int64_t channel) {
    return operand.channels.empty() ? operand.info.quantization : operand.channels.at(channel);
  };
  Tensor result(layer.data.info.dtype == DType::int16 ? DType::int64 : DType::int32, {channels});
  for (int64_t c = 0; c < channels; ++c) {
    const float step = layer.data.info.quantization.scale * quantization(layer.weights, c).scale;
    const Quantization own = bias.is_dequantized ? quantization(bias, c) : Quantization{1, 0};
    const double ratio = double{own.scale} / step;
    const double factor = std::abs(ratio - 1) < 1e-6 ? 1 : ratio;
    set_saturated(result, c, std::nearbyint((stored.at(c) - own.zero_point) * factor));
  }
  return result;
}

// As a DynamicQuantizeLinear gives it.
bool has_computed_zero(const OnnxImporter& onnx) {
  return gives_sums(onnx.node()) && onnx.has(2) && onnx.input(2).origin == Origin::layer;
}

// Takes such a zero point out of sums that left it in: each has it times the sum of its weights.
// The layer on a tensor of ones gives those, less the weights that lie on padding.
Operand less_computed_zero(OnnxImporter& onnx, const Op& op, const Operand& data,
                           const Operand& sums) {
  Shape shape = data.info.shape;
  if (op.name == "fully_connected") shape = {1, shape.back()};
  shape.front() = 1;
  onnx.builder().allow_constant(shape, 0);
  Operand ones = Operand::of(
      scalar_of(data.info.dtype, 1).data.reshaped(Shape(shape.size(), 1)).broadcast(shape));
  if (op.name != "fully_connected") ones.order = data.order;
  Formulas formulas = onnx.formulas();
  const Operand weight_sums = onnx.builder().add(op, {ones}, stored_as(DType::int32));
  const Operand zero =
      formulas.cast(onnx.builder().reshaped(onnx.input(2), Shape(shape.size(), 1)), DType::int32);
  return formulas.apply(Arithmetic::sub, sums, formulas.apply(Arithmetic::mul, weight_sums, zero));
}

void set_summing_arithmetic(OnnxImporter& onnx, Weighted& layer) {
  const Shape input_zero = has_computed_zero(onnx) ? Shape() : onnx.integers("", 2);
  if (onnx.has(2) && onnx.input(2).info.size() > 1)
    throw Unsupported("with a zero point for each row");
  layer.data.info.quantization = {1, input_zero.empty() ? 0 : wrap32(input_zero.front())};
  std::vector<Quantization> channels;
  for (const int64_t zero_point : onnx.integers("", 3)) channels.push_back({1, wrap32(zero_point)});
  layer.weights.set_quantization(channels, 0);
  set_weights(layer.conv, layer.weights, layer.canonical(layer.weights.values()));
}

// ONNX Runtime quantizes these itself, if they lie between 8-bit tensors.
bool has_quantizable_weights(const OnnxImporter& onnx, const Weighted& layer) {
  return onnx.node().type != "MatMul" && layer.gain == 1 && layer.weights.is_constant() &&
         layer.weights.info.dtype == DType::float32;
}

void quantize_weights(Weighted& layer) {
  const Tensor reals = layer.weights.values();
  float low = 0;
  float high = 0;
  for (int64_t i = 0; i < reals.size(); ++i) {
    low = std::min(low, static_cast<float>(reals.at(i)));
    high = std::max(high, static_cast<float>(reals.at(i)));
  }
  const float scale = high == low ? 1 : (high - low) / 255;
  if (!std::isfinite(scale)) throw Unsupported("with infinite weights between 8-bit tensors");
  const Quantization steps{scale, wrap32(round_to_integer(INT8_MIN - low / scale, true))};
  layer.weights = Operand::of(mapped(reals, DType::int8, [&](double real) {
    return quantize_value(static_cast<float>(real), steps, DType::int8, Rounding::onnx);
  }));
  layer.weights.info.quantization = steps;
  layer.weights.is_dequantized = true;
}

bool is_depthwise(const Weighted& layer) {
  return layer.conv.kind == ConvolutionKind::ordinary && layer.spatial_rank == 2 &&
         layer.conv.groups > 1 && layer.conv.groups == layer.data.shape()[1];
}

}  // namespace

bool gives_sums(const OnnxNode& node) { return node.type.ends_with("Integer"); }

Operand add_weighted(OnnxImporter& onnx, Weighted layer) {
  if (!layer.weights.is_dequantized) layer.weights.info.quantization = {};
  Ending ending;
  if (gives_sums(onnx.node())) {
    set_summing_arithmetic(onnx, layer);
    ending.output = stored_as(DType::int32);
  } else if ((layer.has_8bit_weights() || has_quantizable_weights(onnx, layer)) &&
             layer.output_rank != 0 &&
             onnx.absorb_quantize({layer.data}, Fusing::clamp, true, ending, is_quantized)) {
    if (!layer.has_8bit_weights()) quantize_weights(layer);
    layer.conv.activation = ending.activation;
    const Tensor weights = layer.canonical(layer.weights.values());
    set_weights(layer.conv, layer.weights, weights);
    if (layer.bias) layer.conv.bias = integer_bias(layer, weights.shape().front());
  } else if (layer.bias && !layer.bias->is_dequantized && !is_float(layer.bias->info.dtype)) {
    throw Unsupported("in this quantized form");
  } else {
    set_float_arithmetic(onnx, layer);
  }
  ConvolutionRequest conv = layer.conv;
  if (is_depthwise(layer)) {
    conv.kind = ConvolutionKind::depthwise;
    conv.groups = 1;
  }
  conv.weight_layout = "o" + std::string("dhw").substr(3 - layer.spatial_rank) + "i";
  const size_t rank = layer.data.rank();
  const Order order = layer.spatial_rank > 0 ? channels_last_order(rank) : plain_order(rank);
  const Op op = convolution_op(conv, layer.spatial_rank);
  const Operand data = onnx.builder().arranged(layer.data, order);
  Operand result = onnx.builder().add(op, {data}, ending.output);
  result.is_lowered = ending.is_lowered;
  return has_computed_zero(onnx) ? less_computed_zero(onnx, op, data, result) : result;
}

Operand corrected(OnnxImporter& onnx, const Operand& data, const Shape& shape) {
  if (!data.is_guess || data.shape() == shape) return data;
  onnx.builder().note(
      "warning: the model does not state the shapes that its skipped operators give, so the sizes "
      "of later layers are guesses.");
  Operand operand = onnx.builder().stand_in({data.info.dtype, shape, data.info.quantization});
  operand.is_dequantized = data.is_dequantized;
  return operand;
}

}  // namespace convrun
