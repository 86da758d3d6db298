#pragma once

// What passes ask about a copy.

#include <vector>

#include "ops/layer.h"

namespace convrun {

// Whether it is a copy with an input whose quantization is not the output's.
bool rescales(const Layer& layer);

// Simplified. None unless the layer is a copy.
std::vector<CopyPiece> pieces_of(const Layer& layer);
// The same, but none where it rescales.
std::vector<CopyPiece> plain_pieces(const Layer& layer);

// Whether a box is the start of a dense tensor, in that tensor's order.
bool is_in_order(const Shape& box, const Strided& side);

}  // namespace convrun
