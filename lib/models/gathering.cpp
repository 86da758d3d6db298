#include "models/gathering.h"

#include <algorithm>
#include <numeric>

#include "models/constants.h"
#include "models/formulas.h"
#include "models/slicing.h"
#include "ops/copy/concat.h"
#include "ops/copy/gather.h"
#include "ops/lookup/take.h"
#include "ops/validation.h"

namespace convrun {
namespace {

Shape axes_of(const Shape& shape, size_t first, size_t end) {
  return {shape.begin() + static_cast<int64_t>(first), shape.begin() + static_cast<int64_t>(end)};
}

Shape joined(Shape shape, const Shape& more) {
  shape.insert(shape.end(), more.begin(), more.end());
  return shape;
}

// From 0, whichever end they counted from.
Operand from_start(NetworkBuilder& builder, const Operand& indices, int64_t size) {
  if (indices.is_constant()) check_integers(indices.integers(), {-size, size - 1}, "indices");
  Formulas f(builder);
  const Operand cells = f.stored(indices);
  const Operand is_negative = f.compare(Relation::less, cells, scalar_of(DType::int32, 0));
  return f.select(is_negative, f.apply(Arithmetic::add, cells, static_cast<double>(size)), cells);
}

// Where each place of `shape` starts, in a tensor with these strides.
Operand starts_of(NetworkBuilder& builder, const Shape& shape, const Shape& strides) {
  builder.allow_constant(shape, 0);
  Tensor starts(DType::int32, shape);
  for (int64_t i = 0; i < starts.size(); ++i) {
    const Shape place = coordinates_of(i, shape);
    starts.set_integer(i,
                       std::inner_product(place.begin(), place.end(), strides.begin(), int64_t{0}));
  }
  return Operand::of(starts);
}

// The input's first `axes` axes as one, whose cells int32 can count.
Operand as_rows(NetworkBuilder& builder, const Operand& input, size_t axes) {
  const Shape shape = input.shape();
  check_extent(product_of(shape, 0, axes), "indices");
  return builder.reshaped(input, joined({-1}, axes_of(shape, axes, shape.size())));
}

size_t checked_batch(const Operand& input, const Operand& indices, int64_t batch_axes,
                     size_t most) {
  const auto count = static_cast<size_t>(batch_axes);
  if (batch_axes < 0 || count > std::min(most, indices.rank()) ||
      axes_of(input.shape(), 0, count) != axes_of(indices.shape(), 0, count)) {
    throw damaged("its input and its indices differ in their batch axes");
  }
  return count;
}

// The rows of the input that the places name, and how many of its axes a row stands for.
std::pair<Operand, size_t> rows_at(NetworkBuilder& builder, const Operand& input,
                                   const Operand& indices, int64_t batch_axes) {
  if (indices.rank() == 0) throw damaged("its indices have no axis");
  const Shape shape = input.shape();
  const size_t last = indices.rank() - 1;
  const size_t batch = checked_batch(input, indices, batch_axes, std::min(last, input.rank()));
  const size_t end = batch + indices.shape().back();
  if (end > shape.size()) throw damaged("its indices name more axes than its input has");
  const Shape strides = strides_of(axes_of(shape, 0, end));
  Shape items = axes_of(shape, 0, batch);
  items.resize(last, 1);
  Operand rows = starts_of(builder, items, joined(strides, Shape(last, 0)));
  Formulas f(builder);
  std::vector<Cells> cells = all_cells(indices.shape());
  for (size_t axis = batch; axis < end; ++axis) {
    cells.back() = {static_cast<int64_t>(axis - batch), 1, 1};
    const Operand along = from_start(builder, sliced(builder, indices, cells, {last}), shape[axis]);
    rows = f.apply(Arithmetic::add, rows,
                   f.apply(Arithmetic::mul, along, static_cast<double>(strides[axis])));
  }
  return {rows, end};
}

// Each item of the batch has indices of its own, and so has each place between it and the axis.
Operand gathered_by_item(NetworkBuilder& builder, const Operand& input, size_t axis,
                         const Operand& indices, size_t batch) {
  const Shape shape = input.shape();
  const Shape own = axes_of(indices.shape(), batch, indices.rank());
  const Operand cells =
      builder.reshaped(from_start(builder, indices, shape[axis]),
                       joined(joined(axes_of(shape, 0, batch), Shape(axis - batch, 1)), own));
  const Operand starts =
      starts_of(builder, joined(axes_of(shape, 0, axis), Shape(own.size(), 1)),
                joined(strides_of(axes_of(shape, 0, axis + 1)), Shape(own.size(), 0)));
  const Operand rows = as_rows(builder, input, axis + 1);
  return gathered(builder, rows, 0, Formulas(builder).apply(Arithmetic::add, starts, cells));
}

Operand looked_up(NetworkBuilder& builder, const Operand& input, size_t axis,
                  const Operand& indices) {
  const Operand data = builder.arranged(input, plain_order(input.rank()));
  const Operand cells =
      builder.arranged(Formulas(builder).stored(indices), plain_order(indices.rank()));
  return builder.moved(take_op(static_cast<int64_t>(axis)), data, {cells});
}

}  // namespace

Operand gathered(NetworkBuilder& builder, const Operand& input, size_t axis, const Operand& indices,
                 int64_t batch_axes) {
  if (const size_t batch = checked_batch(input, indices, batch_axes, axis); batch > 0) {
    return gathered_by_item(builder, input, axis, indices, batch);
  }
  if (!indices.is_constant()) return looked_up(builder, input, axis, indices);
  const std::vector<int64_t> list = indices.integers();
  const std::vector<Cells> runs = runs_of(list, input.shape()[axis]);
  // Each run is a launch.
  constexpr size_t kMostRuns = 8;
  if (runs.size() > kMostRuns || input.is_constant())
    return looked_up(builder, input, axis, indices);
  if (indices.rank() == 0) {
    std::vector<Cells> cells = all_cells(input.shape());
    cells[axis] = runs.front();
    return sliced(builder, input, cells, {axis});
  }
  Operand output =
      builder.moved(gather_op(input.place_of(static_cast<int64_t>(axis)), list), input);
  if (indices.rank() == 1) return output;
  const Shape shape = input.shape();
  return builder.reshaped(output, joined(joined(axes_of(shape, 0, axis), indices.shape()),
                                         axes_of(shape, axis + 1, shape.size())));
}

Operand gathered_places(NetworkBuilder& builder, const Operand& input, const Operand& indices,
                        int64_t batch_axes) {
  const auto [rows, axes] = rows_at(builder, input, indices, batch_axes);
  return gathered(builder, as_rows(builder, input, axes), 0, rows);
}

Operand gathered_elements(NetworkBuilder& builder, const Operand& input, size_t axis,
                          const Operand& indices) {
  Shape room = input.shape();
  const int64_t size = std::exchange(room[axis], kMaxElements);
  if (!std::ranges::equal(indices.shape(), room, std::less_equal())) {
    throw damaged("its indices do not fit its input");
  }
  const Operand elements = as_rows(builder, input, input.rank());
  Shape strides = strides_of(input.shape());
  const auto stride = static_cast<double>(std::exchange(strides[axis], 0));
  Shape others = indices.shape();
  others[axis] = 1;
  Formulas f(builder);
  const Operand offsets = f.apply(Arithmetic::mul, from_start(builder, indices, size), stride);
  return gathered(builder, elements, 0,
                  f.apply(Arithmetic::add, offsets, starts_of(builder, others, strides)));
}

// A gather from the input's rows followed by the updates.
Operand scattered_places(NetworkBuilder& builder, const Operand& input, const Operand& indices,
                         const Operand& updates) {
  if (indices.origin == Origin::layer) throw Unsupported("with computed indices");
  const auto [rows, axes] = rows_at(builder, input, Operand::of(indices.values()), 0);
  if (updates.shape() != joined(rows.shape(), axes_of(input.shape(), axes, input.rank()))) {
    throw damaged("its updates do not fit its indices");
  }
  const Operand old = as_rows(builder, input, axes);
  const int64_t count = old.shape().front();
  Tensor sources = starts_of(builder, {count}, {1}).data;
  int64_t next = count;
  for (const int64_t row : rows.integers()) sources.set_integer(row, next++);
  const Operand both = builder.add(concat_op(0), {old, as_rows(builder, updates, rows.rank())});
  return builder.reshaped(gathered(builder, both, 0, Operand::of(sources)), input.shape());
}

}  // namespace convrun
