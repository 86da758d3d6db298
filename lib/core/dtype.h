#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/names.h"

namespace convrun {

// Only the bias of an int16 convolution is int64.
enum class DType { float32, float16, bfloat16, uint8, int8, int16, int32, int64 };

// Both ends belong to the range.
struct IntegerRange {
  int64_t low = 0;
  int64_t high = 0;

  [[nodiscard]] constexpr int64_t clamp(int64_t value) const {
    return value < low ? low : value > high ? high : value;
  }
  bool operator==(const IntegerRange&) const = default;
};

// What a comparison allows where the user gives no tolerance.
struct DefaultTolerance {
  double of_largest = 0;  // times the tensor's largest magnitude
  double of_element = 0;
  double least = 0;  // in place of the first, where that is smaller
};

struct DTypeTraits {
  DType dtype;
  std::string_view name;
  int size;
  bool is_float;
  IntegerRange range;         // of integers
  std::string_view npy_code;  // without the byte order
  std::string_view storage;   // as kernels/common/types.cl names it
  DefaultTolerance tolerance;
};

// In the enumeration's order. A new type also needs its loads and stores, in Tensor and types.cl.
inline constexpr std::array<DTypeTraits, 8> kDTypes{{
    {DType::float32, "float32", 4, true, {}, "f4", "FLOAT32", {1e-5, 1e-4, 0}},
    {DType::float16, "float16", 2, true, {}, "f2", "FLOAT16", {1e-4, 2e-3, 0x1p-24}},
    {DType::bfloat16, "bfloat16", 2, true, {}, "V2", "BFLOAT16", {8e-4, 1.6e-2, 0x1p-133}},
    {DType::uint8, "uint8", 1, false, {0, UINT8_MAX}, "u1", "BYTE", {}},
    {DType::int8, "int8", 1, false, {INT8_MIN, INT8_MAX}, "i1", "BYTE", {}},
    {DType::int16, "int16", 2, false, {INT16_MIN, INT16_MAX}, "i2", "INT16", {}},
    {DType::int32, "int32", 4, false, {INT32_MIN, INT32_MAX}, "i4", "INT32", {}},
    // As far as a double holds them all.
    {DType::int64, "int64", 8, false, {-(INT64_C(1) << 53), INT64_C(1) << 53}, "i8", "", {}},
}};

constexpr const DTypeTraits& traits_of(DType dtype) { return kDTypes[static_cast<size_t>(dtype)]; }

constexpr std::string_view name_of(DType dtype) { return traits_of(dtype).name; }
constexpr int size_of(DType dtype) { return traits_of(dtype).size; }
constexpr bool is_float(DType dtype) { return traits_of(dtype).is_float; }
constexpr bool is_8bit(DType dtype) { return !is_float(dtype) && size_of(dtype) == 1; }
constexpr bool is_16bit_float(DType dtype) { return is_float(dtype) && size_of(dtype) == 2; }
constexpr bool is_float_or_8bit(DType dtype) { return is_float(dtype) || is_8bit(dtype); }
// Whether its integers may count the steps of a scale.
constexpr bool is_quantized(DType dtype) { return is_8bit(dtype) || dtype == DType::int16; }
constexpr bool holds_reals(DType dtype) { return is_float(dtype) || is_quantized(dtype); }
constexpr bool is_on_devices(DType dtype) { return !traits_of(dtype).storage.empty(); }
// For integer types.
constexpr IntegerRange range_of(DType dtype) { return traits_of(dtype).range; }

using DTypeTest = bool (*)(DType);
std::vector<DType> dtypes_that(DTypeTest pass);

const Names<DType>& dtype_names();

}  // namespace convrun
