#include <cstring>

#include "core/parallel.h"
#include "numerics/concat_table.h"
#include "ops/reference_parts.h"

namespace convrun::reference {
namespace {

int64_t index_in_piece(int64_t element, const Shape& shape, const Strided& side) {
  int64_t index = side.offset;
  for (size_t axis = shape.size(); axis-- > 0; element /= shape[axis]) {
    index += element % shape[axis] * side.strides[axis];
  }
  return index;
}

// As bytes, so that every NaN stays the one it is.
void move_piece(const CopyPiece& piece, const Tensor& input, const ByteTable* table,
                Tensor& output) {
  const int size = size_of(output.dtype());
  const std::byte* const source = input.bytes().data();
  std::byte* const target = output.writable_bytes().data();
  parallel_for(product_of(piece.shape, 0, piece.shape.size()), 30, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      std::byte* const to = target + index_in_piece(i, piece.shape, piece.to) * size;
      std::memcpy(to, source + index_in_piece(i, piece.shape, piece.from) * size, size);
      if (table != nullptr) *to = std::byte{(*table)[std::to_integer<int>(*to)]};
    }
  });
}

}  // namespace

Tensor compute(const Copy& copy, const Layer& layer, const Inputs& inputs) {
  Tensor output(layer.output.dtype, layer.output.shape);
  for (const CopyPiece& piece : copy.pieces) {
    const bool rescales = layer.inputs[piece.input].quantization != layer.output.quantization;
    const ByteTable table = rescales ? concat_table(layer, piece.input) : ByteTable();
    move_piece(piece, inputs[piece.input], rescales ? &table : nullptr, output);
  }
  return output;
}

}  // namespace convrun::reference
