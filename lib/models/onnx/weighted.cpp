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

// One value for each output channel, if the tensor varies along no other axis.
std::optional<Tensor> per_channel(const Tensor& tensor, size_t rank, size_t axis,
                                  int64_t channels) {
  const Shape shape = with_rank(tensor.shape(), rank);
  if (shape.size() != rank || shape[axis] != tensor.size()) return std::nullopt;
  if (tensor.size() != 1 && tensor.size() != channels) return std::nullopt;
  return tensor.reshaped({tensor.size()}).broadcast({channels});
}

// The factors and offsets of the next operator, if that is all it does.
std::optional<std::pair<Tensor, Tensor>> following_affine(const OnnxImporter& onnx,
                                                          const Weighted& layer, int64_t channels) {
  const OnnxNode* next = onnx.follower();
  if (next == nullptr || layer.output_rank == 0) return std::nullopt;
  if (next->type == "BatchNormalization" && layer.channel_axis == 1) {
    auto affine = affine_of(onnx, *next);
    return affine && affine->first.size() == channels ? affine : std::nullopt;
  }
  if ((next->type != "Add" && next->type != "Mul") || next->has("axis")) return std::nullopt;
  const std::optional<Operand> partner = onnx.follower_partner();
  if (!partner || !partner->is_constant()) return std::nullopt;
  const std::optional<Tensor> values =
      per_channel(partner->real_values(), layer.output_rank, layer.channel_axis, channels);
  if (!values) return std::nullopt;
  const Tensor zeros(DType::float32, {channels});
  if (next->type == "Mul") return std::pair{*values, zeros};
  return std::pair{mapped(zeros, DType::float32, [](double) { return 1; }), *values};
}

void set_float_arithmetic(OnnxImporter& onnx, Weighted& layer) {
  layer.data = onnx.real(layer.data);
  if (!is_float(layer.data.info.dtype)) throw Unsupported("on integers");
  Tensor weights = layer.canonical(layer.weights.real_values());
  const int64_t channels = weights.shape().front();
  Tensor bias = layer.bias
                    ? layer.bias->real_values().converted(DType::float32).reshaped({channels})
                    : Tensor(DType::float32, {channels});
  std::vector<double> factors(channels, layer.gain);
  while (const auto affine = following_affine(onnx, layer, channels)) {
    bias = combined(combined(bias, affine->first, std::multiplies()), affine->second, std::plus());
    for (int64_t c = 0; c < channels; ++c) factors[c] *= affine->first.at(c);
    onnx.absorb();
  }
  if (std::ranges::count(factors, 1.0) != channels) {
    Tensor scaled(DType::float32, weights.shape());
    const int64_t run = weights.size() / channels;
    for (int64_t i = 0; i < scaled.size(); ++i) scaled.set(i, weights.at(i) * factors[i / run]);
    weights = scaled;
  }
  if (layer.output_rank != 0) layer.conv.activation = onnx.absorb_activation(Fusing::activation);
  set_weights(layer.conv, layer.weights, weights);
  layer.conv.bias = bias;
}

// In steps of the sums. A quantizer's own is that already.
Tensor integer_bias(const Weighted& layer, int64_t channels) {
  const Operand& bias = *layer.bias;
  Tensor stored = bias.values().reshaped({channels});
  if (!bias.is_dequantized && stored.dtype() == DType::int32) return stored;
  const auto quantization = [](const Operand& operand, int64_t channel) {
    return operand.channels.empty() ? operand.info.quantization : operand.channels.at(channel);
  };
  Tensor result(DType::int32, {channels});
  for (int64_t c = 0; c < channels; ++c) {
    const float step = layer.data.info.quantization.scale * quantization(layer.weights, c).scale;
    const Quantization own = bias.is_dequantized ? quantization(bias, c) : Quantization{1, 0};
    const double ratio = double{own.scale} / step;
    const double factor = std::abs(ratio - 1) < 1e-6 ? 1 : ratio;
    set_saturated(result, c, std::nearbyint((stored.at(c) - own.zero_point) * factor));
  }
  return result;
}

void set_summing_arithmetic(OnnxImporter& onnx, Weighted& layer) {
  const std::vector<int64_t> input_zero = onnx.integers("", 2);
  if (input_zero.size() > 1) throw Unsupported("with a zero point for each row");
  layer.data.info.quantization = {1, input_zero.empty() ? 0 : wrap32(input_zero.front())};
  std::vector<Quantization> channels;
  for (const int64_t zero_point : onnx.integers("", 3)) channels.push_back({1, wrap32(zero_point)});
  layer.weights.set_quantization(channels, 0);
  set_weights(layer.conv, layer.weights, layer.canonical(layer.weights.values()));
}

// ONNX Runtime does so where float weights lie between a DequantizeLinear and a QuantizeLinear.
void quantize_float_weights(OnnxImporter& onnx, Weighted& layer) {
  const OnnxNode* next = onnx.follower();
  const Operand& data = layer.data;
  if (onnx.node().type == "MatMul" || next == nullptr || next->type != "QuantizeLinear" ||
      !data.is_dequantized || !is_8bit(data.info.dtype) || !data.channels.empty() ||
      !layer.weights.is_constant() || layer.weights.info.dtype != DType::float32) {
    return;
  }
  const Tensor reals = layer.weights.values();
  float low = 0;
  float high = 0;
  for (int64_t i = 0; i < reals.size(); ++i) {
    low = std::min(low, static_cast<float>(reals.at(i)));
    high = std::max(high, static_cast<float>(reals.at(i)));
  }
  const float scale = high == low ? 1 : (high - low) / 255;
  if (!std::isnormal(scale)) return;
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
  quantize_float_weights(onnx, layer);
  Ending ending;
  if (gives_sums(onnx.node())) {
    set_summing_arithmetic(onnx, layer);
    ending.output = stored_as(DType::int32);
  } else if (layer.has_8bit_weights() && layer.output_rank != 0 &&
             onnx.absorb_quantize({layer.data}, Fusing::clamp, true, ending)) {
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
  return onnx.builder().add(convolution_op(conv, layer.spatial_rank),
                            {onnx.builder().arranged(layer.data, order)}, ending.output);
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
