#pragma once

#include <array>
#include <vector>

#include "numerics/fixed_point.h"
#include "ops/layer.h"

namespace convrun {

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

}  // namespace convrun
