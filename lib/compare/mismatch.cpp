#include "compare/mismatch.h"

#include <algorithm>
#include <utility>

namespace convrun {

Mismatch::Mismatch(Tensor actual, Tensor expected, Tolerance tolerance)
    : actual_(std::move(actual)),
      expected_(std::move(expected)),
      tolerance_(tolerance),
      strides_(strides_of(shape())),
      differs_(size()) {
  for (int64_t i = 0; i < size(); ++i) {
    differs_[i] = !tolerance.accepts(actual_.at(i), expected_.at(i));
    count_ += differs_[i] ? 1 : 0;
  }
}

int64_t Mismatch::count_pixels(size_t channel_axis) const {
  const int64_t channels = shape()[channel_axis];
  const int64_t stride = strides_[channel_axis];
  std::vector<bool> is_bad(size() / channels);
  for (int64_t i = 0; i < size(); ++i) {
    if (differs_[i]) is_bad[i / stride / channels * stride + i % stride] = true;
  }
  return std::count(is_bad.begin(), is_bad.end(), true);
}

bool Mismatch::is_beyond_chance(int64_t hits, int64_t region, int64_t total) {
  constexpr double kRare = 1e-3;
  // One element is no pattern, wherever it lies.
  if (hits < 2) return false;
  double chance = 1;
  for (int64_t drawn = 0; drawn < hits && chance >= kRare; ++drawn) {
    chance *= static_cast<double>(region - drawn) / static_cast<double>(total - drawn);
  }
  return chance < kRare;
}

}  // namespace convrun
