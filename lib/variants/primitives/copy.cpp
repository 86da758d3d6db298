#include <algorithm>

#include "core/integers.h"
#include "numerics/concat_table.h"
#include "variants/common/program.h"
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

// The pieces as rows of whole vectors that lie side by side in the output, if they are.
std::optional<JoinedRows> side_by_side(std::span<const CopyPiece> pieces, int64_t lanes) {
  JoinedRows joined{};
  int64_t length = 0;
  int64_t count = 0;
  for (size_t i = 0; i < pieces.size(); ++i) {
    const CopyPiece piece = simplified(pieces[i]);
    const bool has_rows = piece.shape.size() == 2;
    const int64_t rows = has_rows ? piece.shape[0] : 1;
    const int64_t from_pitch = has_rows ? piece.from.strides[0] : 0;
    const int64_t to_pitch = has_rows ? piece.to.strides[0] : 0;
    if (i == 0) {
      count = rows;
      joined.to = piece.to.offset / lanes;
      joined.to_pitch = to_pitch / lanes;
    }
    if (piece.shape.size() > 2 || piece.from.strides.back() != 1 || piece.to.strides.back() != 1 ||
        (piece.shape.back() | piece.from.offset | from_pitch) % lanes != 0 || rows != count ||
        to_pitch != joined.to_pitch * lanes || piece.to.offset != (joined.to + length) * lanes)
      return std::nullopt;
    joined.inputs[i].from = piece.from.offset / lanes - length;
    joined.inputs[i].pitch = from_pitch / lanes;
    length += piece.shape.back() / lanes;
    joined.inputs[i].end = length;
  }
  joined.length = divisor_of(length);
  joined.items = count * length;
  return joined;
}

std::optional<Launch> joining_launch(std::span<const CopyPiece> pieces, const Layer& layer,
                                     const DeviceInfo& device) {
  const std::optional<JoinedRows> joined =
      side_by_side(pieces, kVectorBytes / size_of(layer.output.dtype));
  if (pieces.size() < 2 || !joined) return std::nullopt;
  std::vector<Argument> arguments;
  for (size_t i = 0; i < MOST_JOINED; ++i) {
    const size_t input = pieces[std::min(i, pieces.size() - 1)].input;
    if (layer.inputs[input].quantization != layer.output.quantization) return std::nullopt;
    arguments.emplace_back(BufferRef{BufferRef::Role::input, input});
  }
  arguments.insert(arguments.end(), {kOutput, by_value(*joined)});
  return launch_items(program_of("join", DType::int32, 4, longest_reach(layer)), "join_rows",
                      joined->items, device, std::move(arguments));
}

void add_pieces(Plan& plan, std::span<const CopyPiece> pieces, const Layer& layer,
                const DeviceInfo& device) {
  if (std::optional<Launch> launch = joining_launch(pieces, layer, device)) {
    plan.launches.push_back(std::move(*launch));
    return;
  }
  for (const CopyPiece& piece : pieces) {
    Move move{layer.output.dtype, {BufferRef::Role::input, piece.input}, kOutput, {}};
    move.input_size = layer.inputs[piece.input].reach();
    if (layer.inputs[piece.input].quantization != layer.output.quantization) {
      move.table = concat_table(layer, piece.input);
    }
    add_piece(plan, piece, move, device);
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
  std::vector<CopyPiece> pieces;
  for (const CopyPiece& piece : copy.pieces) {
    pieces.push_back(in_buffers(piece, layer).value());
    if (pieces.size() < MOST_JOINED && &piece != &copy.pieces.back()) continue;
    add_pieces(plan, pieces, layer, device);
    pieces.clear();
  }
  return plan;
}

}  // namespace convrun::primitives
