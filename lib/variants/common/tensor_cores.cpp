#include "variants/common/tensor_cores.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/integers.h"

namespace convrun {
namespace {

// To TF32's 10 bits of fraction, with ties away from zero, as cvt.rna rounds the inputs.
double round_to_tf32(double value) {
  if (!std::isfinite(value)) return value;
  return std::bit_cast<float>((std::bit_cast<uint32_t>(static_cast<float>(value)) + 0x1000U) &
                              ~0x1FFFU);
}

int64_t planes_for(int64_t low, int64_t high) {
  return std::max({ceil_div(-low, 128), ceil_div(high, 127), int64_t{1}});
}

}  // namespace

int64_t most_weight_planes(const Layer& layer) {
  const Convolution& conv = *layer.convolution();
  if (is_float(conv.weights.dtype())) return 1;
  const IntegerRange range = range_of(conv.weights.dtype());
  const auto [least, most] =
      std::ranges::minmax(conv.weight_quantization, {}, &Quantization::zero_point);
  return planes_for(range.low - most.zero_point, range.high - least.zero_point);
}

int64_t weight_planes(const Layer& layer) {
  const Convolution& conv = *layer.convolution();
  const int64_t most = most_weight_planes(layer);
  const int64_t per_channel = conv.weights.size() / conv.output_channels;
  int64_t planes = 1;
  for (int64_t i = 0; i < conv.weights.size() && planes < most; ++i) {
    const int64_t weight =
        conv.weights.integer_at(i) - conv.weight_quantization[i / per_channel].zero_point;
    planes = std::max(planes, planes_for(weight, weight));
  }
  return planes;
}

TensorCoreWeights::TensorCoreWeights(const ConvolutionFrame& frame, Math math)
    : frame_(frame),
      math_(math),
      dtype_(is_8bit(frame.layer().input().dtype) ? DType::int8 : frame.layer().input().dtype),
      planes_(weight_planes(frame.layer())) {}

double TensorCoreWeights::at(int64_t plane, int64_t channel, const Tap& tap, int64_t input) const {
  double rest = frame_.weight(channel, tap, input);
  if (dtype_ == DType::float32 && math_ == Math::tf32) return round_to_tf32(rest);
  if (dtype_ != DType::int8) return rest;
  for (int64_t earlier = 0; earlier < plane; ++earlier) rest -= std::clamp(rest, -128.0, 127.0);
  return std::clamp(rest, -128.0, 127.0);
}

ChannelPacking tensor_core_packing(const Layer& layer, int64_t outputs) {
  const Convolution& conv = *layer.convolution();
  int64_t merged = std::clamp<int64_t>(outputs / conv.group_outputs(), 1, conv.groups);
  while (conv.groups % merged != 0) --merged;
  return {merged, true};
}

Objection needs_ampere(const DeviceInfo& device) {
  if (device.nvidia_sm < 80) return "it needs an NVIDIA GPU of compute capability 8.0 or later";
  return {};
}

Objection needs_hopper(const DeviceInfo& device) {
  if (device.nvidia_sm != 90) return "it needs an NVIDIA GPU of compute capability 9.0";
  return {};
}

Objection needs_tensor_core_type(const Layer& layer) {
  if (Objection objection = needs_convolution(layer)) return objection;
  if (layer.input().dtype == DType::float32 && layer.convolution()->math != Math::tf32) {
    return R"(tensor cores take float32 only with "math": "tf32")";
  }
  return {};
}

bool wastes_tensor_cores(const Layer& layer) {
  const Convolution& conv = *layer.convolution();
  return conv.groups > 1 && conv.group_inputs() == 1;
}

}  // namespace convrun
