#include "models/slicing.h"

#include <algorithm>
#include <numeric>

#include "ops/copy/tile.h"

namespace convrun {

std::vector<Cells> all_cells(const Shape& shape) {
  std::vector<Cells> cells;
  for (const int64_t size : shape) cells.push_back({0, size, 1});
  return cells;
}

Operand sliced(NetworkBuilder& builder, const Operand& input, const std::vector<Cells>& cells,
               const std::vector<size_t>& dropped) {
  SliceRequest slice;
  for (int64_t place = 0; place < std::ssize(input.order); ++place) {
    const size_t axis = input.order[place];
    if (cells[axis].count == 0) throw Unsupported("that gives an empty tensor");
    if (cells[axis] != Cells{0, input.info.shape[place], 1}) slice.take(place, cells[axis]);
    if (std::ranges::count(dropped, axis) > 0) slice.drop_axes.push_back(place);
  }
  Operand output = builder.moved(slice_op(slice), input);
  output.order = order_without(input.order, slice.drop_axes);
  return output;
}

std::vector<Operand> split_along(NetworkBuilder& builder, const Operand& input, size_t axis,
                                 const Shape& sizes) {
  const int64_t size = input.shape()[axis];
  if (std::accumulate(sizes.begin(), sizes.end(), int64_t{0}) != size ||
      std::ranges::any_of(sizes, [](int64_t part) { return part < 0; })) {
    throw damaged(formatted("an axis of {} does not split into {}", size, to_string(sizes)));
  }
  if (std::ranges::count(sizes, 0) > 0) throw Unsupported("that gives an empty tensor");
  std::vector<Cells> cells = all_cells(input.shape());
  std::vector<Operand> parts;
  for (const int64_t part : sizes) {
    cells[axis].count = part;
    parts.push_back(sliced(builder, input, cells));
    cells[axis].first += part;
  }
  return parts;
}

Operand tiled(NetworkBuilder& builder, const Operand& input, const Shape& repeats) {
  if (std::ranges::count(repeats, 0) > 0) throw Unsupported("that gives an empty tensor");
  if (repeats.size() < input.rank()) throw damaged("it has fewer repeats than axes");
  if (repeats.size() > input.rank()) {
    return builder.moved(tile_op(repeats), builder.arranged(input, plain_order(input.rank())));
  }
  Shape stored;
  for (const size_t axis : input.order) stored.push_back(repeats[axis]);
  return builder.moved(tile_op(stored), input);
}

}  // namespace convrun
