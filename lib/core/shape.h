#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace convrun {

using Shape = std::vector<int64_t>;

inline constexpr int64_t kMaxElements = int64_t{1} << 36;
inline constexpr size_t kMaxRank = 8;

// Throws for an empty shape, and past the limits above.
int64_t element_count(const Shape& shape);

// Elements between neighbours along each axis, in C order.
Shape strides_of(const Shape& shape);

Shape coordinates_of(int64_t index, const Shape& shape);

// "[1,56,56,64]"
std::string to_string(const Shape& shape);

}  // namespace convrun
