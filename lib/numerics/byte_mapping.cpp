#include "numerics/byte_mapping.h"

#include "numerics/conventions.h"
#include "numerics/real_functions.h"

namespace convrun {
namespace {

// TFLite's 16-bit fixed-point hard swish. Nothing where TFLite refuses the scales.
std::optional<int64_t> tflite_hard_swish(int64_t v, float input_scale, float output_scale) {
  const float fine_scale = input_scale / 128;
  const FixedPoint to_output = to_fixed_point(fine_scale / output_scale);
  const FixedPoint to_gate = to_fixed_point(fine_scale / (3.0F / 32768));
  if (to_output.exponent > 0) return std::nullopt;
  const auto times = [](int64_t value, FixedPoint scale) {
    return (value * short_multiplier(scale) + 16384) >> 15;
  };
  constexpr IntegerRange kInt16 = range_of(DType::int16);
  const int64_t fine = 128 * v;
  const int64_t gate =
      to_gate.exponent > 0
          ? kInt16.clamp(
                2 * times(kInt16.clamp(fine * (int64_t{1} << (to_gate.exponent - 1))), to_gate))
          : rounding_shift(times(fine, to_gate), -to_gate.exponent);
  return rounding_shift(((gate + 32768) >> 1) * times(fine, to_output) / 32768,
                        -to_output.exponent);
}

// TFLite's 2^20 / sqrt(v), for v above 0: five Newton steps from 1, with 28 bits of fraction.
int64_t tflite_inverse_root(int64_t v, Rounding rounding) {
  if (v == 1) return rescaled(1, {INT32_MAX, 20}, rounding);
  int shift = 11;
  for (; v < 1 << 27; v *= 4) --shift;
  const auto raised = [](int64_t value, int bits) {
    return range_of(DType::int32).clamp(value * (1 << bits));
  };
  int64_t x = 1 << 28;
  for (int i = 0; i < 5; ++i) {
    const int64_t cube = raised(high_product(high_product(x, x), x), 6);
    x = raised(high_product(3 << 27, x) - high_product(v / 4, cube), 3);
  }
  constexpr int64_t kHalfRootOfTwo = 1518500250;
  const int64_t multiplier = high_product(x, kHalfRootOfTwo) << std::max(-shift, 0);
  return rescaled(1, {static_cast<int32_t>(multiplier), 20 - std::max(shift, 0)}, rounding);
}

// The cancellation in 1 + tanh is part of TFLite's result.
float tflite_gelu_tanh(float x) {
  return 0.5F * x * (1 + std::tanh(0.79788456F * (x + 0.044715F * x * x * x)));
}

// XNNPACK scales bytes by a number with 8 bits of fraction, where that is close enough.
bool fits_xnnpack(float scale) { return scale >= 0x1p-8F && scale <= 128; }
int64_t xnnpack_product(int64_t v, float scale) {
  return (v * round_to_integer(256 * scale, true) + 128) >> 8;
}

// TFLite's vector kernels send the ties of their second rounding upward.
int64_t round_twice_upward(int64_t v, FixedPoint scale) {
  const int shift = std::max(-scale.exponent, 0);
  const int64_t high = round_twice(v, {scale.multiplier, std::max(scale.exponent, 0)});
  return (high + (int64_t{1} << shift) / 2) >> shift;
}

}  // namespace

ByteMapping::ByteMapping(const MapStep& step)
    : in_(step.input()),
      out_(step.output),
      rounding_(step.rounding),
      is_quantize_(step.as<Quantize>() != nullptr) {
  if (!is_quantize_) activation_ = *step.as<Activation>();
  if (!in_.quantization.has_scale()) in_.quantization.scale = out_.quantization.scale = 1;
}

int64_t ByteMapping::operator()(int64_t stored, double slope) const {
  const int64_t v = stored - in_.quantization.zero_point;
  std::optional<int64_t> steps;
  if (rounding_ == Rounding::acl) {
    steps = acl(v);
  } else if (rounding_ == Rounding::xnnpack) {
    steps = xnnpack(v, slope);
  } else if (!is_onnx(rounding_)) {
    steps = tflite(v, slope);
  }
  if (!steps)
    steps = round_to_integer(real(v, slope) / out_.quantization.scale, ties_to_even(rounding_));
  return range_of(out_.dtype).clamp(out_.quantization.zero_point + *steps);
}

ByteTable ByteMapping::table(double slope) const {
  ByteTable table{};
  for (int64_t x = range_of(in_.dtype).low; x <= range_of(in_.dtype).high; ++x) {
    table[static_cast<uint8_t>(x)] = static_cast<uint8_t>((*this)(x, slope));
  }
  return table;
}

float ByteMapping::real(int64_t v, double slope) const {
  float a = activation_.a;
  if (activation_.function == Function::prelu) {
    const Quantization quantization = activation_.slope_quantization;
    a = static_cast<float>(slope - quantization.zero_point);
    if (quantization.has_scale()) a *= quantization.scale;
  }
  return evaluate(activation_.function, static_cast<float>(v) * in_.quantization.scale, a,
                  activation_.b);
}

// value * input scale * factor / output scale. LiteRT widened TensorFlow's floats to doubles.
int64_t ByteMapping::rescaled(int64_t value, float factor) const {
  const float from = in_.quantization.scale;
  const float to = out_.quantization.scale;
  const bool in_double =
      is_quantize_ || rounding_ == Rounding::litert || rounding_ == Rounding::xnnpack;
  const FixedPoint scale =
      to_fixed_point(in_double ? double{from} * factor / to : from * factor / to);
  return convrun::rescaled(value, scale, rounding_);
}

IntegerRange ByteMapping::bounds_in_steps(const TensorInfo& tensor) const {
  const auto steps = [&](float bound) {
    return quantize_value(bound, tensor.quantization, tensor.dtype, Rounding::tflite) -
           tensor.quantization.zero_point;
  };
  return {steps(activation_.a), steps(activation_.b)};
}

std::optional<int64_t> ByteMapping::tflite(int64_t v, double slope) const {
  if (is_quantize_) return rescaled(v);
  const float output_scale = out_.quantization.scale;
  const auto tabulated = [&](float y) { return round_to_integer(y * (1 / output_scale), false); };
  const Quantization slopes = activation_.slope_quantization;
  const bool is_int8 = in_.dtype == DType::int8;
  const bool is_litert_int8 =
      is_int8 && (rounding_ == Rounding::litert || rounding_ == Rounding::xnnpack);
  switch (activation_.function) {
    case Function::clip:  // only RELU_N1_TO_1 and RELU_0_TO_1 are operators
      if ((activation_.a != -1 && activation_.a != 0) || activation_.b != 1) break;
      [[fallthrough]];
    case Function::relu:
    case Function::relu6: return bounds_in_steps(out_).clamp(rescaled(v));
    case Function::leaky_relu: return rescaled(v, v < 0 ? activation_.a : 1);
    case Function::prelu:
      if (!slopes.has_scale()) break;
      if (v >= 0) return rescaled(v);
      return rescaled(v * (static_cast<int64_t>(slope) - slopes.zero_point), slopes.scale);
    case Function::abs:
      if (!is_int8) break;
      return rescaled(std::abs(v));
    case Function::sqrt:
      if (!is_litert_int8) break;
      return round_to_integer(std::trunc(real(v) / output_scale), false);
    case Function::rsqrt: {
      if (!is_int8 || out_.dtype != DType::int8 || v <= 0) break;
      const double scale = 1.0 / (std::sqrt(in_.quantization.scale) * output_scale);
      return convrun::rescaled(tflite_inverse_root(v, rounding_),
                               to_fixed_point(std::ldexp(scale, -20)), rounding_);
    }
    case Function::elu:
      if (!is_litert_int8) break;
      [[fallthrough]];
    case Function::exp:
    case Function::sigmoid:
    case Function::tanh:
    case Function::gelu: return tabulated(real(v));
    case Function::gelu_tanh:
      return tabulated(tflite_gelu_tanh(static_cast<float>(v) * in_.quantization.scale));
    case Function::hard_swish: return tflite_hard_swish(v, in_.quantization.scale, output_scale);
    default: break;
  }
  return std::nullopt;
}

// What the delegate does not take runs on LiteRT's own kernels.
std::optional<int64_t> ByteMapping::xnnpack(int64_t v, double slope) const {
  const float ratio = in_.quantization.scale / out_.quantization.scale;
  if (is_quantize_) {
    if (in_.dtype == out_.dtype && fits_xnnpack(ratio)) return xnnpack_product(v, ratio);
    return round_twice_upward(
        v, to_fixed_point(double{in_.quantization.scale} / out_.quantization.scale));
  }
  const int32_t zero_point = out_.quantization.zero_point;
  const auto tabulated = [&](float y) {
    const float shifted = y * (1 / out_.quantization.scale) + static_cast<float>(zero_point);
    return round_to_integer(shifted, true) - zero_point;
  };
  switch (activation_.function) {
    case Function::leaky_relu: {
      const float negative = ratio * activation_.a;
      if (!fits_xnnpack(ratio) || !fits_xnnpack(std::abs(negative)) || negative < -128 + 0x1p-8F)
        break;
      return xnnpack_product(v, v < 0 ? negative : ratio);
    }
    case Function::sigmoid: {
      const float x = static_cast<float>(v) * in_.quantization.scale;
      return tabulated(static_cast<float>(evaluate<double>(Function::sigmoid, x, 0, 0)));
    }
    case Function::tanh:
    case Function::elu: return tabulated(real(v));
    default: break;
  }
  return tflite(v, slope);
}

std::optional<int64_t> ByteMapping::acl(int64_t v) const {
  const float from = in_.quantization.scale;
  const Quantization to = out_.quantization;
  if (is_quantize_) {
    const int32_t zero = in_.quantization.zero_point;
    const float offset =
        static_cast<float>(to.zero_point) - static_cast<float>(zero) * from / to.scale;
    return round_to_integer(static_cast<float>(v + zero) / (to.scale / from) + offset, true) -
           to.zero_point;
  }
  if (activation_.function == Function::hard_swish) {
    const float x = static_cast<float>(v) * from;
    return round_to_integer(x * (std::clamp(x + 3, 0.0F, 6.0F) * 0.166666667F) / to.scale, false);
  }
  if (!activation_.is_clamp() || activation_.function == Function::identity) return std::nullopt;
  const auto clamped = static_cast<float>(bounds_in_steps(in_).clamp(v));
  return round_to_integer(clamped * (from / to.scale) + static_cast<float>(to.zero_point), false) -
         to.zero_point;
}

}  // namespace convrun
