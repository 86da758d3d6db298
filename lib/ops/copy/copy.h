#pragma once

// The strided copy: every op that only moves elements.

#include <vector>

#include "core/shape.h"

namespace convrun {

// Where the elements of a box lie in a dense tensor, counted in elements.
struct Strided {
  int64_t offset = 0;
  Shape strides;  // one for each axis of the box

  bool operator==(const Strided&) const = default;
};

// A box of elements that moves from one input to the output. The strides of `from` may be 0 or
// negative. An input whose quantization is not the output's goes through its concat_table().
struct CopyPiece {
  size_t input = 0;
  Shape shape;
  Strided from;
  Strided to;
};

// The pieces write each element of the output once.
struct Copy {
  std::vector<CopyPiece> pieces;
};

// The input, seen with the shape `view`, is transposed: axis i is axis order[i] of the view.
Copy transposing_copy(const Shape& view, const std::vector<size_t>& order);

// The same move with the fewest axes, at least one, in the output's order.
CopyPiece simplified(const CopyPiece& piece);

}  // namespace convrun
