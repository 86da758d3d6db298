#pragma once

#include <cstdint>
#include <string_view>

#include "core/names.h"

namespace convrun {

enum class DType { float32, float16, uint8, int8, int16, int32 };

inline const Names<DType> kDTypeNames{{"float32", DType::float32}, {"float16", DType::float16},
                                      {"uint8", DType::uint8},     {"int8", DType::int8},
                                      {"int16", DType::int16},     {"int32", DType::int32}};

inline std::string_view name_of(DType dtype) { return kDTypeNames.of(dtype); }

constexpr bool is_float(DType dtype) { return dtype == DType::float32 || dtype == DType::float16; }
constexpr bool is_8bit(DType dtype) { return dtype == DType::uint8 || dtype == DType::int8; }

constexpr int size_of(DType dtype) {
  if (is_8bit(dtype)) return 1;
  return dtype == DType::float16 || dtype == DType::int16 ? 2 : 4;
}

// Both ends belong to the range.
struct IntegerRange {
  int64_t low = 0;
  int64_t high = 0;

  [[nodiscard]] constexpr int64_t clamp(int64_t value) const {
    return value < low ? low : value > high ? high : value;
  }
  bool operator==(const IntegerRange&) const = default;
};

// For integer types.
constexpr IntegerRange range_of(DType dtype) {
  if (dtype == DType::uint8) return {0, 255};
  const int64_t half = int64_t{1} << (8 * size_of(dtype) - 1);
  return {-half, half - 1};
}

}  // namespace convrun
