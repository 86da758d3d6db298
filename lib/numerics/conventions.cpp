#include "numerics/conventions.h"

#include <algorithm>
#include <cmath>

namespace convrun {
namespace {

RescaleMethod method_of(const Layer& layer) {
  switch (layer.rounding) {
    case Rounding::onnx:
    case Rounding::onnx_uint8:
    case Rounding::xnnpack: return RescaleMethod::float32;
    case Rounding::tflite_single: return RescaleMethod::round_once;
    case Rounding::litert:
      return layer.convolution()->kind == ConvolutionKind::fully_connected
                 ? RescaleMethod::float64
                 : RescaleMethod::round_twice;
    default: return RescaleMethod::round_twice;
  }
}

// input * weight / output, in the precision that the convention uses for each step.
double combined_scale(const Layer& layer, float weight, float output) {
  const Convolution& conv = *layer.convolution();
  const float input = layer.input().quantization.scale;
  if (ties_to_even(layer.rounding) || layer.rounding == Rounding::acl) {
    return std::min(input * weight / output, std::numeric_limits<float>::max());
  }
  const bool per_tensor_rows =
      conv.kind == ConvolutionKind::fully_connected && !conv.per_channel_scales;
  const bool float32_product = layer.rounding != Rounding::litert &&
                               (layer.input().dtype == DType::uint8 || per_tensor_rows);
  const double product = float32_product ? double{input * weight} : double{input} * weight;
  return product / output;
}

int64_t fused_bound(float bound, Quantization quantization, DType dtype, Rounding rounding) {
  if (rounding != Rounding::xnnpack) return quantize_value(bound, quantization, dtype, rounding);
  const float shifted = bound / quantization.scale + static_cast<float>(quantization.zero_point);
  return range_of(dtype).clamp(round_to_integer(shifted, true));
}

}  // namespace

int64_t round_to_integer(double value, bool to_even) {
  if (std::isnan(value)) return 0;
  const double bounded = std::clamp(value, -0x1p40, 0x1p40);
  return static_cast<int64_t>(to_even ? std::nearbyint(bounded) : std::round(bounded));
}

int64_t quantize_value(float real, Quantization quantization, DType dtype, Rounding rounding) {
  const float steps =
      rounding == Rounding::xnnpack ? real * (1 / quantization.scale) : real / quantization.scale;
  return range_of(dtype).clamp(quantization.zero_point +
                               round_to_integer(steps, ties_to_even(rounding)));
}

Quantizer::Quantizer(const MapStep& step) : output(step.output), rounding(step.rounding) {
  if (rounding != Rounding::acl) return;
  rounding = Rounding::onnx;
  const float narrowed = half_to_float(half_from_double(output.quantization.scale));
  in_float16 = step.input().dtype == DType::float16 && std::isnormal(narrowed);
  if (in_float16) output.quantization.scale = narrowed;
}

int64_t Quantizer::operator()(float real) const {
  if (!in_float16) return quantize_value(real, output.quantization, output.dtype, rounding);
  const float steps = half_to_float(half_from_double(real / output.quantization.scale));
  return quantize_value(steps, {1, output.quantization.zero_point}, output.dtype, rounding);
}

Rescale rescale_of(const Layer& layer) {
  const Convolution& conv = *layer.convolution();
  const Activation& activation = conv.activation;
  const DType dtype = layer.output.dtype;
  const Quantization target =
      activation.is_clamp() ? layer.output.quantization : conv.activation_input;
  Rescale rescale{method_of(layer), {}, target.zero_point, range_of(dtype)};
  for (const Quantization& weight : conv.weight_quantization) {
    rescale.scales.push_back(combined_scale(layer, weight.scale, target.scale));
  }
  const bool is_fixed_point =
      rescale.method == RescaleMethod::round_twice || rescale.method == RescaleMethod::round_once;
  if (conv.has_64bit_sums() && is_fixed_point) {
    // TensorFlow Lite's rule has no shift for larger scales.
    rescale.method = std::ranges::max(rescale.scales) < 16383 ? RescaleMethod::round_wide
                                                              : RescaleMethod::float64;
  }
  if (activation.is_clamp()) {
    rescale.bounds = {fused_bound(activation.a, target, dtype, layer.rounding),
                      fused_bound(activation.b, target, dtype, layer.rounding)};
  }
  return rescale;
}

MapStep activation_after(const Layer& layer, DType input) {
  const Convolution& conv = *layer.convolution();
  Signature signature = static_cast<const Signature&>(layer);
  signature.inputs = {{input, layer.output.shape, conv.activation_input}};
  return step_of(signature, conv.activation);
}

IntegerRange clamp_bounds(const Signature& layer, const Activation& clamp) {
  const TensorInfo& output = layer.output;
  return {quantize_value(clamp.a, output.quantization, output.dtype, layer.rounding),
          quantize_value(clamp.b, output.quantization, output.dtype, layer.rounding)};
}

}  // namespace convrun
