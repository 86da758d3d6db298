#include "ops/copy/slice.h"

#include <algorithm>

#include "config/key_writer.h"
#include "config/layer_reader.h"
#include "core/integers.h"
#include "ops/validation.h"

namespace convrun {
namespace {

constexpr std::array kLists{
    std::pair{"axes", &SliceRequest::axes}, std::pair{"begin", &SliceRequest::begin},
    std::pair{"end", &SliceRequest::end}, std::pair{"strides", &SliceRequest::strides},
    std::pair{"drop_axes", &SliceRequest::drop_axes}};

// For every axis of the input.
std::vector<Cells> cells_of(const Shape& shape, const SliceRequest& slice) {
  const size_t count =
      std::max({slice.axes.size(), slice.begin.size(), slice.end.size(), slice.strides.size()});
  const auto item = [count](const Shape& list, const char* key, size_t i, int64_t otherwise) {
    if (list.empty()) return otherwise;
    if (list.size() == count) return list[i];
    throw Error(
        formatted("has {}, and another list has {}", counted(std::ssize(list), "value"), count),
        "Give one for each axis that is sliced.")
        .at(key);
  };
  std::vector<Cells> cells;
  for (const int64_t size : shape) cells.push_back({0, size, 1});
  std::vector<bool> is_sliced(shape.size());
  for (size_t i = 0; i < count; ++i) {
    const size_t axis =
        checked_axis(item(slice.axes, "axes", i, static_cast<int64_t>(i)), shape.size(), "axes");
    if (is_sliced[axis]) throw Error("names an axis twice", "Name it once.").at("axes");
    is_sliced[axis] = true;
    const int64_t step = item(slice.strides, "strides", i, 1);
    if (step == 0) throw Error("has a step of 0", "Use 1 to take every cell.").at("strides");
    const int64_t far = step > 0 ? kMaxElements : -kMaxElements - 1;
    cells[axis] = Cells::of(shape[axis], item(slice.begin, "begin", i, -far),
                            item(slice.end, "end", i, far), step);
    if (cells[axis].count == 0) check_extent(0, slice.end.empty() ? "begin" : "end");
  }
  return cells;
}

Shape without_axes(const Shape& shape, const std::vector<int64_t>& axes) {
  Shape left = shape;
  for (const int64_t axis : axes) {
    const size_t place = checked_axis(axis, shape.size(), "drop_axes");
    if (shape[place] != 1) {
      throw Error(formatted("axis {} keeps {} cells", axis, shape[place]), "Slice it down to one.")
          .at("drop_axes");
    }
    left[place] = 0;
  }
  std::erase(left, 0);
  return left;
}

}  // namespace

Cells Cells::of(int64_t size, int64_t begin, int64_t end, int64_t step) {
  const int64_t lowest = step > 0 ? 0 : -1;
  const auto placed = [&](int64_t cell) {
    return std::clamp(cell < 0 ? cell + size : cell, lowest, size + lowest);
  };
  const int64_t length = step > 0 ? placed(end) - placed(begin) : placed(begin) - placed(end);
  const int64_t count = ceil_div(std::max<int64_t>(length, 0), std::abs(step));
  return {placed(begin), count, count > 1 ? step : 1};
}

void SliceRequest::take(int64_t axis, Cells cells) {
  const int64_t past = cells.first + (cells.count - 1) * cells.step + (cells.step > 0 ? 1 : -1);
  axes.push_back(axis);
  begin.push_back(cells.first);
  end.push_back(past < 0 ? -kMaxElements - 1 : past);  // -1 would be the last cell
  strides.push_back(cells.step);
}

Layer make_slice(const Request& request, const SliceRequest& slice) {
  Layer layer = start_keeping(request);
  const Shape strides = strides_of(request.input.shape);
  CopyPiece piece;
  for (const Cells& cells : cells_of(request.input.shape, slice)) {
    const int64_t stride = strides[piece.shape.size()];
    piece.shape.push_back(cells.count);
    piece.from.offset += cells.first * stride;
    piece.from.strides.push_back(cells.step * stride);
  }
  piece.to.strides = strides_of(piece.shape);
  layer.output.shape = without_axes(piece.shape, slice.drop_axes);
  return finish_layer(layer, Copy{{piece}}, request);
}

Layer read_slice(LayerReader& reader) {
  const Request request = reader.read_request({"axes", "begin", "end", "strides", "drop_axes"});
  SliceRequest slice;
  for (const auto& [key, list] : kLists) {
    if (reader[key]) slice.*list = reader[key].integers({-kMaxElements - 1, kMaxElements});
  }
  return make_slice(request, slice);
}

Op slice_op(const SliceRequest& slice) {
  return {"slice", [=](const Request& request) { return make_slice(request, slice); },
          [=](KeyWriter& keys) {
            for (const auto& [key, list] : kLists) {
              if (!(slice.*list).empty()) keys.integers(key, slice.*list);
            }
          }};
}

}  // namespace convrun
