#pragma once

#include "ops/op.h"

namespace convrun {

// As NumPy's tile: fewer repeats than axes are for the last ones, and more add axes in front.
Layer make_tile(const Request& request, const Shape& repeats);
Layer read_tile(LayerReader& reader);
Op tile_op(const Shape& repeats);

// The repeats that broadcast one shape with another.
Shape repeats_to_broadcast(const Shape& shape, const Shape& other);

}  // namespace convrun
