#include "numerics/average_rule.h"

#include <algorithm>
#include <cmath>

#include "numerics/conventions.h"

namespace convrun {
namespace {

bool covers_all(const Window& window) {
  return std::ranges::all_of(window.axes, [](const PoolAxis& axis) {
    return axis.kernel == axis.input && axis.pad == 0 && axis.output == 1;
  });
}

}  // namespace

AverageRule::AverageRule(const Layer& layer)
    : rounding_(layer.rounding),
      input_(layer.input().quantization),
      output_(layer.output.quantization),
      bounds_(
          clamp_bounds(layer, layer.window() != nullptr ? layer.window()->clamp : Activation())) {
  shift_ = stored_shift(rounding_, layer.output.dtype);
  const Reduce* mean = layer.reduce();
  const bool is_int16 = layer.output.dtype == DType::int16;
  const bool keeps_steps = input_ == output_ && !is_onnx(rounding_) && rounding_ != Rounding::acl;
  if (mean == nullptr && (is_int16 || keeps_steps)) {
    method_ = Method::quotient;
  } else if (is_onnx(rounding_)) {
    method_ = mean != nullptr || covers_all(*layer.window()) ? Method::product : Method::reals;
  } else if (mean != nullptr) {
    // TensorFlow Lite's 32-bit sum holds no more cells than this.
    const bool is_long = mean->groups.members() > (is_int16 ? 1 << 16 : INT32_MAX / 255);
    if (is_long && is_int16) rounding_ = Rounding::onnx;  // kernels round floats to even
    method_ = rounding_ == Rounding::xnnpack || is_long ? Method::product : Method::fixed_point;
  } else if (rounding_ == Rounding::acl) {
    method_ = Method::two_roundings;
  }
}

std::optional<FixedPoint> AverageRule::multiplier(int64_t count) const {
  if (method_ != Method::fixed_point) return std::nullopt;
  const FixedPoint scale = to_fixed_point(double{input_.scale} / output_.scale);
  const int shift = std::min({std::ilogb(static_cast<double>(count)), 32, 31 + scale.exponent});
  return FixedPoint{static_cast<int32_t>((int64_t{scale.multiplier} << shift) / count),
                    scale.exponent - shift};
}

int64_t AverageRule::operator()(double sum, int64_t count) const {
  const auto cells = static_cast<float>(count);
  const int64_t zero_point = output_.zero_point;
  switch (method_) {
    case Method::quotient: {
      const int64_t stored = static_cast<int64_t>(sum) + count * zero_point;
      return bounds_.clamp((stored + (stored < 0 ? -count : count) / 2) / count);
    }
    case Method::fixed_point:
      return bounds_.clamp(zero_point +
                           rescaled(range_of(DType::int32).clamp(static_cast<int64_t>(sum)),
                                    *multiplier(count), rounding_));
    case Method::product: {
      const float steps = static_cast<float>(sum) * (input_.scale / (output_.scale * cells));
      return bounds_.clamp(zero_point + round_to_integer(steps, ties_to_even(rounding_)));
    }
    case Method::two_roundings: {
      const auto stored = static_cast<float>(sum + static_cast<double>(count * input_.zero_point));
      const auto v = static_cast<float>(round_to_integer(stored / cells, true) - input_.zero_point);
      const float steps = input_ == output_ ? v : v * input_.scale / output_.scale;
      return bounds_.clamp(round_to_integer(steps + static_cast<float>(zero_point), true));
    }
    case Method::reals: break;
  }
  const float steps = static_cast<float>(sum) / cells / output_.scale;
  return bounds_.clamp(round_to_integer(steps + static_cast<float>(zero_point + shift_), true) -
                       shift_);
}

}  // namespace convrun
