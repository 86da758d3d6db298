#include "core/shape.h"

#include <bit>

#include "core/error.h"
#include "core/text.h"

namespace convrun {

int64_t element_count(const Shape& shape, int64_t limit) {
  if (shape.size() > kMaxRank) {
    throw Error(formatted("a tensor has {} axes, and the limit is {}", shape.size(), kMaxRank),
                "Merge some axes.");
  }
  int64_t count = 1;
  for (const int64_t size : shape) {
    if (size < 1) {
      throw Error(formatted("the shape {} is an empty tensor", to_string(shape)),
                  "Every axis needs a size of at least 1.");
    }
    if (size > limit / count) {
      throw Error(formatted("the shape {} has more than 2^{} elements", to_string(shape),
                            std::countr_zero<uint64_t>(limit)),
                  "Split the layer, along its batch or its output channels.");
    }
    count *= size;
  }
  return count;
}

int64_t product_of(const Shape& shape, size_t begin, size_t end) {
  int64_t product = 1;
  for (size_t axis = begin; axis < end; ++axis) product *= shape[axis];
  return product;
}

Shape with_rank(Shape shape, size_t rank) {
  if (shape.size() < rank) shape.insert(shape.begin(), rank - shape.size(), 1);
  return shape;
}

Shape strides_of(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

Shape coordinates_of(int64_t index, const Shape& shape) {
  Shape coordinates(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) {
    coordinates[axis] = index % shape[axis];
  }
  return coordinates;
}

std::string to_string(const Shape& shape) { return "[" + join(shape, ",") + "]"; }

}  // namespace convrun
