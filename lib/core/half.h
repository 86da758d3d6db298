#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace convrun {

inline float half_to_float(uint16_t bits) {
  const uint32_t sign = (bits & 0x8000U) << 16U;
  const uint32_t magnitude = bits & 0x7FFFU;
  if (magnitude >= 0x7C00) return std::bit_cast<float>(sign | 0x7F800000U | magnitude << 13U);
  if (magnitude >= 0x0400) return std::bit_cast<float>(sign | (magnitude + (112U << 10U)) << 13U);
  const float subnormal = static_cast<float>(magnitude) * 0x1p-24F;
  return sign != 0 ? -subnormal : subnormal;
}

inline float bfloat16_to_float(uint16_t bits) {
  return std::bit_cast<float>(uint32_t{bits} << 16U);
}

// A 16-bit float with so many bits of fraction. Rounds once, to nearest with ties to even.
template <unsigned kFraction>
uint16_t short_float_from_double(double value) {
  constexpr uint64_t kBias = (1U << (14 - kFraction)) - 1;
  constexpr uint64_t kInfinite = 0x7FFFU >> kFraction << kFraction;
  constexpr auto kLeastNormal = std::bit_cast<double>((1024 - kBias) << 52U);
  constexpr uint64_t kDropped = 52 - kFraction;
  if (std::isnan(value)) return kInfinite | 1U << (kFraction - 1);
  const uint64_t sign = std::signbit(value) ? 0x8000 : 0;
  const double magnitude = std::fabs(value);
  if (magnitude < kLeastNormal) {
    const double steps = std::nearbyint(magnitude * ((1U << kFraction) / kLeastNormal));
    return static_cast<uint16_t>(sign | static_cast<uint64_t>(steps));
  }
  const uint64_t bits = std::bit_cast<uint64_t>(magnitude) - ((1023 - kBias) << 52U);
  const uint64_t rounding = (uint64_t{1} << (kDropped - 1)) - 1 + (bits >> kDropped & 1U);
  return static_cast<uint16_t>(sign | std::min((bits + rounding) >> kDropped, kInfinite));
}

inline uint16_t half_from_double(double value) { return short_float_from_double<10>(value); }
inline uint16_t bfloat16_from_double(double value) { return short_float_from_double<7>(value); }

}  // namespace convrun
