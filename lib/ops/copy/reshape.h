#pragma once

#include "ops/op.h"

namespace convrun {

// One size may be -1.
Layer make_reshape(const Request& request, Shape shape);

// The shape with its -1, if any, worked out.
Shape filled_shape(Shape shape, int64_t elements);

Layer read_reshape(LayerReader& reader);
Op reshape_op(const Shape& shape);

}  // namespace convrun
