#pragma once

// The integer primitives of TensorFlow Lite and gemmlowp, named as in docs/numerics.md.

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/dtype.h"

namespace convrun {

// A real scale as multiplier * 2^(exponent - 31).
struct FixedPoint {
  int32_t multiplier = 0;
  int exponent = 0;
};

// Q(s)
inline FixedPoint to_fixed_point(double scale) {
  int exponent = 0;
  const double fraction = std::frexp(std::clamp(scale, -0x1p64, 0x1p64), &exponent);
  int64_t multiplier = std::llround(fraction * 0x1p31);
  if (multiplier == int64_t{1} << 31) {
    multiplier /= 2;
    ++exponent;
  }
  if (exponent < -31) return {};
  if (exponent > 30) return {scale < 0 ? -INT32_MAX : INT32_MAX, 30};
  return {static_cast<int32_t>(multiplier), exponent};
}

// H(a, b)
constexpr int64_t high_product(int64_t a, int64_t b) { return (a * b + (int64_t{1} << 30)) >> 31; }

// R(value, shift): ties go away from zero.
constexpr int64_t rounding_shift(int64_t value, int shift) {
  const int64_t half = (int64_t{1} << shift) / 2;
  return value < 0 ? -((half - value) >> shift) : (value + half) >> shift;
}

// D(value, s). Where the frameworks' left shift would overflow, this one saturates.
constexpr int64_t round_twice(int64_t value, FixedPoint scale) {
  const int64_t raised =
      range_of(DType::int32).clamp(value * (int64_t{1} << std::max(scale.exponent, 0)));
  return rounding_shift(high_product(raised, scale.multiplier), std::max(-scale.exponent, 0));
}

// TFLITE_SINGLE_ROUNDING
constexpr int64_t round_once(int64_t value, FixedPoint scale) {
  return (value * scale.multiplier + (int64_t{1} << (30 - scale.exponent))) >>
         (31 - scale.exponent);
}

// W(value, s), for 64-bit sums: the multiplier keeps 15 bits. The exponent is at most 14.
constexpr int64_t short_multiplier(FixedPoint scale) {
  return std::min<int64_t>((int64_t{scale.multiplier} + 32768) >> 16, 32767);
}
constexpr int64_t round_wide(int64_t value, FixedPoint scale) {
  const int64_t bounded = std::clamp(value, -(int64_t{1} << 47), int64_t{1} << 47);
  return ((bounded * short_multiplier(scale) >> (14 - scale.exponent)) + 1) >> 1;
}

}  // namespace convrun
