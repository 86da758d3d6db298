#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compare/comparison.h"

namespace convrun {

// A sentence for the user, or nothing where the evidence does not hold.
using Cause = std::optional<std::string>;

// Two tensors of one shape, and where they differ: the evidence that causes are tested on.
class Mismatch {
 public:
  Mismatch(Tensor actual, Tensor expected, Tolerance tolerance);

  [[nodiscard]] const Tensor& actual() const { return actual_; }
  [[nodiscard]] const Tensor& expected() const { return expected_; }
  [[nodiscard]] Tolerance tolerance() const { return tolerance_; }
  [[nodiscard]] const Shape& shape() const { return actual_.shape(); }
  [[nodiscard]] int64_t size() const { return actual_.size(); }
  [[nodiscard]] int64_t count() const { return count_; }
  [[nodiscard]] bool differs(int64_t index) const { return differs_[index]; }
  [[nodiscard]] double error(int64_t index) const {
    return actual_.at(index) - expected_.at(index);
  }
  [[nodiscard]] int64_t coordinate(int64_t index, size_t axis) const {
    return index / strides_[axis] % shape()[axis];
  }
  // The pixels that differ in any channel.
  [[nodiscard]] int64_t count_pixels(size_t channel_axis) const;

  template <typename Predicate>
  [[nodiscard]] bool all_differences(const Predicate& holds) const {
    for (int64_t i = 0; i < size(); ++i) {
      if (differs_[i] && !holds(i)) return false;
    }
    return true;
  }

  template <typename Predicate>
  [[nodiscard]] int64_t count_elements(const Predicate& holds) const {
    int64_t count = 0;
    for (int64_t i = 0; i < size(); ++i) count += holds(i) ? 1 : 0;
    return count;
  }

  // Whether every difference lies in the region, and more surely than by chance.
  template <typename Region>
  [[nodiscard]] bool confined_to(const Region& region) const {
    return all_differences(region) && is_beyond_chance(count_, count_elements(region), size());
  }

  // Whether `hits` places drawn from `total` would all fall in a region less than once in 1,000.
  static bool is_beyond_chance(int64_t hits, int64_t region, int64_t total);

 private:
  Tensor actual_, expected_;
  Tolerance tolerance_;
  Shape strides_;
  std::vector<bool> differs_;
  int64_t count_ = 0;
};

}  // namespace convrun
