// A float convolution or matrix product, with the scaling and shifting after it folded in.

#include <algorithm>
#include <cmath>

#include "models/constants.h"
#include "models/onnx/weighted.h"
#include "models/parameters.h"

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

// ONNX Runtime folds it into a float16 convolution with every step rounded to float16.
void fold_half_normalization(OnnxImporter& onnx, Tensor& bias, std::vector<double>& factors) {
  const OnnxNode& norm = *onnx.follower();
  const auto half = [](double value) { return double{half_to_float(half_from_double(value))}; };
  const auto part = [&](size_t place) { return onnx.known(norm.input(place))->real_values(); };
  const std::array parts{part(1), part(2), part(3), part(4)};
  const auto& [scale, shift, mean, variance] = parts;
  Tensor folded(DType::float32, bias.shape());
  for (int64_t c = 0; c < bias.size(); ++c) {
    const double deviation =
        half(std::sqrt(half(variance.at(c) + half(norm.real("epsilon", kDefaultEpsilon)))));
    factors[c] = half(scale.at(c) / deviation);
    folded.set(c, half(half(half(bias.at(c) - mean.at(c)) * factors[c]) + shift.at(c)));
  }
  bias = folded;
  onnx.absorb();
}

}  // namespace

void set_float_arithmetic(OnnxImporter& onnx, Weighted& layer) {
  layer.data = onnx.real(layer.data);
  if (!is_float(layer.data.info.dtype)) throw Unsupported("on integers");
  Tensor weights = layer.canonical(layer.weights.real_values());
  const int64_t channels = weights.shape().front();
  Tensor bias = layer.bias
                    ? layer.bias->real_values().converted(DType::float32).reshaped({channels})
                    : Tensor(DType::float32, {channels});
  std::vector<double> factors(channels, layer.gain);
  if (weights.dtype() == DType::float16 && onnx.node().type == "Conv" &&
      following_affine(onnx, layer, channels) && onnx.follower()->type == "BatchNormalization") {
    fold_half_normalization(onnx, bias, factors);
  }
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

}  // namespace convrun
