#pragma once

#include "ops/layer.h"
#include "ops/op.h"
#include "ops/request.h"

namespace convrun {

// As NumPy's: the axis gives way to those of the indices, which are the second input.
Layer make_take(const Request& request, int64_t axis);
Layer read_take(LayerReader& reader);
Op take_op(int64_t axis);

}  // namespace convrun
