#pragma once

#include "ops/op.h"

namespace convrun {

// The cells of Python's [begin:end:step] on one axis.
struct Cells {
  int64_t first = 0;
  int64_t count = 0;
  int64_t step = 1;

  static Cells of(int64_t size, int64_t begin, int64_t end, int64_t step);
  bool operator==(const Cells&) const = default;
};

// Each list but the last has a value for each of `axes`, or is empty for its default.
struct SliceRequest {
  std::vector<int64_t> axes;  // default: the first ones
  Shape begin, end, strides;
  std::vector<int64_t> drop_axes;  // of the input, where one cell is left

  void take(int64_t axis, Cells cells);
};

Layer make_slice(const Request& request, const SliceRequest& slice);
Layer read_slice(LayerReader& reader);
Op slice_op(const SliceRequest& slice);

}  // namespace convrun
