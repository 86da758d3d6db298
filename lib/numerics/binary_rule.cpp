#include "numerics/binary_rule.h"

#include <cmath>

#include "numerics/conventions.h"

namespace convrun {
namespace {

int headroom_of(Arithmetic arithmetic, DType dtype) {
  return arithmetic == Arithmetic::squared_difference ? 7 : is_8bit(dtype) ? 20 : 15;
}

bool fits_xnnpack_sum(float ratio) { return ratio >= 0x1p-10F && ratio < 0x1p8F; }

}  // namespace

BinaryRule::BinaryRule(const MapStep& step)
    : arithmetic_(step.as<Binary>()->arithmetic),
      rounding_(step.rounding),
      first_(step.inputs[0].quantization),
      second_(step.inputs[1].quantization),
      output_(step.output.quantization),
      bounds_(clamp_bounds(step, step.as<Binary>()->clamp)),
      headroom_(headroom_of(arithmetic_, step.output.dtype)),
      shift_(stored_shift(rounding_, step.output.dtype)) {
  const bool is_sum = arithmetic_ == Arithmetic::add || arithmetic_ == Arithmetic::sub;
  const bool is_square = arithmetic_ == Arithmetic::squared_difference;
  // It drops a clamp that the output's range makes idle, and fuses across no other.
  is_fused_ = is_8bit(step.output.dtype) && bounds_ == range_of(step.output.dtype);
  is_xnnpack_sum_ = rounding_ == Rounding::xnnpack && is_sum &&
                    fits_xnnpack_sum(first_.scale / output_.scale) &&
                    fits_xnnpack_sum(second_.scale / output_.scale);
  if (ties_to_even(rounding_) || rounding_ == Rounding::acl) return;
  if (arithmetic_ == Arithmetic::mul) {
    multipliers_ = {to_fixed_point(rounding_ == Rounding::litert
                                       ? double{first_.scale} * second_.scale / output_.scale
                                       : first_.scale * second_.scale / output_.scale)};
  } else if (is_sum || is_square) {
    const double common = 2.0 * std::max(first_.scale, second_.scale);
    const double step_of_terms = std::ldexp(common, -headroom_);
    multipliers_ = {
        to_fixed_point(first_.scale / common), to_fixed_point(second_.scale / common),
        to_fixed_point(step_of_terms * (is_square ? step_of_terms : 1) / output_.scale)};
  }
}

int64_t BinaryRule::operator()(int64_t first, int64_t second) const {
  first -= first_.zero_point;
  second -= second_.zero_point;
  const int64_t steps = is_xnnpack_sum_        ? xnnpack_steps(first, second)
                        : multipliers_.empty() ? float_steps(first, second)
                                               : fixed_point_steps(first, second);
  return bounds_.clamp(output_.zero_point + steps);
}

int64_t BinaryRule::fixed_point_steps(int64_t first, int64_t second) const {
  if (arithmetic_ != Arithmetic::mul) {
    first = rescaled(first * (1 << headroom_), multipliers_[0], rounding_);
    second = rescaled(second * (1 << headroom_), multipliers_[1], rounding_);
  }
  const int64_t result = range_of(DType::int32).clamp(apply(arithmetic_, first, second));
  return rescaled(result, multipliers_.back(), rounding_);
}

// The larger of its two multipliers has 21 bits.
int64_t BinaryRule::xnnpack_steps(int64_t first, int64_t second) const {
  const float a = first_.scale / output_.scale;
  const float b = second_.scale / output_.scale;
  const int shift = 20 - std::ilogb(std::max(a, b));
  const int64_t sum = apply(arithmetic_, first * round_to_integer(std::ldexp(a, shift), true),
                            second * round_to_integer(std::ldexp(b, shift), true));
  return (sum + (int64_t{1} << (shift - 1))) >> shift;
}

int64_t BinaryRule::float_steps(int64_t first, int64_t second) const {
  const auto real = [](int64_t value) { return static_cast<float>(value); };
  const auto zero_of = [&](Quantization of) { return real(of.zero_point + shift_); };
  const auto from_stored = [&](float stored) {
    return round_to_integer(stored, true) - output_.zero_point - shift_;
  };
  if (is_onnx(rounding_) && arithmetic_ == Arithmetic::add && is_fused_) {
    // ONNX Runtime's AVX2 kernel works on stored values, with fused multiply-adds.
    const float a = first_.scale / output_.scale;
    const float b = second_.scale / output_.scale;
    const float offset = zero_of(output_) - std::fma(a, zero_of(first_), b * zero_of(second_));
    return from_stored(std::fma(real(first) + zero_of(first_), a,
                                std::fma(real(second) + zero_of(second_), b, offset)));
  }
  if (arithmetic_ == Arithmetic::mul && rounding_ != Rounding::acl) {
    const float product = real(first * second) * (first_.scale * second_.scale / output_.scale);
    if (!is_onnx(rounding_)) return round_to_integer(product, true);
    if (is_fused_) return from_stored(product + zero_of(output_));
  }
  const float steps =
      apply(arithmetic_, real(first) * first_.scale, real(second) * second_.scale) / output_.scale;
  if (rounding_ == Rounding::acl) return from_stored(steps + zero_of(output_));
  return round_to_integer(steps, ties_to_even(rounding_));
}

}  // namespace convrun
