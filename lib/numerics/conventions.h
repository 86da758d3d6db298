#pragma once

// What each rounding convention makes of a layer's scales: the constants that the reference and
// the kernels both start from.

#include <vector>

#include "numerics/fixed_point.h"
#include "ops/layer.h"

namespace convrun {

// Whether a float halfway between two integers goes to the even one, or away from zero.
constexpr bool ties_to_even(Rounding rounding) {
  return is_onnx(rounding) || rounding == Rounding::xnnpack;
}

// Rounds to an integer well inside int64. NaN gives 0.
int64_t round_to_integer(double value, bool to_even);

// As `quantize` does it: zero_point + round(f32(real / scale)), saturated.
int64_t quantize_value(float real, Quantization quantization, DType dtype, Rounding rounding);

// What a `quantize` step divides a float by, and whether it rounds the quotient to float16 first.
// The Arm Compute Library divides in the input's type.
struct Quantizer {
  explicit Quantizer(const MapStep& step);
  [[nodiscard]] int64_t operator()(float real) const;

  TensorInfo output;
  Rounding rounding;
  bool in_float16 = false;
};

// What the convention adds to stored values and zero points before it computes with them in floats.
constexpr int32_t stored_shift(Rounding rounding, DType dtype) {
  return rounding == Rounding::onnx_uint8 && dtype == DType::int8 ? 128 : 0;
}

// By a fixed-point multiplier, with as many roundings as the convention has.
inline int64_t rescaled(int64_t value, FixedPoint scale, Rounding rounding) {
  return rounding == Rounding::tflite_single ? round_once(value, scale) : round_twice(value, scale);
}

enum class RescaleMethod { round_twice, round_once, round_wide, float32, float64 };

// How a quantized convolution's sums become its output's values.
struct Rescale {
  RescaleMethod method = RescaleMethod::round_twice;
  std::vector<double> scales;  // one for each output channel
  int32_t zero_point = 0;
  IntegerRange bounds;  // of the output's type and a fused clamp
};

Rescale rescale_of(const Layer& layer);

// A convolution's fused activation as a step of its own, which takes `input`.
MapStep activation_after(const Layer& layer, DType input);

// The output's type, narrowed by a fused clamp.
IntegerRange clamp_bounds(const Signature& layer, const Activation& clamp);

}  // namespace convrun
