#pragma once

// The window of a convolution or a pool, as a config or a model states it.

#include <array>
#include <string>

#include "core/names.h"
#include "core/shape.h"

namespace convrun {

// Lists over spatial axes use their first `spatial_rank` places.
using PerAxis = std::array<int64_t, 3>;

// Of strides, pads and the like.
inline constexpr int64_t kLargestAmount = int64_t{1} << 24;

enum class PadMode { given, same, same_lower };
inline const Names<PadMode> kPadModeNames{{"valid", PadMode::given},
                                          {"same", PadMode::same},
                                          {"same_lower", PadMode::same_lower},
                                          {"same_upper", PadMode::same}};

// Cuts the padding cells of a "same" mode in two, and returns those that go first.
constexpr int64_t pad_before(int64_t total, PadMode mode) {
  return total < 0 ? 0 : (total + (mode == PadMode::same_lower ? 1 : 0)) / 2;
}

struct Padding {
  PadMode mode = PadMode::given;
  PerAxis before{};
  PerAxis after{};
};

// Checks a value for each axis. An empty list gives `smallest`.
PerAxis per_axis(const Shape& values, size_t rank, int64_t smallest, const std::string& key);

// From no amount, one for each axis, or all befores and then all afters.
Padding given_padding(const Shape& amounts, size_t rank);
void check_pad_count(size_t count, size_t rank);

}  // namespace convrun
