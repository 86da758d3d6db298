#pragma once

#include <cmath>
#include <vector>

#include "numerics/fixed_point.h"
#include "ops/layer.h"

namespace convrun {

// NaN goes through.
template <typename Real>
Real apply(Arithmetic arithmetic, Real first, Real second) {
  switch (arithmetic) {
    case Arithmetic::add: return first + second;
    case Arithmetic::sub: return first - second;
    case Arithmetic::mul: return first * second;
    case Arithmetic::minimum: return first < second || std::isnan(first) ? first : second;
    case Arithmetic::maximum: return first > second || std::isnan(first) ? first : second;
    case Arithmetic::pow: return static_cast<Real>(std::pow(first, second));
    case Arithmetic::squared_difference: return (first - second) * (first - second);
    case Arithmetic::div: break;
  }
  return first / second;
}

// Takes and gives stored values.
class BinaryRule {
 public:
  explicit BinaryRule(const MapStep& step);

  [[nodiscard]] int64_t operator()(int64_t first, int64_t second) const;
  // None where the convention has no fixed-point rule. A sum has one for each input, and then, like
  // a product, one for the output.
  [[nodiscard]] const std::vector<FixedPoint>& multipliers() const { return multipliers_; }
  // TensorFlow Lite raises two terms by this many bits before it rescales them.
  [[nodiscard]] int headroom() const { return headroom_; }

 private:
  [[nodiscard]] int64_t fixed_point_steps(int64_t first, int64_t second) const;
  [[nodiscard]] int64_t xnnpack_steps(int64_t first, int64_t second) const;
  [[nodiscard]] int64_t float_steps(int64_t first, int64_t second) const;

  Arithmetic arithmetic_;
  Rounding rounding_;
  Quantization first_, second_, output_;
  IntegerRange bounds_;
  int headroom_;
  int32_t shift_;  // of the stored values
  std::vector<FixedPoint> multipliers_;
  bool is_xnnpack_sum_ = false;
  bool is_fused_ = true;  // by ONNX Runtime, into one 8-bit operator
};

}  // namespace convrun
