#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace convrun {

using Shape = std::vector<int64_t>;

inline constexpr int64_t kMaxElements = int64_t{1} << 36;
inline constexpr size_t kMaxRank = 8;
// Of a spatial axis, and of weights and other parameters. Kernels count these in 32 bits.
inline constexpr int64_t kMaxExtent = int64_t{1} << 30;

// Throws for an empty shape, past kMaxRank, and past `limit`, which is a power of two.
int64_t element_count(const Shape& shape, int64_t limit = kMaxElements);

// Of the sizes from `begin` up to `end`.
int64_t product_of(const Shape& shape, size_t begin, size_t end);

// With leading axes of size 1.
Shape with_rank(Shape shape, size_t rank);

// Elements between neighbours along each axis, in C order.
Shape strides_of(const Shape& shape);

Shape coordinates_of(int64_t index, const Shape& shape);

// "[1,56,56,64]"
std::string to_string(const Shape& shape);

}  // namespace convrun
