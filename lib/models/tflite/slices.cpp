// TensorFlow Lite's operators that take some of a tensor's cells, or repeat them.

#include <algorithm>
#include <numeric>

#include "models/gathering.h"
#include "models/slicing.h"
#include "models/tflite/operator.h"
#include "ops/copy/tile.h"
#include "ops/validation.h"

namespace convrun {
namespace {

using tflite::Code;

Operand slice(TfliteOperator& op) {
  const Operand input = op.input(0);
  const Shape begin = op.input(1).integers();
  const Shape sizes = op.input(2).integers();
  std::vector<Cells> cells = all_cells(input.shape());
  if (begin.size() != cells.size() || sizes.size() != cells.size()) {
    throw damaged("its starts and sizes are not one for each axis");
  }
  for (size_t axis = 0; axis < cells.size(); ++axis) {
    const int64_t rest = cells[axis].count - begin[axis];
    cells[axis] = {begin[axis], sizes[axis] == -1 ? rest : sizes[axis], 1};
    if (begin[axis] < 0 || cells[axis].count < 0 || cells[axis].count > rest) {
      throw damaged("a slice leaves its input");
    }
  }
  return sliced(op.builder(), input, cells);
}

bool is_in(int32_t mask, size_t item) { return (mask >> item & 1) != 0; }

// How many of the input's axes these items of a strided slice stand for.
size_t axes_named(const tflite::StridedSlice& given, size_t first, size_t end) {
  size_t count = 0;
  for (size_t item = first; item < end; ++item) count += is_in(given.new_axis_mask(), item) ? 0 : 1;
  return count;
}

// NumPy's indexing. Each item of the lists is a range, one cell, a new axis or an ellipsis.
Operand strided_slice(TfliteOperator& op) {
  const auto& given = op.options<tflite::StridedSlice>();
  const Operand input = op.input(0);
  const Shape whole = input.shape();
  const Shape begin = op.input(1).integers();
  const Shape end = op.input(2).integers();
  const Shape steps = op.input(3).integers();
  if (end.size() != begin.size() || steps.size() != begin.size() || begin.size() > 2 * kMaxRank ||
      std::ranges::count(steps, 0) > 0) {
    throw damaged("its starts, ends and strides do not fit");
  }
  std::vector<Cells> cells = all_cells(whole);
  std::vector<size_t> dropped;
  Shape shape;
  size_t axis = 0;
  for (size_t item = 0; item < begin.size(); ++item) {
    if (is_in(given.ellipsis_mask(), item)) {
      const size_t later = axes_named(given, item + 1, begin.size());
      while (axis + later < whole.size()) shape.push_back(whole[axis++]);
      continue;
    }
    if (is_in(given.new_axis_mask(), item)) {
      shape.push_back(1);
      continue;
    }
    if (axis == whole.size()) throw damaged("it slices more axes than its input has");
    const int64_t far = steps[item] > 0 ? kMaxElements : -kMaxElements - 1;
    const int64_t first = is_in(given.begin_mask(), item) ? -far : begin[item];
    if (is_in(given.shrink_mask(), item)) {
      cells[axis] = Cells::of(whole[axis], first, kMaxElements, kMaxElements);
      dropped.push_back(axis++);
      continue;
    }
    const int64_t start = Cells::of(whole[axis], first, far, steps[item]).first;
    const int64_t last = given.end_is_length() ? start + end[item] : end[item];
    cells[axis] =
        Cells::of(whole[axis], first, is_in(given.end_mask(), item) ? far : last, steps[item]);
    shape.push_back(cells[axis++].count);
  }
  while (axis < whole.size()) shape.push_back(whole[axis++]);
  const Operand output = sliced(op.builder(), input, cells, dropped);
  return output.shape() == shape ? output : op.builder().reshaped(output, shape);
}

Operand split_evenly(TfliteOperator& op) {
  const Operand input = op.input(1);
  const size_t axis = checked_axis(op.input(0).integers().front(), input.rank());
  const Shape sizes(op.output_count(), input.shape()[axis] / op.output_count());
  return op.give(split_along(op.builder(), input, axis, sizes));
}

Operand split_by_sizes(TfliteOperator& op) {
  const Operand input = op.input(0);
  const size_t axis = checked_axis(op.input(2).integers().front(), input.rank());
  Shape sizes = op.input(1).integers();
  if (const auto open = std::ranges::find(sizes, -1); open != sizes.end()) {
    *open += input.shape()[axis] - std::accumulate(sizes.begin(), sizes.end(), int64_t{0});
  }
  if (std::ssize(sizes) != op.output_count())
    throw damaged("its parts are not as many as its outputs");
  return op.give(split_along(op.builder(), input, axis, sizes));
}

Operand unpack(TfliteOperator& op) {
  const Operand input = op.input(0);
  const size_t axis = checked_axis(op.options<tflite::Unpack>().axis(), input.rank());
  std::vector<Cells> cells = all_cells(input.shape());
  if (cells[axis].count != op.output_count())
    throw damaged("its parts are not as many as its outputs");
  std::vector<Operand> parts;
  for (int64_t cell = 0; cell < op.output_count(); ++cell) {
    cells[axis] = {cell, 1, 1};
    parts.push_back(sliced(op.builder(), input, cells, {axis}));
  }
  return op.give(parts);
}

Operand reverse(TfliteOperator& op) {
  const Operand input = op.input(0);
  std::vector<Cells> cells = all_cells(input.shape());
  for (const int64_t axis : op.input(1).integers()) {
    Cells& along = cells[checked_axis(axis, cells.size())];
    along = {along.count - 1, along.count, -1};
  }
  return sliced(op.builder(), input, cells);
}

Operand gather(TfliteOperator& op) {
  const auto& given = op.options<tflite::Gather>();
  const Operand input = op.input(0);
  const Operand indices = op.input(1);
  return gathered(op.builder(), input, checked_axis(given.axis(), input.rank()), indices,
                  given.batch_axes() + (given.batch_axes() < 0 ? std::ssize(indices.order) : 0));
}

Operand gather_places(TfliteOperator& op) {
  return gathered_places(op.builder(), op.input(0), op.input(1));
}

Operand zeros_like(TfliteOperator& op) {
  const Operand input = op.plain_input(0);
  return tiled(op.builder(), scalar_of(input.info.dtype, 0), input.shape());
}

Operand tile(TfliteOperator& op) {
  return tiled(op.builder(), op.input(0), op.input(1).integers());
}

Operand broadcast(TfliteOperator& op) {
  const Operand input = op.input(0);
  return tiled(op.builder(), input, repeats_to_broadcast(input.shape(), op.input(1).integers()));
}

Operand fill(TfliteOperator& op) {
  return tiled(op.builder(), op.input(1), op.input(0).integers());
}

}  // namespace

TfliteConversions tflite_slices() {
  return {{Code::SLICE, slice},
          {Code::STRIDED_SLICE, strided_slice},
          {Code::SPLIT, split_evenly},
          {Code::SPLIT_V, split_by_sizes},
          {Code::UNPACK, unpack},
          {Code::REVERSE_V2, reverse},
          {Code::GATHER, gather},
          {Code::GATHER_ND, gather_places},
          {Code::ZEROS_LIKE, zeros_like},
          {Code::TILE, tile},
          {Code::BROADCAST_TO, broadcast},
          {Code::FILL, fill}};
}

}  // namespace convrun
