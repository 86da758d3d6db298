#pragma once

// How kernels find an 8-bit result without knowing its convention.

#include <optional>
#include <vector>

#include "variants/primitives/vectors.h"

namespace convrun::primitives {

Levels levels_of(const Layer& layer, const Activation& clamp = {});

// Whether a float would not hold a sum of so many bytes exactly.
constexpr bool needs_long_sums(int64_t terms) { return 255 * terms >= int64_t{1} << 24; }

// For each count, and for each level: the least sum whose average is above that level. They are
// 64-bit integers for long sums, and otherwise floats.
Bytes average_thresholds(const Layer& layer, const std::vector<int64_t>& counts, bool long_sums);

struct AverageLines {
  std::vector<AverageLine> by_count;
  bool clamps = false;  // whether some sum lies outside its line's bounds
};

// For counts from the largest down. Each line has been tried on every sum.
// Nothing where one count has none, as when ties go to even levels.
std::optional<AverageLines> average_lines(const Layer& layer, const std::vector<int64_t>& counts);

}  // namespace convrun::primitives
