#pragma once

#include "ops/op.h"

namespace convrun {

// The request's own input is the first.
Layer make_binary(const Request& request, const TensorInfo& second, Binary binary);

Shape broadcast_shape(Shape first, Shape second);

Layer read_binary(LayerReader& reader, Arithmetic arithmetic);
Op binary_op(const Binary& binary);

}  // namespace convrun
