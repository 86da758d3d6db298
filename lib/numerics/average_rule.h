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
  [[nodiscard]] int64_t operator()(double sum, int64_t count) const;
  // Where the convention has a fixed-point rule.
  [[nodiscard]] std::optional<FixedPoint> multiplier(int64_t count) const;

 private:
  enum class Method { quotient, fixed_point, product, reals };

  Method method_ = Method::product;
  Rounding rounding_;
  Quantization input_, output_;
  IntegerRange bounds_;
};

}  // namespace convrun
