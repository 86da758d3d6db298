#include "ops/copy/copy.h"

#include <algorithm>
#include <numeric>

namespace convrun {

Copy transposing_copy(const Shape& view, const std::vector<size_t>& order) {
  const Shape view_strides = strides_of(view);
  CopyPiece piece;
  for (const size_t axis : order) {
    piece.shape.push_back(view[axis]);
    piece.from.strides.push_back(view_strides[axis]);
  }
  piece.to.strides = strides_of(piece.shape);
  return {{piece}};
}

CopyPiece simplified(const CopyPiece& piece) {
  std::vector<size_t> axes(piece.shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  std::erase_if(axes, [&](size_t axis) { return piece.shape[axis] == 1; });
  std::sort(axes.begin(), axes.end(),
            [&](size_t a, size_t b) { return piece.to.strides[a] > piece.to.strides[b]; });
  if (axes.empty()) return {piece.input, {1}, {piece.from.offset, {1}}, {piece.to.offset, {1}}};

  CopyPiece result{piece.input, {}, {piece.from.offset, {}}, {piece.to.offset, {}}};
  for (const size_t axis : axes) {
    const int64_t size = piece.shape[axis];
    const int64_t from = piece.from.strides[axis];
    const int64_t to = piece.to.strides[axis];
    if (result.shape.empty() || result.from.strides.back() != size * from ||
        result.to.strides.back() != size * to) {
      result.shape.push_back(1);
      result.from.strides.emplace_back();
      result.to.strides.emplace_back();
    }
    result.shape.back() *= size;
    result.from.strides.back() = from;
    result.to.strides.back() = to;
  }
  return result;
}

}  // namespace convrun
