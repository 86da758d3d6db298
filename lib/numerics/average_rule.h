#pragma once

#include <optional>

#include "numerics/fixed_point.h"
#include "ops/layer.h"

namespace convrun {

// Gives an average pool's or a mean's stored value. It never falls as the sum rises.
class AverageRule {
 public:
  explicit AverageRule(const Layer& layer);

  // Whether the sum is of dequantized values, in float32 and in the input's order. Otherwise it is
  // of the inputs less their zero point.
  [[nodiscard]] bool sums_reals() const { return method_ == Method::reals; }
  // Whether a result can be a whole step or more from the true average.
  [[nodiscard]] bool strays() const {
    return method_ == Method::two_roundings && input_ != output_;
  }
  [[nodiscard]] int64_t operator()(double sum, int64_t count) const;
  // Where the convention has a fixed-point rule.
  [[nodiscard]] std::optional<FixedPoint> multiplier(int64_t count) const;

 private:
  enum class Method { quotient, fixed_point, product, reals, two_roundings };

  Method method_ = Method::product;
  Rounding rounding_;
  Quantization input_, output_;
  IntegerRange bounds_;
  int32_t shift_ = 0;  // of the stored values
};

}  // namespace convrun
