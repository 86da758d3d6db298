#include "graph/copies.h"

#include <algorithm>

namespace convrun {

bool rescales(const Layer& layer) {
  return layer.copy() != nullptr && std::ranges::any_of(layer.inputs, [&](const TensorInfo& input) {
           return input.quantization != layer.output.quantization;
         });
}

std::vector<CopyPiece> pieces_of(const Layer& layer) {
  std::vector<CopyPiece> pieces;
  if (layer.copy() == nullptr) return pieces;
  for (const CopyPiece& piece : layer.copy()->pieces) pieces.push_back(simplified(piece));
  return pieces;
}

std::vector<CopyPiece> plain_pieces(const Layer& layer) {
  return rescales(layer) ? std::vector<CopyPiece>() : pieces_of(layer);
}

bool is_in_order(const Shape& box, const Strided& side) {
  return side.offset == 0 && (element_count(box) == 1 || side.strides == strides_of(box));
}

}  // namespace convrun
