#pragma once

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

// Rounds once, to nearest with ties to even.
inline uint16_t half_from_double(double value) {
  const uint64_t sign = std::signbit(value) ? 0x8000 : 0;
  const double magnitude = std::fabs(value);
  if (std::isnan(value)) return 0x7E00;
  if (magnitude >= 65520) return static_cast<uint16_t>(sign | 0x7C00U);
  if (magnitude < 0x1p-14) {
    return static_cast<uint16_t>(sign | static_cast<uint64_t>(std::nearbyint(magnitude * 0x1p24)));
  }
  constexpr uint64_t kDropped = 52 - 10;
  const uint64_t bits = std::bit_cast<uint64_t>(magnitude) - (uint64_t{1023 - 15} << 52U);
  const uint64_t rounding = (uint64_t{1} << (kDropped - 1)) - 1 + (bits >> kDropped & 1U);
  return static_cast<uint16_t>(sign | (bits + rounding) >> kDropped);
}

}  // namespace convrun
