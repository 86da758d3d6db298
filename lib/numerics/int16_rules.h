#pragma once

// TensorFlow Lite's functions of int16, most of which interpolate in a table.

#include <vector>

#include "ops/layer.h"

namespace convrun {

// Of `quantize` or an activation without a slope, from or to int16: the stored output for each
// stored input, from the lowest on.
std::vector<int16_t> int16_table(const MapStep& step);

class Int16Softmax {
 public:
  explicit Int16Softmax(const Layer& layer);

  // 2^15 times the exponential, by an input's distance below the largest of its row.
  [[nodiscard]] const std::vector<int16_t>& powers() const { return powers_; }
  // 2^15 / (1 + i / 2^16)
  [[nodiscard]] const std::vector<int16_t>& reciprocals() const { return reciprocals_; }

  // The stored outputs for a row of such distances.
  [[nodiscard]] std::vector<int64_t> operator()(const std::vector<int64_t>& distances) const;

 private:
  std::vector<int16_t> powers_, reciprocals_;
};

}  // namespace convrun
