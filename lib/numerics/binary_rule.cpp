#include "numerics/binary_rule.h"

#include <cmath>

#include "numerics/conventions.h"

namespace convrun {
namespace {

// TensorFlow Lite raises the terms of a sum by this many bits before it rescales them.
constexpr int kHeadroom = 20;

}  // namespace

BinaryRule::BinaryRule(const MapStep& step)
    : arithmetic_(step.as<Binary>()->arithmetic),
      rounding_(step.rounding),
      first_(step.inputs[0].quantization),
      second_(step.inputs[1].quantization),
      output_(step.output.quantization),
      bounds_(clamp_bounds(step, step.as<Binary>()->clamp)) {
  if (ties_to_even(rounding_) || arithmetic_ == Arithmetic::div) return;
  if (arithmetic_ == Arithmetic::mul) {
    multipliers_ = {to_fixed_point(rounding_ == Rounding::litert
                                       ? double{first_.scale} * second_.scale / output_.scale
                                       : first_.scale * second_.scale / output_.scale)};
    return;
  }
  const double common = 2.0 * std::max(first_.scale, second_.scale);
  multipliers_ = {to_fixed_point(first_.scale / common), to_fixed_point(second_.scale / common),
                  to_fixed_point(std::ldexp(common, -kHeadroom) / output_.scale)};
}

int64_t BinaryRule::operator()(int64_t first, int64_t second) const {
  first -= first_.zero_point;
  second -= second_.zero_point;
  return bounds_.clamp(output_.zero_point + (multipliers_.empty()
                                                 ? float_steps(first, second)
                                                 : fixed_point_steps(first, second)));
}

int64_t BinaryRule::fixed_point_steps(int64_t first, int64_t second) const {
  if (arithmetic_ != Arithmetic::mul) {
    first = rescaled(first * (1 << kHeadroom), multipliers_[0], rounding_);
    second = rescaled(second * (1 << kHeadroom), multipliers_[1], rounding_);
  }
  return rescaled(apply(arithmetic_, first, second), multipliers_.back(), rounding_);
}

int64_t BinaryRule::float_steps(int64_t first, int64_t second) const {
  const auto real = [](int64_t value) { return static_cast<float>(value); };
  const float zero_point = real(output_.zero_point);
  if (rounding_ == Rounding::onnx && arithmetic_ == Arithmetic::add) {
    // ONNX Runtime's AVX2 kernel works on stored values, with fused multiply-adds.
    const float a = first_.scale / output_.scale;
    const float b = second_.scale / output_.scale;
    const float offset =
        zero_point - std::fma(a, real(first_.zero_point), b * real(second_.zero_point));
    const float sum = std::fma(real(first + first_.zero_point), a,
                               std::fma(real(second + second_.zero_point), b, offset));
    return round_to_integer(sum, true) - output_.zero_point;
  }
  if (arithmetic_ == Arithmetic::mul) {
    const float product = real(first * second) * (first_.scale * second_.scale / output_.scale);
    if (rounding_ != Rounding::onnx) return round_to_integer(product, true);
    return round_to_integer(product + zero_point, true) - output_.zero_point;
  }
  const float result = apply(arithmetic_, real(first) * first_.scale, real(second) * second_.scale);
  return round_to_integer(result / output_.scale, ties_to_even(rounding_));
}

}  // namespace convrun
