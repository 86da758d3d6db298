#pragma once

#include <cstdint>

namespace convrun {

constexpr int64_t ceil_div(int64_t value, int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr int64_t round_up(int64_t value, int64_t multiple) {
  return ceil_div(value, multiple) * multiple;
}

// The size of the parts, when `extent` is cut into as few equal ones as have at most `most` each.
constexpr int64_t even_part(int64_t extent, int64_t most) {
  return ceil_div(extent, ceil_div(extent, most));
}

// Rounds toward minus infinity, where `/` rounds toward zero.
constexpr int64_t floor_div(int64_t value, int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

// From 0 up to the divisor, where `%` takes the value's sign.
constexpr int64_t floor_mod(int64_t value, int64_t divisor) {
  return value - floor_div(value, divisor) * divisor;
}

// The low 32 bits, as a 32-bit accumulator that overflows keeps them.
constexpr int32_t wrap32(int64_t value) { return static_cast<int32_t>(value); }

}  // namespace convrun
