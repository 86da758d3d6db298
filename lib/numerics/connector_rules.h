#pragma once

// Each convention's arithmetic for 8-bit connectors. docs/models.md has the formulas.

#include <array>
#include <vector>

#include "numerics/byte_mapping.h"
#include "numerics/fixed_point.h"
#include "ops/layer.h"

namespace convrun {

// The output's type, narrowed by a fused clamp.
IntegerRange clamp_bounds(const Signature& layer, const Activation& clamp);

template <typename Real>
Real apply(Arithmetic arithmetic, Real first, Real second) {
  switch (arithmetic) {
    case Arithmetic::add: return first + second;
    case Arithmetic::sub: return first - second;
    case Arithmetic::mul: return first * second;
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

 private:
  [[nodiscard]] int64_t fixed_point_steps(int64_t first, int64_t second) const;
  [[nodiscard]] int64_t float_steps(int64_t first, int64_t second) const;

  Arithmetic arithmetic_;
  Rounding rounding_;
  Quantization first_, second_, output_;
  IntegerRange bounds_;
  std::vector<FixedPoint> multipliers_;
};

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

class SoftmaxRule {
 public:
  explicit SoftmaxRule(const Layer& layer);

  // Whether it is TensorFlow Lite's, which needs 256 steps from 0 to 1.
  [[nodiscard]] bool is_fixed_point() const { return is_fixed_point_; }
  [[nodiscard]] FixedPoint multiplier() const { return multiplier_; }
  // 2^31 times the exponential, by an input's distance below the largest of its row.
  [[nodiscard]] const std::array<int32_t, 256>& powers() const { return powers_; }
  // The other rule's 2^12 / output scale.
  [[nodiscard]] int64_t gain() const { return gain_; }

  // The stored outputs for a row of such distances.
  [[nodiscard]] std::vector<int64_t> operator()(const std::vector<int64_t>& distances) const;

 private:
  TensorInfo output_;
  bool is_fixed_point_;
  FixedPoint multiplier_;
  std::array<int32_t, 256> powers_{};
  int64_t gain_;
};

// What one input of a concat becomes.
ByteTable concat_table(const Layer& layer, size_t input);

}  // namespace convrun
