#include <algorithm>

#include "core/integers.h"
#include "numerics/concat_table.h"
#include "variants/primitives/moves.h"
#include "variants/primitives/primitives.h"

namespace convrun::primitives {
namespace {

// Cuts in two each axis that runs through several whole rows of one side.
void split_at_rows(CopyPiece& piece, const Strided& side, int64_t row) {
  for (size_t axis = 0; axis < piece.shape.size(); ++axis) {
    const int64_t stride = std::abs(side.strides[axis]);
    if (stride == 0 || stride == row || row % stride != 0) continue;
    const int64_t cells = row / stride;
    if (piece.shape[axis] == cells || piece.shape[axis] % cells != 0) continue;
    const auto place = static_cast<ptrdiff_t>(axis);
    piece.shape.insert(piece.shape.begin() + place, piece.shape[axis] / cells);
    piece.shape[axis + 1] = cells;
    for (Shape* strides : {&piece.from.strides, &piece.to.strides}) {
      strides->insert(strides->begin() + place, (*strides)[axis] * cells);
    }
  }
}

// Makes one side of the piece count in the tensor's buffer. False where no strides can.
bool enter_view(CopyPiece& piece, Strided& side, const TensorInfo& tensor) {
  const int64_t row = tensor.row_length();
  if (tensor.pitch() != row) {
    split_at_rows(piece, side, row);
    IntegerRange columns{side.offset % row, side.offset % row};
    for (size_t axis = 0; axis < piece.shape.size(); ++axis) {
      int64_t& stride = side.strides[axis];
      if (stride % row == 0) {
        stride = stride / row * tensor.pitch();
      } else {
        (stride < 0 ? columns.low : columns.high) += (piece.shape[axis] - 1) * stride;
      }
    }
    if (columns.low < 0 || columns.high >= row) return false;
    side.offset = side.offset / row * tensor.pitch() + side.offset % row;
  }
  side.offset += tensor.view.offset;
  return true;
}

std::optional<CopyPiece> in_buffers(const CopyPiece& dense, const Layer& layer) {
  CopyPiece piece = simplified(dense);
  const bool fits = enter_view(piece, piece.from, layer.inputs[piece.input]) &&
                    enter_view(piece, piece.to, layer.output);
  return fits ? std::optional(piece) : std::nullopt;
}

// `move` lacks its axes and offsets. Axes past a kernel's limit become launches.
void add_piece(Plan& plan, const CopyPiece& given, Move move, const DeviceInfo& device) {
  const CopyPiece piece = simplified(given);
  const size_t extra = piece.shape.size() - std::min<size_t>(piece.shape.size(), MOST_OUTER_AXES);
  Shape repeats = piece.shape;
  repeats.resize(extra);
  for (size_t i = extra; i < piece.shape.size(); ++i) {
    move.axes.push_back(plain_axis(piece.shape[i], piece.from.strides[i], piece.to.strides[i]));
  }
  for (int64_t repeat = 0; repeat < product_of(repeats, 0, extra); ++repeat) {
    const Shape place = coordinates_of(repeat, repeats);
    move.from = piece.from.offset;
    move.to = piece.to.offset;
    for (size_t i = 0; i < extra; ++i) {
      move.from += place[i] * piece.from.strides[i];
      move.to += place[i] * piece.to.strides[i];
    }
    if (std::optional<Launch> launch = transposing_launch(move, device)) {
      plan.launches.push_back(std::move(*launch));
    } else {
      add_rows(plan, move, device);
    }
  }
}

}  // namespace

void add_move(Plan& plan, const CopyPiece& piece, DType dtype, BufferRef from, BufferRef to,
              const DeviceInfo& device) {
  add_piece(plan, piece, {dtype, from, to, {}}, device);
}

bool follows_views(const Copy& copy, const Layer& layer) {
  return std::ranges::all_of(
      copy.pieces, [&](const CopyPiece& piece) { return in_buffers(piece, layer).has_value(); });
}

Plan plan_of(const Copy& copy, const Layer& layer, const DeviceInfo& device) {
  Plan plan;
  for (const CopyPiece& piece : copy.pieces) {
    Move move{layer.output.dtype, {BufferRef::Role::input, piece.input}, kOutput, {}};
    if (layer.inputs[piece.input].quantization != layer.output.quantization) {
      move.table = concat_table(layer, piece.input);
    }
    add_piece(plan, in_buffers(piece, layer).value(), move, device);
  }
  return plan;
}

}  // namespace convrun::primitives
